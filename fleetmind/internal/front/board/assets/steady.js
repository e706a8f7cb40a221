// Keeps what the reader is using in its place while the page changes.

/** A pointer or a focus that has rested for this long is no longer in use. */
const REST_MS = 60_000;
let lastStirred = performance.now();

function noteStir() {
  lastStirred = performance.now();
}

for (const type of ["pointermove", "pointerdown", "keydown", "wheel"]) {
  addEventListener(type, noteStir, { passive: true });
}

/** The elements that are in use, the one that matters most first. */
function inUse() {
  const focused = document.activeElement;
  const selection = getSelection();
  const resting = performance.now() - lastStirred > REST_MS;
  const selectionStart = selection?.isCollapsed ? null : selection?.anchorNode;
  const typedIn = focused?.matches("input, textarea") ? focused : null;
  const selected = selectionStart instanceof Element ? selectionStart : selectionStart?.parentElement;
  const hovered = [...document.querySelectorAll(":hover")].at(-1);
  const candidates = resting ? [typedIn, selected] : [typedIn, selected, hovered, focused];
  return candidates.filter((element) => element instanceof Element);
}

/**
 * Gives a fresh list the cards of the one that is shown, in their order. A card that has left, or now asks
 * something else, stays as it was and is dimmed. New cards are taken only at the end, where they move nothing.
 * @param {Element} shown
 * @param {Element} fresh
 * @param {string} renewed The id of a card that the reader has been told to look at again.
 * @returns {boolean} Whether anything is held back.
 */
function holdList(shown, fresh, renewed) {
  const have = [...shown.children];
  const want = [...fresh.children];
  const kept = have.map((card) => {
    const next = want.find(({ id }) => id === card.id);
    const asksTheSame = next?.getAttribute("data-asks") === card.getAttribute("data-asks");
    if (next && (asksTheSame || card.id === renewed)) return next;
    const stale = /** @type {Element} */ (card.cloneNode(true));
    stale.classList.add("stale");
    return stale;
  });
  const lastKnown = want.findLastIndex((next) => have.some(({ id }) => id === next.id));
  const cards = [...kept, ...want.slice(lastKnown + 1)];
  fresh.replaceChildren(...cards);
  return cards.length !== want.length || cards.some((card, i) => card !== want[i]);
}

/**
 * Edits a fresh page so that nothing moves within the lists that are in use.
 * @param {Document} fresh
 * @param {string} renewed
 * @returns {boolean} Whether anything is held back.
 */
export function holdLists(fresh, renewed) {
  const used = inUse();
  let held = false;
  for (const shown of document.querySelectorAll("[data-list]")) {
    const next = fresh.getElementById(shown.id);
    const isInUse = used.some((element) => shown.contains(element));
    if (!next || !isInUse) continue;
    const heldHere = holdList(shown, next, renewed);
    held ||= heldHere;
  }
  return held;
}

/**
 * Changes the page, and scrolls so that what is in use stays where it is on the screen.
 * @param {() => void} change
 */
export function keepingPlace(change) {
  const anchor = inUse().find((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return element.closest("main :is(.panel, .actions)") && bottom > 0 && top < innerHeight;
  });
  const before = anchor?.getBoundingClientRect().top ?? 0;
  change();
  const root = document.documentElement;
  if (!anchor?.checkVisibility()) {
    root.style.minHeight = "";
    return;
  }
  const top = scrollY + anchor.getBoundingClientRect().top - before;
  root.style.minHeight = `${top + innerHeight}px`; // A short page could not scroll that far.
  if (top !== scrollY) scrollTo(scrollX, top);
}
