// Lets a person tick the tasks that one comes after. The field of their ids is what is sent, and kept as a draft.

/** @param {Element} fieldset */
const fieldOf = (fieldset) => /** @type {HTMLInputElement} */ (fieldset.querySelector("[name=after]"));

/** @param {string} list */
const idsIn = (list) => list.split(/[\s,]+/).filter(Boolean);

/**
 * Gives a field its boxes when its form is opened. They stay as they are until it is closed, so that none moves.
 * @param {Element} fieldset
 */
function offerBoxes(fieldset) {
  const list = /** @type {Element} */ (fieldset.querySelector(".long"));
  const isOpen = fieldset.closest("details")?.open ?? true;
  if (!isOpen) list.replaceChildren();
  if (!isOpen || list.hasChildNodes()) return;
  const barred = idsIn(fieldset.getAttribute("data-barred") ?? "");
  for (const choice of document.querySelectorAll("#choices > label")) {
    if (!barred.includes(choice.getAttribute("data-task") ?? "")) list.append(choice.cloneNode(true));
  }
}

/**
 * Ticks the boxes of the tasks that the field names.
 * @param {Element} fieldset
 */
function tickBoxes(fieldset) {
  const ids = idsIn(fieldOf(fieldset).value);
  for (const box of /** @type {NodeListOf<HTMLInputElement>} */ (fieldset.querySelectorAll("[type=checkbox]"))) {
    box.checked = ids.includes(box.value);
  }
}

function updateFields() {
  for (const fieldset of document.querySelectorAll(".after")) {
    offerBoxes(fieldset);
    tickBoxes(fieldset);
  }
}

/**
 * @param {HTMLInputElement} box
 * @param {HTMLInputElement} field
 */
function takeTick(box, field) {
  const ids = idsIn(field.value).filter((id) => id !== box.value);
  if (box.checked) ids.push(box.value);
  // The same tasks in another order would count as an edit.
  const stored = idsIn(field.defaultValue);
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
  else tickBoxes(fieldset);
});

// A field also changes when the page is put in or refreshed, and when its form is opened or folded.
new MutationObserver(updateFields).observe(document, {
  subtree: true,
  childList: true,
  attributeFilter: ["value", "open"],
});
