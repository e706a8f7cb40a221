// Sends the page's forms, with the secret.
import { authorization } from "./access.js";
import { clearDrafts, dropDraft, nameWhatWasSeen, saveDraft } from "./drafts.js";
import { noticeIn, report, tell } from "./notices.js";
import { refresh, TIMEOUT_MS } from "./refresh.js";

const CONFLICT = 409;

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
function bodyOf(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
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
  const response = await fetch("/act", {
    method: "POST",
    headers: authorization(),
    body,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const notice = await noticeIn(response);
  if (response.ok) {
    clearDrafts(form);
    card?.toggleAttribute("inert", true);
  }
  if (response.ok && newID) {
    sessionStorage.setItem("said", JSON.stringify(notice));
    const created = new URL(document.body.dataset.view ?? "/", location.href);
    created.searchParams.set("task", body.get("task") ?? "");
    location.replace(created);
    return;
  }
  if (response.ok || response.status === CONFLICT) {
    forget();
    if (newID) dropDraft(newID);
  }
  await refresh({ renewed: response.status === CONFLICT ? card?.id : "" });
  report(notice);
}

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  await send(form, event.submitter).catch(() =>
    tell("said", "The board did not answer. Look at the task before you try again.", "bad"),
  );
  sending.delete(form);
});
