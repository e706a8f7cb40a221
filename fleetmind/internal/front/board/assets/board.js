// Starts the page, handles its keys, and remembers the reader's place.
import { ask, takeSecretFromAddress, UNAUTHORIZED } from "./access.js";
import "./after.js";
import { restoreDrafts } from "./drafts.js";
import { watchActions } from "./files.js";
import "./forms.js";
import { follow, noteNeeds, report, show, tell } from "./notices.js";
import { openNext } from "./queue.js";
import {
  catchUp,
  compareVersions,
  isDetailOpen,
  offerCatchUp,
  refresh,
  showLocalTimes,
  TIMEOUT_MS,
} from "./refresh.js";
import { restoreScroll } from "./scroll.js";

const view = () => document.body.dataset.view;

/** The page that the browser loads has no content, since only a script can send the secret. */
const isLocked = () => document.body.hasAttribute("data-locked");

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

/**
 * Notes where a link is that opens a task, a plan or the form, so that closing that comes back to it.
 * @param {HTMLAnchorElement} link
 */
function rememberPlace(link) {
  const opensDetail = /[?&](task|plan|new)=/.test(link.search);
  if (!opensDetail || isDetailOpen()) return;
  const place = { id: link.id, top: link.getBoundingClientRect().top, scrollY };
  sessionStorage.setItem(`place ${view()}`, JSON.stringify(place));
}

/** Goes back to the link that opened a task, or to the same height if that has gone. */
function restorePlace() {
  if (isDetailOpen()) return;
  const saved = take(`place ${view()}`);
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

/** @param {string} list The address of the list of what needs a person. */
async function goToNext(list) {
  try {
    const found = await openNext(list);
    if (!found) tell("news", isDetailOpen() ? "Nothing else needs you." : "Nothing needs you.", "done");
  } catch {
    tell("said", "The board did not say what needs you next.", "bad");
  }
}

/** @param {MouseEvent} event */
function onClick({ target }) {
  if (!(target instanceof Element)) return;
  if (["said", "news", "ignored"].includes(target.id)) show(target.id, "");
  if (target.id === "catch-up") catchUp();
  if (target.id === "next") goToNext(target.getAttribute("data-list-address") ?? "");
  const link = target.closest("a");
  if (link) rememberPlace(link);
}

/**
 * The keys that press a button of the bar.
 * @type {Record<string, string>}
 */
const BUTTON_KEYS = { n: "next", c: "catch-up" };

/** @param {KeyboardEvent} event */
const isPlainKey = ({ ctrlKey, metaKey, altKey, target }) =>
  !ctrlKey && !metaKey && !altKey && !(target instanceof HTMLSelectElement);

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
  } else if (Object.hasOwn(BUTTON_KEYS, key) && !field && isPlainKey(event)) {
    const button = byId(BUTTON_KEYS[key]);
    if (button?.checkVisibility()) button.click();
  } else if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    field?.form?.querySelector("button")?.click();
  }
}

/** Readies the content that has just been put in. */
function start() {
  showLocalTimes(document);
  restoreDrafts();
  offerCatchUp(compareVersions());
  noteNeeds();
  watchActions();
  restoreScroll();
  restorePlace();
  byId("new-title")?.focus();
  const said = take("said");
  if (said) {
    const notice = JSON.parse(said);
    report(notice);
    follow(notice);
  }
  keepFresh();
}

/** Returns the page at this address, or null if the board does not take the secret. */
async function fetchContent() {
  const response = await ask(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (response.status === UNAUTHORIZED) return null;
  const content = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!content.getElementById("main")) throw new Error("the answer is not the board");
  return content;
}

/** Puts the content in, or says why it cannot. */
async function unlock() {
  const content = await fetchContent().catch((error) => new Error("fetching the page", { cause: error }));
  if (!isLocked()) return; // Another try has got there first.
  if (content instanceof Document) {
    document.title = content.title;
    document.body.replaceWith(content.body);
    start();
    return;
  }
  byId("opening")?.remove();
  byId("locked")?.toggleAttribute("hidden", content !== null);
  show("offline", content instanceof Error ? "The board did not answer. Load the page again." : "");
}

const update = () => (isLocked() ? unlock() : refresh());

addEventListener("hashchange", () => {
  const isNewLink = takeSecretFromAddress();
  if (isNewLink) update();
});
addEventListener("storage", update); // Another tab has opened a new link.
document.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", () => {
  if (!document.hidden) update();
});

takeSecretFromAddress();
unlock();
