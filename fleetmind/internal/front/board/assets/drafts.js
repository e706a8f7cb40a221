// Remembers what the reader has typed.

/** @param {ParentNode} parent */
const fieldsIn = (parent) =>
  /** @type {NodeListOf<HTMLInputElement>} */ (parent.querySelectorAll(".act :is(input, textarea)[id]"));

/** @param {HTMLInputElement} field */
export const saveDraft = (field) => sessionStorage.setItem(`draft ${field.id}`, field.value);

/** @param {HTMLInputElement} field */
export const dropDraft = (field) => sessionStorage.removeItem(`draft ${field.id}`);

/** @param {HTMLFormElement} form */
export const hasDraft = (form) => [...fieldsIn(form)].some((field) => field.value !== field.defaultValue);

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

document.addEventListener("input", ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  if (!field.form || !field.closest(".act")) return;
  const untouched = field.value === field.defaultValue;
  if (untouched) dropDraft(field);
  else saveDraft(field);
});
