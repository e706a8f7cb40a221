// Keeps what the models of a family say.
import { isAnswer } from "../host.js";
import { markChanged } from "./family.js";
import { activeFamily, activeTurn } from "./registry.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

/** How many characters of a reply are kept. */
const MAX_REPLY = 64_000;

/**
 * Follows a message that the host writes down.
 * @param {Kit} kit
 * @param {any} message
 * @param {string | undefined} sessionKey
 */
export function onMessage(kit, message, sessionKey) {
  if (message.role !== "assistant") return;
  const family = activeFamily(kit, sessionKey);
  if (!family) return;

  if (isAnswer(message)) {
    family.replies++;
    family.retry = undefined;
    if (sessionKey === family.session) keepWords(family, message);
  }
  activeTurn(kit, sessionKey)?.meter?.message?.(message);
  markChanged(family);
}

/**
 * @param {Family} family
 * @param {any} message
 */
function keepWords(family, { content, stopReason }) {
  family.cutOff = stopReason === "length";

  /** @type {{text?: string}[]} */
  const parts = Array.isArray(content) ? content : [{ text: content }];
  const text = parts
    .map((part) => part.text ?? "")
    .join("")
    .trim();
  if (!text) return;

  family.lastWords = text.slice(-MAX_REPLY);
  const inOurRun = family.active.has(family.runId);
  if (inOurRun) family.reply = text.slice(0, MAX_REPLY);
}
