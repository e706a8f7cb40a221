// Remembers what the reader has typed, and what they were looking at when they decided.
import { tell } from "./notices.js";

/** @param {ParentNode} parent */
const fieldsIn = (parent) =>
  /** @type {NodeListOf<HTMLInputElement>} */ (parent.querySelectorAll(".act :is(input, textarea)[id]"));

/** @param {HTMLInputElement} field */
export const saveDraft = (field) => sessionStorage.setItem(`draft ${field.id}`, field.value);

/** @param {HTMLInputElement} field */
export const dropDraft = (field) => sessionStorage.removeItem(`draft ${field.id}`);

/** @param {HTMLFormElement} form */
export function clearDrafts(form) {
  fieldsIn(form).forEach(dropDraft);
  form.reset();
  form.closest("details")?.removeAttribute("open");
}

export function restoreDrafts() {
  for (const field of fieldsIn(document)) {
    const draft = sessionStorage.getItem(`draft ${field.id}`);
    if (draft === null || field.value === draft) continue;
    field.value = draft;
    field.closest("details")?.toggleAttribute("open", true);
  }
}

/**
 * The hidden fields that say what a decision is about, and the warning for when that changes under the reader.
 * @type {Record<string, string>}
 */
const WARNINGS = {
  ship: "The worker has shipped again. Load the page again to decide on the new work.",
  proposal: "The plan has been revised. Load the page again to decide on it.",
  question: "What the task asks has changed since you began your answer.",
};

/** @param {ParentNode} parent */
const subjectsIn = (parent) =>
  [...parent.querySelectorAll("input")].filter(({ name }) => Object.hasOwn(WARNINGS, name));

/** @param {HTMLInputElement} field */
function keyOf({ form, name }) {
  const data = new FormData(form ?? undefined);
  return `seen ${name} ${data.get("task") ?? data.get("plan")}`;
}

/**
 * Each ship and proposal as this page first showed it.
 * A question is noted when its answer is begun, and kept with that draft.
 * @type {Map<string, string>}
 */
const firstSeen = new Map();

/**
 * Returns the value that a hidden field had when the reader first saw it.
 * @param {HTMLInputElement} field
 */
const seen = (field) => firstSeen.get(keyOf(field)) ?? sessionStorage.getItem(keyOf(field)) ?? field.value;

/** Notes what the page shows, and warns if that has changed in an open task or plan. */
export function noteSubjects() {
  const fields = subjectsIn(document);
  const isOpen = document.getElementById("close") !== null;
  const shown = new Set(fields.map(keyOf));
  for (const key of firstSeen.keys()) {
    const hasLeftTheList = !isOpen && !shown.has(key);
    if (hasLeftTheList) firstSeen.delete(key);
  }
  for (const field of fields) {
    if (field.name !== "question") firstSeen.set(keyOf(field), seen(field));
    if (isOpen && seen(field) !== field.value) tell("said", WARNINGS[field.name], "warning");
  }
}

/**
 * Makes a request name what the reader saw, so that a refresh cannot slip something else under the button.
 * @param {HTMLFormElement} form
 * @param {URLSearchParams} body
 * @returns {() => void} Forgets what was seen, once the reader has been told how things stand.
 */
export function nameWhatWasSeen(form, body) {
  const fields = subjectsIn(form);
  for (const field of fields) body.set(field.name, seen(field));
  const keys = fields.map(keyOf);
  return () => {
    for (const key of keys) {
      firstSeen.delete(key);
      sessionStorage.removeItem(key);
    }
  };
}

document.addEventListener("input", ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  if (!field.form || !field.closest(".act")) return;
  const untouched = field.value === field.defaultValue;
  if (untouched) dropDraft(field);
  else saveDraft(field);
  const question = subjectsIn(field.form).find(({ name }) => name === "question");
  if (!question) return;
  if (untouched) sessionStorage.removeItem(keyOf(question));
  else sessionStorage.setItem(keyOf(question), seen(question));
});
