// Lets a person tick the tasks that one comes after. The field of their ids is what is sent, and kept as a draft.

/** @param {Element} fieldset */
const fieldOf = (fieldset) => /** @type {HTMLInputElement} */ (fieldset.querySelector("[name=after]"));

/** @param {HTMLInputElement} field */
const idsIn = (field) => field.value.split(/[\s,]+/).filter(Boolean);

/** Ticks the boxes of the tasks that each field names. */
function tickBoxes() {
  for (const fieldset of document.querySelectorAll(".after")) {
    const ids = idsIn(fieldOf(fieldset));
    for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (fieldset.querySelectorAll("[type=checkbox]"))) {
      box.checked = ids.includes(box.value);
    }
  }
}

/**
 * @param {HTMLInputElement} box
 * @param {HTMLInputElement} field
 */
function takeTick(box, field) {
  const ids = idsIn(field).filter((id) => id !== box.value);
  if (box.checked) ids.push(box.value);
  // The same tasks in another order would count as an edit.
  const stored = field.defaultValue.split(", ");
  ids.sort((a, b) => placeIn(stored, a) - placeIn(stored, b));
  field.value = ids.join(", ");
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/**
 * Returns the index of an id, or for one that is not in the list, the index after the last.
 * @param {string[]} list
 * @param {string} id
 */
const placeIn = (list, id) => (list.includes(id) ? list.indexOf(id) : list.length);

document.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  const fieldset = target.closest(".after");
  if (!fieldset) return;
  if (target.type === "checkbox") takeTick(target, fieldOf(fieldset));
  else tickBoxes();
});

// A field also changes when the page is put in or refreshed, and when its form is reset and folded.
new MutationObserver(tickBoxes).observe(document, {
  subtree: true,
  childList: true,
  attributeFilter: ["value", "open"],
});
