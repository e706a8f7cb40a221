// Refuses the tools of a stopped family, and keeps a trail of any other's.
import { markChanged } from "./family.js";
import { activeFamily, activeTurn } from "./registry.js";
import { admit, whenAnswered } from "./stop.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

const MAX_TRAIL = 30;
/** Far more than a task keeps of a line, since the binary masks its secrets before it cuts it. */
const MAX_LINE = 2000;

/**
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 * @param {{toolCallId?: string, toolName?: string, params?: any}} call
 */
export function beforeTool(kit, sessionKey, { toolCallId, toolName = "", params } = {}) {
  const family = activeFamily(kit, sessionKey);
  if (!family) return undefined;
  // A tool call shows that the model has replied. Some runtimes write no reply down before their turn's end.
  family.replies = Math.max(family.replies, 1);

  // The model call that asks for this tool may be the one that spends the budget, so it is counted first.
  const counting = activeTurn(kit, sessionKey)?.meter?.beforeTool?.(toolCallId);
  const answer = counting ? counting.then(() => admit(kit, family)) : admit(kit, family);

  return whenAnswered(answer, (admitted) => {
    if (!admitted) return { block: true, blockReason: "Work on this task has been stopped. End your turn." };
    // The host's tool_call only makes another call, which comes here next.
    if (toolName !== "tool_call") addToTrail(family, describeCall(toolName, params ?? {}));
    return undefined;
  });
}

/**
 * @param {Family} family
 * @param {string} what
 */
function addToTrail(family, what) {
  // No two calls get the same time, so that the times put them in order.
  const previous = family.trail.at(-1)?.at ?? 0;
  const at = Math.max(Date.now(), previous + 1);
  family.trail = [...family.trail, { at, what }].slice(-MAX_TRAIL);
  markChanged(family);
}

/**
 * Says in a line what a tool call does.
 * @param {string} toolName
 * @param {any} params
 */
function describeCall(toolName, { command, cmd, path, file_path, pattern, search, query, url, task, input }) {
  const patchedFile = typeof input === "string" ? /File: (.*)/.exec(input)?.[1] : undefined;
  const candidates = [command, cmd, pattern, search, path, file_path, patchedFile, query, url, task];
  const subject = candidates.find((value) => typeof value === "string") ?? "";
  const line = `${toolName} ${subject}`.trim();
  // By the ellipsis, the binary knows that the line may end in the first part of a secret.
  return line.length > MAX_LINE ? `${line.slice(0, MAX_LINE)}…` : line;
}
