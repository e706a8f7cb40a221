// Brings what a person or the PM has written to a worker in the middle of its turn, without costing it a tool call.
import { changed, speaking } from "./runs.js";

/** @typedef {import("./loader.js").Kit} Kit */

/** Returns the words that a session has yet to hear, which now count as heard. @param {Kit} kit @param {string | undefined} sessionKey */
function take(kit, sessionKey) {
  const family = speaking(kit, sessionKey);
  const words = family && sessionKey === family.session && family.unread.slice(family.heard.length).trim();
  if (!words) return undefined;
  family.heard = family.unread;
  changed(family);
  return `FleetMind: the people you work for have written to you. Heed it, and carry on:\n\n${words}`;
}

/** Adds them to a tool's result. @param {Kit} kit @param {any} result @param {string | undefined} sessionKey */
export function afterTool(kit, result, sessionKey) {
  const text = !result.terminate && take(kit, sessionKey);
  return text ? { result: { ...result, content: [...(result.content ?? []), { type: "text", text }] } } : undefined;
}

/** Claude Code lets nobody add to a result, so there a command prints them first. @param {Kit} kit @param {any} params @param {string | undefined} sessionKey */
export function inCommand(kit, params, sessionKey) {
  const text = typeof params?.command === "string" && !params.run_in_background && take(kit, sessionKey);
  return text
    ? { ...params, command: `printf '%s\\n\\n' '${text.replaceAll("'", "'\\''")}'\n${params.command}` }
    : params;
}

/** A ship or a block ends the turn, so it waits until they have been read. @param {Kit} kit @param {string | undefined} sessionKey */
export function beforeMove(kit, sessionKey) {
  const text = take(kit, sessionKey);
  return text
    ? { block: true, blockReason: `This call was not made, so make it again if it still holds. ${text}` }
    : undefined;
}
