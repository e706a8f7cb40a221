// Starts the page, handles its keys, and remembers the reader's place.
import { checkAccess, readSecret } from "./access.js";
import { noteSubjects, restoreDrafts } from "./drafts.js";
import "./forms.js";
import { report, show } from "./notices.js";
import { refresh, showLocalTimes } from "./refresh.js";

const view = document.body.dataset.view;

/** @param {string} id */
const byId = (id) => document.getElementById(id);

/**
 * Returns what an earlier page left under a key, once.
 * @param {string} key
 */
function take(key) {
  const value = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return value;
}

/** A running task's page is refreshed more often, for its steps. */
function keepFresh() {
  const wait = document.body.hasAttribute("data-running") ? 2_000 : 5_000;
  setTimeout(async () => {
    if (!document.hidden) await refresh(); // On DynamoDB, each look costs money.
    keepFresh();
  }, wait);
}

function useSecret() {
  readSecret();
  checkAccess();
}

/** Reports whether a task, a plan or the form for a new task is open over the lists. */
const isDetailOpen = () => byId("close") !== null;

/**
 * Notes where a link is that opens a task, a plan or the form, so that closing that comes back to it.
 * @param {HTMLAnchorElement} link
 */
function rememberPlace(link) {
  const opensDetail = /[?&](task|plan|new)=/.test(link.search);
  if (!opensDetail || isDetailOpen()) return;
  const place = { id: link.id, top: link.getBoundingClientRect().top, scrollY };
  sessionStorage.setItem(`place ${view}`, JSON.stringify(place));
}

/** Goes back to the link that opened a task, or to the same height if that has gone. */
function restorePlace() {
  if (isDetailOpen()) return;
  const saved = take(`place ${view}`);
  if (saved === null) return;
  const place = JSON.parse(saved);
  const link = byId(place.id);
  if (!link) {
    scrollTo(0, place.scrollY);
    return;
  }
  scrollTo(0, scrollY + link.getBoundingClientRect().top - place.top);
  link.focus({ preventScroll: true });
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return;
  if (target.id === "said" || target.id === "news") show(target.id, "");
  if (target.id === "catch-up") refresh({ catchUp: true });
  const link = target.closest("a");
  if (link) rememberPlace(link);
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  if (event.isComposing) return;
  const { target, key } = event;
  const field = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement ? target : null;
  if (key === "Escape") {
    show("said", "");
    if (field?.value) field.blur();
    else byId("close")?.click();
  } else if (key === "/" && !field) {
    event.preventDefault();
    byId("query")?.focus();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    field?.form?.querySelector("button")?.click();
  }
}

addEventListener("hashchange", useSecret);
addEventListener("storage", useSecret);
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
document.addEventListener("focusin", ({ target }) => {
  // The reader learns of a restart before they write at length, and not after.
  if (target instanceof Element && target.matches(".act textarea")) checkAccess();
});
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) refresh();
});

useSecret();
showLocalTimes(document);
restoreDrafts();
noteSubjects();
restorePlace();
byId("new-title")?.focus();
const said = take("said");
if (said) report(JSON.parse(said));
keepFresh();
