// Sends the page's forms, with the secret.
import { ask } from "./access.js";
import { guardingButtons } from "./clicks.js";
import { clearDrafts, dropDraft, hasDraft, saveDraft } from "./drafts.js";
import { follow, noticeIn, report, tell, tellIgnored } from "./notices.js";
import { moveOnFrom, showOutcome } from "./queue.js";
import { isDetailOpen, refresh, refreshAfter, TIMEOUT_MS } from "./refresh.js";
import { seenVersion, versionsInView } from "./seen.js";
import { keepingPlace } from "./steady.js";

const CONFLICT = 409;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function bodyOf(form, button) {
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, button)) body.append(name, String(value));
  if (body.has("version")) body.set("version", seenVersion(form));
  // A Save that follows a refused one must not put back the other fields as they were.
  for (const field of /** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll("[data-if-changed]"))) {
    if (field.value === field.defaultValue) body.delete(field.name);
  }
  return body;
}

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = bodyOf(form, button);
  const card = form.closest("[data-asks]");
  const actions = form.closest("#actions");
  // An edit of a task on its plan's page changes the plan too, and that is no news to the reader.
  const alsoChanged = isDetailOpen() ? versionsInView() : [];
  // A new task's id stays with its draft until the board has answered, so that sending it again makes no second task.
  const newID = /** @type {HTMLInputElement | null} */ (form.querySelector("#new-id"));
  if (newID) saveDraft(newID);
  tell("said", "Sending…");
  const response = await ask("/act", {
    method: "POST",
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const notice = await noticeIn(response);
  const isConflict = response.status === CONFLICT;
  if (response.ok) clearDrafts(form);
  if (response.ok && newID) {
    openNewTask(body.get("task") ?? "", notice);
    return;
  }
  if (isConflict && newID) dropDraft(newID);
  if (card) markCard(card, response.ok, notice, body.get("do") ?? "");

  sessionStorage.setItem("said", JSON.stringify(notice)); // The reader may go to another page meanwhile.
  const version = body.get("version") ?? "";
  // A card that is decided keeps its place, and one that is refused shows what is new.
  // The buttons of an open task are renewed either way, unless that could take away a draft.
  const actionsID = actions && !hasDraft(form) ? actions.id : "";
  if (response.ok) await refreshAfter({ versions: [version, ...alsoChanged], renewed: actionsID });
  else if (isConflict) await refreshAfter({ versions: [version], renewed: card?.id ?? actionsID });
  else await refresh();
  sessionStorage.removeItem("said");
  report(notice);
  follow(notice, card?.id);
}

/**
 * @param {Element} card
 * @param {boolean} isTaken Whether the board has taken the decision.
 * @param {import("./notices.js").Notice} notice
 * @param {string} action
 */
function markCard(card, isTaken, notice, action) {
  const focused = document.activeElement;
  const hasMovedOn = focused !== document.body && !card.contains(focused);
  guardingButtons(() => keepingPlace(() => showOutcome(card, isTaken ? "decided" : "refused", notice)));
  if (isTaken && !hasMovedOn) moveOnFrom(card, action);
}

/**
 * Goes to the page of a task that has just been made, which then shows the notice.
 * @param {string} id
 * @param {import("./notices.js").Notice} notice
 */
function openNewTask(id, notice) {
  sessionStorage.setItem("said", JSON.stringify(notice));
  const address = new URL(document.body.dataset.view ?? "/", location.href);
  address.searchParams.set("task", id);
  location.replace(address);
}

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (sending.has(form)) {
    tellIgnored("That is being sent already.");
    return;
  }
  sending.add(form);
  try {
    await send(form, event.submitter);
  } catch {
    tell("said", "The board did not answer. Look at the task before you try again.", "bad");
  } finally {
    sending.delete(form);
  }
});
