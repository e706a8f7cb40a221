// Keeps a task's sessions to their folder, by putting each of their tool calls to the binary, which has the rules.
import { join, sep } from "node:path";
import { parentOf, sandboxOf } from "./host.js";
import { parseSession } from "./keys.js";
import { activeTurn, runtimeIn } from "./runs/registry.js";

/** @import { Api, Kit } from "./host.js" */

/**
 * Returns the task's session that a session is, or descends from.
 * @param {Api} api
 * @param {string | undefined} sessionKey
 */
export function taskSessionOf(api, sessionKey) {
  const seen = new Set();
  let current = sessionKey;
  while (current && !seen.has(current)) {
    const { taskId, child } = parseSession(current);
    if (taskId) return current;
    if (!child) return undefined;
    seen.add(current);
    current = parentOf(api, current);
  }
  return undefined;
}

/**
 * Says whether a folder is one that the binary has made for a task.
 * @param {Api} api
 * @param {string | undefined} folder
 */
export function isTasksFolder(api, folder) {
  if (!folder) return false;
  const ours = join(api.runtime.state.resolveStateDir(), "fleetmind-delegation");
  return folder.startsWith(ours + sep);
}

/**
 * Has the binary judge a tool call that is made for a task. Returns a refusal, new parameters, or nothing.
 * @param {Kit} kit
 * @param {{toolName: string, params: any}} call
 * @param {any} context
 */
export async function confineToolCall(kit, { toolName, params }, context) {
  const { sessionKey } = context;
  const hasRepository = Object.values(kit.config().projects ?? {}).some((project) => project.repo);
  if (!hasRepository) return undefined;
  const session = taskSessionOf(kit.api, sessionKey);
  if (!session) return undefined;

  // Until a turn's runtime is known, nothing says that the sandbox holds its tools.
  const sandboxed = activeTurn(kit, sessionKey) !== undefined && sandboxOf(kit.api, sessionKey).sandboxed;
  const question = { toolName, params, session, sandboxed, ...runtimeIn(kit, sessionKey)?.toolCallFlags };
  const { changes, ...refusal } = await kit.askHook("confine", question, context);
  if (refusal.block) return refusal;
  if (!changes) return undefined;
  return { params: { ...params, ...changes } };
}
