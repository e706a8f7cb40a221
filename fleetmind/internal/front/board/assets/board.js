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

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.id === "said" || target.id === "news") show(target.id, "");
  if (target.id === "catch-up") refresh({ catchUp: true });
  const link = target.closest("a");
  if (!link || byId("close") || !/[?&](task|plan|new)=/.test(link.search)) return;
  sessionStorage.setItem(
    `place ${view}`,
    JSON.stringify({ id: link.id, top: link.getBoundingClientRect().top, scrollY }),
  );
});

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const field =
    event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement ? event.target : null;
  if (event.key === "Escape") {
    show("said", "");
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

addEventListener("hashchange", useSecret);
addEventListener("storage", useSecret);
document.addEventListener(
  "focusin",
  ({ target }) => target instanceof Element && target.matches(".act textarea") && checkAccess(),
);
document.addEventListener("visibilitychange", () => document.hidden || refresh());

useSecret();
showLocalTimes(document);
restoreDrafts();
noteSubjects();
restorePlace();
byId("new-title")?.focus();
const said = take("said");
if (said) report(JSON.parse(said));
keepFresh();
