// The notices at the foot of the window.
import { ask, UNAUTHORIZED } from "./access.js";

/** @typedef {"" | "done" | "warning" | "bad"} Tone */

const LIFE_MS = { "": 10_000, done: 10_000, warning: 30_000, bad: 30_000 };

/**
 * Shows a notice for as long as it is true, or hides it for "".
 * @param {"offline" | "restarted" | "news" | "said"} id
 * @param {string} text
 */
export function show(id, text) {
  const notice = document.getElementById(id);
  if (!notice || notice.textContent === text) return;
  notice.hidden = text === "";
  notice.textContent = text;
}

/**
 * Shows a notice that expires.
 * @param {"news" | "said"} id
 * @param {string} text
 * @param {Tone} tone
 */
export function tell(id, text, tone = "") {
  const notice = document.getElementById(id);
  if (!notice) return;
  show(id, text);
  notice.className = `notice ${tone}`;
  for (const earlier of notice.getAnimations()) earlier.cancel();
  const fadeAtTheEnd = notice.animate([{ opacity: 1, offset: 0.97 }, { opacity: 0 }], LIFE_MS[tone]);
  fadeAtTheEnd.onfinish = () => show(id, "");
}

/** @typedef {{ text: string, tone: Tone, follow: string }} Notice */

/**
 * @param {Response} response
 * @returns {Promise<Notice>}
 */
export async function noticeIn(response) {
  const tone = /** @type {Tone} */ (response.headers.get("Board-Tone") ?? "bad");
  return { text: (await response.text()).trim(), tone, follow: response.headers.get("Board-Follow") ?? "" };
}

/**
 * The outcomes that are still open, such as a landing: where to ask, and what was last said. They outlast the page.
 * @returns {Record<string, string>}
 */
const followed = () => JSON.parse(sessionStorage.getItem("followed") ?? "{}");

/**
 * Says what has come of an action, and follows it if that is not the end.
 * @param {Notice} notice
 */
export function report({ text, tone, follow }) {
  tell("said", text, tone);
  if (follow) sessionStorage.setItem("followed", JSON.stringify({ ...followed(), [follow]: text }));
}

/**
 * Reports each open outcome that has changed.
 * @param {AbortSignal} signal
 */
export async function followOutcomes(signal) {
  /** @type {Notice[]} */
  const changed = [];
  for (const address of Object.keys(followed())) {
    const response = await ask(address, { signal });
    if (response.status === UNAUTHORIZED) continue;
    const notice = await noticeIn(response);
    const open = followed();
    const isNews = address in open && notice.text !== open[address]; // Another refresh may have reported it.
    if (response.status >= 500 || !isNews) continue;
    delete open[address];
    sessionStorage.setItem("followed", JSON.stringify(open));
    changed.push(notice);
  }
  changed.forEach(report);
  if (changed.length > 1) {
    const together = changed.map(({ text }) => text).join("\n");
    const unfinished = changed.find(({ tone }) => tone !== "done");
    tell("said", together, unfinished?.tone ?? "done");
  }
}

/**
 * What needs a person on a page: how many tasks, and what each card asks.
 * @param {Document} page
 */
function needsOn(page) {
  const total = Number(page.querySelector("[data-needs]")?.getAttribute("data-needs") ?? 0);
  return {
    total,
    cards: [...page.querySelectorAll("[data-asks]")].map((card) => card.id + card.getAttribute("data-asks")),
  };
}

let known = needsOn(document);

/** Takes the needs that the page opens with as no news. */
export function noteNeeds() {
  known = needsOn(document);
}

/** @param {Document} fresh */
export function announceNeeds(fresh) {
  const now = needsOn(fresh);
  // In a list that is cut short, a card may only have moved up.
  const hadAll = known.cards.length === known.total;
  const newCards = hadAll ? now.cards.filter((card) => !known.cards.includes(card)) : [];
  const more = Math.max(now.total - known.total, newCards.length);
  known = now;
  if (more > 0) tell("news", more === 1 ? "1 more task needs you." : `${more} more tasks need you.`);
}
