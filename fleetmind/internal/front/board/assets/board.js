// Keeps the page fresh, sends its forms with the secret, and remembers the reader's place and drafts.
import { morph } from "./morph.js";

const REFRESH_MS = 5_000;
const TIMEOUT_MS = 40_000;
const view = document.body.dataset.view;
const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * Shows a notice that stays in sight, or hides it for "".
 * @param {"offline" | "said"} id
 * @param {string} text
 * @param {boolean} bad
 */
function tell(id, text, bad = true) {
  const notice = byId(id);
  if (!notice || notice.textContent === text) return;
  notice.hidden = text === "";
  notice.textContent = text;
  notice.classList.toggle("bad", bad);
}

/**
 * Returns what an earlier page left under a key, once.
 * @param {string} key
 */
function take(key) {
  const value = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return value;
}

/** Moves the secret out of the address, which is then safe to share. */
function readSecret() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (secret) {
    localStorage.setItem("secret", secret);
    history.replaceState(null, "", location.pathname + location.search);
  }
  document.documentElement.classList.toggle("has-secret", localStorage.getItem("secret") !== null);
}

/** @param {Document} page */
function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = Date.parse(time.dateTime);
    if (!Number.isNaN(at)) time.textContent = localTime.format(at);
  }
}

/** @param {ParentNode} parent */
const fieldsIn = (parent) => /** @type {NodeListOf<HTMLInputElement>} */ (parent.querySelectorAll(".act :is(input, textarea)[id]"));

function restoreDrafts() {
  for (const field of fieldsIn(document)) {
    const draft = sessionStorage.getItem(`draft ${field.id}`);
    if (!draft || field.value === draft) continue;
    field.value = draft;
    field.closest("details")?.toggleAttribute("open", true);
  }
}

/**
 * The ship of each task as the reader first saw it. A decision names that one, so
 * a refresh cannot slip other work under the button.
 * @type {Map<string, string>}
 */
const seenShips = new Map();

function noteShips() {
  for (const form of document.forms) {
    const data = new FormData(form);
    const [task, ship] = [data.get("task"), data.get("ship")];
    if (typeof task !== "string" || typeof ship !== "string") continue;
    if (!seenShips.has(task)) seenShips.set(task, ship);
    if (seenShips.get(task) !== ship && byId("task")) tell("said", "The worker has shipped again. Load the page again to decide on the new work.");
  }
}

let refreshes = 0;

async function refresh() {
  const mine = ++refreshes;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (mine !== refreshes) return;
    if (!fresh.getElementById("main")) throw new Error("the answer is not the board");
    if (response.status >= 500 && !byId("problem")) {
      tell("offline", `This is how things last stood. The ledger cannot be read: ${fresh.getElementById("problem")?.firstChild?.textContent}`);
      return;
    }
    showLocalTimes(fresh);
    if (document.title !== fresh.title) document.title = fresh.title;
    morph(document.body, fresh.body);
    restoreDrafts();
    noteShips();
    tell("offline", "");
  } catch {
    tell("offline", "The board has stopped answering. This is how things last stood.");
  }
}

async function keepFresh() {
  if (!document.hidden) await refresh(); // On DynamoDB, each look costs money.
  setTimeout(keepFresh, REFRESH_MS);
}

/** @type {WeakSet<HTMLFormElement>} */
const sending = new WeakSet();

/**
 * @param {HTMLFormElement} form
 * @param {HTMLElement | null} button
 */
async function send(form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
  const task = body.get("task") ?? "";
  if (body.has("ship")) body.set("ship", seenShips.get(task) ?? "");
  const headers = { Authorization: `Bearer ${localStorage.getItem("secret")}` };
  tell("said", "Sending…", false);
  const response = await fetch("/act", { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const said = (await response.text()).trim();
  if (response.ok) {
    for (const field of fieldsIn(form)) sessionStorage.removeItem(`draft ${field.id}`);
    form.reset();
    form.closest("details")?.removeAttribute("open");
    if (form.dataset.then) {
      sessionStorage.setItem("said", said);
      location.replace(form.dataset.then);
      return;
    }
  }
  if (response.ok || response.status === 409) seenShips.delete(task);
  await refresh();
  tell("said", said, !response.ok);
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.method !== "post") return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  await send(form, event.submitter).catch(() => tell("said", "The board did not answer. Look at the task before you try again."));
  sending.delete(form);
});

document.addEventListener("input", ({ target }) => {
  const field = /** @type {HTMLInputElement} */ (target);
  if (field.closest(".act")) sessionStorage.setItem(`draft ${field.id}`, field.value);
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.id === "said") tell("said", "");
  const link = target.closest("a");
  if (!link || byId("close") || !/[?&](task|new)=/.test(link.search)) return;
  sessionStorage.setItem(`place ${view}`, JSON.stringify({ id: link.id, top: link.getBoundingClientRect().top, scrollY }));
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const field = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement ? event.target : null;
  if (event.key === "Escape") {
    tell("said", "");
    if (field?.value) field.blur();
    else byId("close")?.click();
  } else if (event.key === "/" && !field) {
    event.preventDefault();
    byId("query")?.focus();
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    field?.form?.querySelector("button")?.click();
  }
});

/** Goes back to the link that opened a task, or to the same height if that has gone. */
function restorePlace() {
  const place = byId("close") ? null : JSON.parse(take(`place ${view}`) ?? "null");
  if (!place) return;
  const link = place.id ? byId(place.id) : null;
  scrollTo(0, link ? scrollY + link.getBoundingClientRect().top - place.top : place.scrollY);
  link?.focus({ preventScroll: true });
}

addEventListener("hashchange", readSecret);
addEventListener("storage", readSecret);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

readSecret();
showLocalTimes(document);
restoreDrafts();
noteShips();
restorePlace();
byId("new-title")?.focus();
tell("said", take("said") ?? "", false);
setTimeout(keepFresh, REFRESH_MS);
