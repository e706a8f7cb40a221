// The notices, in the bar at the foot of the window.
import { ask, UNAUTHORIZED } from "./access.js";
import { isDecided, showOutcome } from "./queue.js";

/** @typedef {"" | "done" | "warning" | "bad"} Tone */

/** How long a notice stays. A refusal stays until it is dismissed, or the reader acts again. */
const LIFE_MS = { "": 10_000, done: 10_000, warning: 30_000, bad: Infinity };
const IGNORED_MS = 5_000;

/**
 * Shows a notice for as long as it is true, or hides it for "".
 * @param {string} id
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
 * @param {"news" | "said" | "ignored"} id
 * @param {string} text
 * @param {Tone} tone
 */
export function tell(id, text, tone = "", life = LIFE_MS[tone]) {
  const notice = document.getElementById(id);
  if (!notice) return;
  show(id, text);
  notice.className = `notice ${tone}`;
  notice.parentElement?.scrollTo(0, 0);
  for (const earlier of notice.getAnimations()) earlier.cancel();
  if (life === Infinity) return;
  const fadeAtTheEnd = notice.animate([{ opacity: 1, offset: 0.97 }, { opacity: 0 }], life);
  fadeAtTheEnd.onfinish = () => show(id, "");
}

/**
 * Says why a click did nothing.
 * @param {string} why
 */
export const tellIgnored = (why) => tell("ignored", why, "warning", IGNORED_MS);

/** @typedef {{ text: string, tone: Tone, task: string, follow: string }} Notice */

/**
 * @param {Response} response
 * @returns {Promise<Notice>}
 */
export async function noticeIn(response) {
  return {
    text: (await response.text()).trim(),
    tone: /** @type {Tone} */ (response.headers.get("Board-Tone") ?? "bad"),
    task: response.headers.get("Board-Task") ?? "",
    follow: response.headers.get("Board-Follow") ?? "",
  };
}

/**
 * Adds a link to a task, unless that task is open.
 * @param {"news" | "said"} id
 * @param {string} task
 */
function linkTo(id, task) {
  if (task === "" || task === new URLSearchParams(location.search).get("task")) return;
  const link = document.createElement("a");
  link.href = `/?${new URLSearchParams({ task })}`;
  link.textContent = `Open ${task}`;
  document.getElementById(id)?.append(" ", link);
}

/**
 * The outcomes that are still open, such as a landing: where to ask, and the id of any card that shows the answer.
 * They outlast the page.
 * @returns {Record<string, string>}
 */
const followed = () => JSON.parse(sessionStorage.getItem("followed") ?? "{}");

/**
 * Has each refresh ask how an action goes on, if that is still open.
 * @param {Notice} notice
 * @param {string} cardID
 */
export function follow(notice, cardID = "") {
  if (notice.follow) sessionStorage.setItem("followed", JSON.stringify({ ...followed(), [notice.follow]: cardID }));
}

/**
 * Says what has come of an action.
 * @param {Notice} notice
 */
export function report({ text, tone, task }) {
  tell("said", text, tone);
  linkTo("said", task);
}

/**
 * Asks about one open outcome, and returns any news of it.
 * @param {string} address
 * @param {AbortSignal} signal
 */
async function newsOf(address, signal) {
  const response = await ask(address, { signal });
  const notice = await noticeIn(response);
  const isAnswered = response.status !== UNAUTHORIZED && response.status < 500;
  const { [address]: cardID, ...others } = followed();
  if (!isAnswered || notice.text === "" || cardID === undefined) return null; // Another refresh may have reported it.
  sessionStorage.setItem("followed", JSON.stringify(others));
  follow(notice, cardID);
  const card = cardID === "" ? null : document.getElementById(cardID);
  if (isDecided(card)) showOutcome(card, "decided", notice);
  return notice;
}

/**
 * Reports each open outcome that has changed. That never takes the place of a refusal.
 * @param {AbortSignal} signal
 */
export async function followOutcomes(signal) {
  const answers = await Promise.all(Object.keys(followed()).map((address) => newsOf(address, signal)));
  const news = answers.filter((notice) => notice !== null);
  if (news.length === 0) return;
  const foremost = news.find(({ tone }) => tone === "warning" || tone === "bad") ?? news[0];
  const texts = [foremost, ...news.filter((notice) => notice !== foremost)].map(({ text }) => text);
  const id = document.querySelector("#said.bad:not([hidden])") ? "news" : "said";
  tell(id, texts.join(" "), foremost.tone);
  for (const { task } of news) linkTo(id, task);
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
