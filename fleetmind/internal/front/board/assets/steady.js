// Keeps what the reader is using in its place while the page changes.
import { hasDraft } from "./drafts.js";

/** A focus that has rested for this long is no longer in use. A mouse is in use however long it rests. */
const REST_MS = 60_000;
/** A list that is held takes no new cards beyond so many. */
const MAX_HELD_CARDS = 100;
/** The boxes whose children keep their places while they are in use. */
const LISTS = "[data-list], #actions";

let lastStirred = performance.now();
let input = "mouse";
/**
 * What the mouse was on before it went to the notices, which leaves that in use.
 * @type {Element | null}
 */
let lastPointedAt = null;

/** Returns what the reader last used: "mouse", "keyboard", "touch" or "pen". */
export const lastInput = () => input;

/** @param {Event} event */
function noteStir(event) {
  lastStirred = performance.now();
  if (event.type === "keydown") input = "keyboard";
  if (event instanceof PointerEvent && event.type === "pointerdown") input = event.pointerType;
  if (event instanceof PointerEvent && event.target instanceof Element && event.target.closest(LISTS)) {
    lastPointedAt = event.target;
  }
}

for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(type, noteStir, { passive: true });
}

/** Returns what the mouse is on. A finger that has been lifted is on nothing, although :hover stays behind. */
function pointedAt() {
  if (input === "touch") return null;
  const hovered = [...document.querySelectorAll(":hover")].at(-1);
  return hovered?.closest("footer") ? lastPointedAt : hovered;
}

/** The elements that are in use, the one that matters most first. */
function inUse() {
  const focused = document.activeElement;
  const selection = getSelection();
  const resting = performance.now() - lastStirred > REST_MS;
  const selectionStart = selection?.isCollapsed ? null : selection?.anchorNode;
  const typedIn = focused?.matches("input, textarea") ? focused : null;
  const selected = selectionStart instanceof Element ? selectionStart : selectionStart?.parentElement;
  const pointed = pointedAt();
  const aimedAt = pointed?.closest("a, button, summary");
  const refusals = document.querySelectorAll(".outcome.refused");
  const drafts = [...document.forms].filter(hasDraft);
  const candidates = [aimedAt, typedIn, selected, pointed, resting ? null : focused, ...refusals, ...drafts];
  return candidates.filter((element) => element instanceof Element);
}

/**
 * Gives a fresh list the cards of the one that is shown, in their order. A card that has left, or now asks
 * something else, stays as it was and is dimmed. New cards are taken only at the end, where they move nothing.
 * @param {Element} shown
 * @param {Element} fresh
 * @param {string[]} renewed The ids of the cards that the reader has been told to look at again.
 * @returns {boolean} Whether anything is held back.
 */
function holdList(shown, fresh, renewed) {
  const have = [...shown.children];
  const want = [...fresh.children];
  const kept = have.map((card) => {
    const next = want.find(({ id }) => id === card.id);
    const asksTheSame = next?.getAttribute("data-asks") === card.getAttribute("data-asks");
    if (next && (asksTheSame || renewed.includes(card.id))) return next;
    const stale = /** @type {Element} */ (card.cloneNode(true));
    stale.classList.add("stale");
    return stale;
  });
  const arrived = want.filter((next) => !have.some(({ id }) => id === next.id));
  const room = Math.max(MAX_HELD_CARDS - kept.length, 0);
  const cards = [...kept, ...arrived.slice(0, room)];
  fresh.replaceChildren(...cards);
  return cards.length !== want.length || cards.some((card, i) => card !== want[i]);
}

/**
 * Edits a fresh page so that nothing moves within the lists that are in use.
 * @param {Document} fresh
 * @param {string[]} renewed The ids of the cards and the lists that take their changes all the same.
 * @returns {boolean} Whether anything is held back.
 */
export function holdLists(fresh, renewed) {
  const used = inUse();
  let held = false;
  for (const shown of document.querySelectorAll(LISTS)) {
    const next = fresh.getElementById(shown.id);
    const isInUse = used.some((element) => shown.contains(element));
    if (!next || !isInUse || renewed.includes(shown.id)) continue;
    const heldHere = holdList(shown, next, renewed);
    held ||= heldHere;
  }
  return held;
}

/**
 * Changes the page, and scrolls so that what is in use stays where it is on the screen.
 * No page can scroll above its start, so what the mouse is on is kept in place there by a gap.
 * @param {() => void} change
 */
export function keepingPlace(change, { mayLeaveGap = true } = {}) {
  const anchor = inUse().find((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return element.closest("main :is(.panel, .actions, [data-list])") && bottom > 0 && top < innerHeight;
  });
  const before = anchor?.getBoundingClientRect().top ?? 0;
  const leavesGap = mayLeaveGap && anchor?.contains(pointedAt() ?? null);
  change();
  const { style } = document.documentElement;
  style.removeProperty("--gap");
  if (!anchor?.checkVisibility()) {
    style.minHeight = "";
    return;
  }
  const top = scrollY + anchor.getBoundingClientRect().top - before;
  style.minHeight = `${top + innerHeight}px`; // A short page could not scroll that far.
  if (top < 0 && leavesGap) style.setProperty("--gap", `${-top}px`);
  if (top !== scrollY) scrollTo(scrollX, top);
}
