// Brings a page back as the reader left it. The browser cannot, since the content arrives after the page has loaded.
import { loadOpenFiles } from "./files.js";

/**
 * @typedef {object} Place
 * @property {number} top How far the page was scrolled.
 * @property {Record<string, boolean>} open Whether each part that folds was open, by its id.
 */

function key() {
  const view = new URLSearchParams(location.search);
  view.sort();
  return `left at ${view}`;
}

/** Returns the parts that fold, such as files. A form is open only if it has a draft. */
const folds = () => [.../** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll("details:not(.act)"))];

function savePlace() {
  /** @type {Place} */
  const place = { top: scrollY, open: Object.fromEntries(folds().map(({ id, open }) => [id, open])) };
  sessionStorage.setItem(key(), JSON.stringify(place));
}

/** Reports whether the reader has come back: by a reload, by Back, or by closing a task that lay over this plan. */
function isReturn() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  if (navigation?.type !== "navigate") return true;
  const from = new URL(document.referrer || location.href).searchParams;
  const here = new URLSearchParams(location.search);
  return from.has("task") && !here.has("task") && here.has("plan") && from.get("plan") === here.get("plan");
}

/** @param {Place} place */
async function returnTo({ top, open }) {
  for (const fold of folds()) fold.open = open[fold.id] ?? fold.open;
  // The place may be inside a file whose lines have yet to be fetched.
  if (document.querySelector("details[open] > [data-source]")) await loadOpenFiles();
  scrollTo(0, top);
}

function goToFragment() {
  const part = document.getElementById(location.hash.slice(1));
  if (part instanceof HTMLDetailsElement) part.open = true;
  part?.scrollIntoView();
}

/** Goes back to where the reader was, or else to the part that the address names. */
export async function restoreScroll() {
  const saved = sessionStorage.getItem(key());
  if (saved !== null && isReturn()) await returnTo(JSON.parse(saved));
  else goToFragment();
  addEventListener("pagehide", savePlace);
}
