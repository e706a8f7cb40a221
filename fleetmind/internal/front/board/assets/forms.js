// Sends the page's forms, with the secret.
import { ask } from "./access.js";
import { clearDrafts, dropDraft, nameWhatWasSeen, saveDraft } from "./drafts.js";
import { noticeIn, report, tell } from "./notices.js";
import { refresh, TIMEOUT_MS } from "./refresh.js";

const CONFLICT = 409;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function bodyOf(form, button) {
  const body = new URLSearchParams();
  for (const [name, value] of new FormData(form, button)) body.append(name, String(value));
  // An edit must not put back what someone else has changed meanwhile.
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
  const forget = nameWhatWasSeen(form, body);
  const card = form.closest("[data-list] > *");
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
  if (response.ok) {
    clearDrafts(form);
    card?.toggleAttribute("inert", true);
  }
  if (response.ok && newID) {
    openNewTask(body.get("task") ?? "", notice);
    return;
  }
  if (response.ok || isConflict) {
    forget();
    if (newID) dropDraft(newID);
  }
  await refresh({ renewed: isConflict ? card?.id : "" });
  report(notice);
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
  if (sending.has(form)) return;
  sending.add(form);
  try {
    await send(form, event.submitter);
  } catch {
    tell("said", "The board did not answer. Look at the task before you try again.", "bad");
  } finally {
    sending.delete(form);
  }
});
