// Works through the tasks that need a person: marks what came of each card, and brings the next one to hand.
import { ask } from "./access.js";
import { lastInput } from "./steady.js";

/**
 * Says in a card what has come of a decision on it. Words for a decision that was taken lie over the card's buttons, so
 * that nothing moves. A refusal goes below them, and stays until the reader acts again.
 * @param {Element | null} card
 * @param {"decided" | "refused"} kind
 * @param {{ text: string, tone: string }} notice
 */
export function showOutcome(card, kind, { text, tone }) {
  const outcome = card?.querySelector(".outcome");
  if (!outcome) return;
  outcome.className = `outcome notice ${kind} ${tone}`;
  outcome.textContent = text;
}

/** @param {Element | null} card */
export function clearOutcome(card) {
  const outcome = card?.querySelector(".outcome");
  if (!outcome) return;
  outcome.className = "outcome";
  outcome.textContent = "";
}

/**
 * Reports whether a card says that its decision has been taken.
 * @param {Element | null} card
 */
export const isDecided = (card) => Boolean(card?.querySelector(".outcome.decided"));

/**
 * Makes each decided card that is about to ask something new ready for that.
 * @param {Document} fresh
 */
export function reopenCards(fresh) {
  for (const card of document.querySelectorAll("[data-asks]")) {
    const asks = fresh.getElementById(card.id)?.getAttribute("data-asks");
    if (isDecided(card) && asks !== card.getAttribute("data-asks")) clearOutcome(card);
  }
}

/**
 * Returns the first card after this one that still waits, or else the first before it.
 * @param {Element} card
 */
function cardAfter(card) {
  const cards = [...(card.parentElement?.children ?? [])];
  const place = cards.indexOf(card);
  const others = [...cards.slice(place + 1), ...cards.slice(0, place)];
  return others.find((other) => !isDecided(other) && !other.matches(".stale"));
}

/**
 * Moves the focus on from a card that has been decided. A keyboard gets the next card's button for the same action, or
 * its title. A mouse or a finger gets the card itself, since a space bar that is meant to scroll would press a button.
 * @param {Element} card
 * @param {string} action
 */
export function moveOnFrom(card, action) {
  const next = /** @type {HTMLElement} */ (cardAfter(card) ?? card);
  const sameButton = next.querySelector(`.actions > form:not(.wide) > [value="${CSS.escape(action)}"]`);
  const control = /** @type {HTMLElement | null} */ (
    sameButton && next !== card ? sameButton : next.querySelector(".title")
  );
  const target = lastInput() === "keyboard" ? control : next;
  target?.focus({ preventScroll: true });
  if (lastInput() !== "mouse") next.scrollIntoView({ block: "nearest" }); // Nothing may move under a mouse.
}

/**
 * Returns the task or the plan that an address opens, as a part of a query, or "".
 * @param {string} query
 */
function subjectOf(query) {
  const parameters = new URLSearchParams(query);
  const kind = ["task", "plan"].find((name) => parameters.has(name));
  return kind ? `${kind}=${parameters.get(kind)}` : "";
}

/**
 * Opens the next task or plan that needs a person. One that was passed over comes again after all the others.
 * @param {string} list The address of the list of them.
 * @returns {Promise<boolean>} Whether there is one.
 */
export async function openNext(list) {
  const response = await ask(list);
  if (!response.ok) throw new Error(`the list has status ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const current = subjectOf(location.search);
  const waiting = [...page.querySelectorAll("[data-opens]")]
    .map((card) => card.getAttribute("data-opens") ?? "")
    .filter((subject) => subject !== current);
  if (waiting.length === 0) return false;

  /** @type {string[]} */
  const passed = current === "" ? [] : [...JSON.parse(sessionStorage.getItem("passed") ?? "[]"), current];
  const unseen = waiting.find((subject) => !passed.includes(subject));
  sessionStorage.setItem("passed", JSON.stringify(unseen ? passed : []));

  const address = new URL(location.pathname + location.search, location.href);
  for (const name of ["task", "plan", "new"]) address.searchParams.delete(name);
  const [kind, id] = (unseen ?? waiting[0]).split("=");
  address.searchParams.set(kind, id);
  location.assign(address);
  return true;
}
