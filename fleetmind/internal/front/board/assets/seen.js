// Knows which version of a task or a plan the reader had before them when they began a decision.
// A form sends that version, so a refresh cannot slip something else under its button: the ledger would refuse it.
import { hasDraft } from "./drafts.js";

/**
 * The version that each form was begun on. That of a form with a draft is in sessionStorage too, to outlast the page.
 * @type {Map<string, string>}
 */
const begunOn = new Map();

const KEY_PREFIX = "seen ";

/** @param {HTMLFormElement} form */
const keyOf = (form) => KEY_PREFIX + form.closest("[id]")?.id;

/**
 * Returns the version that the page shows now, or "" for a form that is about no task or plan.
 * @param {HTMLFormElement} form
 */
const shownVersion = (form) => form.querySelector("[name=version]")?.getAttribute("value") ?? "";

const versionedForms = () => [...document.forms].filter((form) => shownVersion(form) !== "");

/**
 * Returns the version that a form's decision is about.
 * @param {HTMLFormElement} form
 */
export const seenVersion = (form) =>
  begunOn.get(keyOf(form)) ?? sessionStorage.getItem(keyOf(form)) ?? shownVersion(form);

/**
 * A form is begun once a single click would send it: when it is unfolded or typed in, or from the start if it needs
 * neither.
 * @param {HTMLFormElement} form
 */
function isBegun(form) {
  if (hasDraft(form)) return true;
  const fold = form.closest("details");
  return fold ? fold.open : form.querySelector("textarea") === null;
}

/** Notes the version of each form that has been begun. Any other follows the page. */
export function noteVersions() {
  for (const form of versionedForms()) {
    const key = keyOf(form);
    const version = seenVersion(form);
    if (isBegun(form)) begunOn.set(key, version);
    else begunOn.delete(key);
    if (hasDraft(form)) sessionStorage.setItem(key, version);
    else sessionStorage.removeItem(key);
  }
}

/** Returns the version that the page shows in place of one that a form was begun on, or "" if there is none. */
export function unseenVersion() {
  const outdated = versionedForms().find((form) => seenVersion(form) !== shownVersion(form));
  return outdated ? shownVersion(outdated) : "";
}

/** Returns the versions that the page shows and the reader has seen, but for those that a draft was written to. */
export function versionsInView() {
  const upToDate = versionedForms().filter((form) => !hasDraft(form) && seenVersion(form) === shownVersion(form));
  return upToDate.map(shownVersion);
}

/**
 * Lets go of a version, once the reader has been told what came of deciding on it.
 * @param {string} version
 */
export function forgetVersion(version) {
  for (const [key, seen] of begunOn) {
    if (seen !== version) continue;
    begunOn.delete(key);
    sessionStorage.removeItem(key);
  }
}

/** Takes all that the page shows as seen, but for what a draft was written to. */
export const forgetAllButDrafts = () => begunOn.clear();

/** Takes all that the page shows as seen. */
export function forgetAll() {
  begunOn.clear();
  for (const form of versionedForms()) sessionStorage.removeItem(keyOf(form));
}

/** Forgets the forms that have left the page. A card that comes back to a list is read afresh. */
export function forgetDeparted() {
  const present = new Set(versionedForms().map(keyOf));
  for (const key of begunOn.keys()) {
    if (!present.has(key)) begunOn.delete(key);
  }
}

document.addEventListener("input", noteVersions);
document.addEventListener("toggle", noteVersions, { capture: true });
