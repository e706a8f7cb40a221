// Keeps the end of a background command from waking a worker whose task has left it.
import { parseSession } from "./keys.js";

/** @import { Kit } from "./host.js" */

/**
 * Ends a heartbeat in silence if its session's task is not with its worker. The host runs one when a command ends, and
 * we end a worker's commands when it ships.
 * @param {Kit} kit
 * @param {{trigger?: string, sessionKey?: string}} context
 */
export async function skipNeedlessHeartbeat(kit, { trigger, sessionKey = "" }) {
  const { taskId } = parseSession(sessionKey);
  if (trigger !== "heartbeat" || !taskId) return undefined;
  const refusal = await kit.askHook("host_wake", { taskId }, {});
  if (!refusal) return undefined;
  kit.api.logger.info(`fleetmind-delegation: skipped a heartbeat of task ${taskId}, which is not with its worker`);
  return { handled: true };
}
