// Brings what a person or the PM has written to a worker in the middle of its turn, without costing it a tool call.
import { markChanged } from "./runs/family.js";
import { activeFamily, runtimeIn } from "./runs/registry.js";

/** @import { Kit } from "./host.js" */

/**
 * Returns the words that a session has yet to hear, if there are any. They then count as heard.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
function takeUnheard(kit, sessionKey) {
  const family = activeFamily(kit, sessionKey);
  if (!family || sessionKey !== family.session) return undefined;
  const words = family.unread.slice(family.heard.length).trim();
  if (!words) return undefined;

  family.heard = family.unread;
  markChanged(family);
  return `FleetMind: the people you work for have written to you. Heed it, and carry on:\n\n${words}`;
}

/**
 * Adds the words to a tool's result, unless that result ends the turn.
 * @param {Kit} kit
 * @param {any} result
 * @param {string | undefined} sessionKey
 */
export function afterTool(kit, result, sessionKey) {
  if (result.terminate) return undefined;
  const text = takeUnheard(kit, sessionKey);
  if (!text) return undefined;
  const content = [...(result.content ?? []), { type: "text", text }];
  return { result: { ...result, content } };
}

/**
 * Returns a tool call's parameters. On a runtime that lets nobody add to a result, a command prints the words first.
 * @param {Kit} kit
 * @param {{toolName: string, params: any}} call
 * @param {string | undefined} sessionKey
 */
export function inToolCall(kit, { toolName, params }, sessionKey) {
  if (toolName !== "exec") return params;
  const runtime = runtimeIn(kit, sessionKey);
  if (!runtime || runtime.editsResults) return params;
  return inCommand(kit, params, sessionKey);
}

/**
 * Has a shell command print the words first.
 * @param {Kit} kit
 * @param {any} params
 * @param {string | undefined} sessionKey
 */
export function inCommand(kit, params, sessionKey) {
  const outputIsRead = typeof params?.command === "string" && !params.run_in_background;
  if (!outputIsRead) return params;
  const text = takeUnheard(kit, sessionKey);
  if (!text) return params;
  const quoted = `'${text.replaceAll("'", "'\\''")}'`;
  return { ...params, command: `printf '%s\\n\\n' ${quoted}\n${params.command}` };
}

/**
 * A ship or a block ends the turn, so it is refused until the words have been read.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
export function beforeMove(kit, sessionKey) {
  const text = takeUnheard(kit, sessionKey);
  if (!text) return undefined;
  return { block: true, blockReason: `This call was not made, so make it again if it still holds. ${text}` };
}
