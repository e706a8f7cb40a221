// Stops a family, and decides whether one of its turns may go on.
import { parseSession } from "../keys.js";
import { markChanged } from "./family.js";
import { registryOf } from "./registry.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

/**
 * Loads the host's function that ends a turn ahead of time, since a stop must work without a wait.
 * @param {Kit} kit
 */
export async function loadAbort(kit) {
  const { abortAgentHarnessRun } = await import("openclaw/plugin-sdk/agent-harness");
  registryOf(kit).abort = abortAgentHarnessRun;
}

/**
 * Ends every turn of a family, and lets no other start.
 * @param {Kit} kit
 * @param {Family} family
 */
export function stopFamily(kit, family) {
  family.stopped = true;
  for (const { sessionId, meter } of family.active.values()) {
    meter?.stop?.();
    registryOf(kit).abort?.(sessionId);
  }
  markChanged(family);
}

/**
 * Stops a family that cannot be counted or confined, and tells the binary the cause.
 * @param {Kit} kit
 * @param {Family} family
 * @param {string} cause
 */
export function stopAsUnfit(kit, family, cause) {
  family.unfit = cause;
  stopFamily(kit, family);
}

/**
 * Says whether a turn may go on. The answer comes at once, unless someone else started the turn.
 * Then the binary is asked, once for all turns that overlap, and a refusal stops the family.
 * @param {Kit} kit
 * @param {Family} family
 * @returns {boolean | Promise<boolean>}
 */
export function admit(kit, family) {
  if (family.stopped) return false;
  if (family.held) return true;
  family.admitted ??= askBinaryToAdmit(kit, family);
  return family.admitted;
}

/**
 * @param {Kit} kit
 * @param {Family} family
 */
async function askBinaryToAdmit(kit, family) {
  const { agentId } = parseSession(family.session);
  let refusal;
  try {
    refusal = await kit.askHook("before_agent_run", { taskId: family.taskId }, { agentId });
  } catch {
    return true; // A person's turn does not depend on our binary.
  }
  if (!refusal) return true;
  stopFamily(kit, family);
  return false;
}

/**
 * Acts on the answer of `admit`. An answer that came at once is acted on at once, before any other event of the host's.
 * @template T
 * @param {boolean | Promise<boolean>} answer
 * @param {(admitted: boolean) => T} act
 * @returns {T | Promise<T>}
 */
export function whenAnswered(answer, act) {
  return typeof answer === "boolean" ? act(answer) : answer.then(act);
}
