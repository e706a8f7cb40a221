// Brings the page up to date.
import { ask, UNAUTHORIZED } from "./access.js";
import { guardingButtons } from "./clicks.js";
import { restoreDrafts } from "./drafts.js";
import { loadOpenFiles } from "./files.js";
import { morph } from "./morph.js";
import { announceNeeds, followOutcomes, show, tell } from "./notices.js";
import { clearOutcome, reopenCards } from "./queue.js";
import { forgetAll, forgetAllButDrafts, forgetDeparted, forgetVersion, noteVersions, unseenVersion } from "./seen.js";
import { holdLists, keepingPlace } from "./steady.js";

export const TIMEOUT_MS = 40_000;
const localTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const localClock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

/** @param {Document} page */
export function showLocalTimes(page) {
  for (const time of page.querySelectorAll("time")) {
    const at = Date.parse(time.dateTime);
    if (!Number.isNaN(at)) time.textContent = (time.hasAttribute("data-clock") ? localClock : localTime).format(at);
  }
}

/** Reports whether a task, a plan or the form for a new task is open over the lists. */
export const isDetailOpen = () => document.getElementById("close") !== null;

/**
 * A decision that the board has answered.
 * @typedef {object} Answered
 * @property {string[]} versions The version that it named, and any other that it has put out of date.
 * @property {string} renewed The id of a card or a list that takes its changes, although it is in use.
 */

/** What the reader has done since the page last changed. A refresh that is overtaken leaves it to the next. */
const owed = { catchUp: false, answered: /** @type {Answered[]} */ ([]) };

const CHANGED = "This has changed since you opened it. Look at it again, and press Catch up to decide on it as it is.";
let warnedOf = "";

/** Notes which versions the reader has seen, and reports whether an open task or plan has changed under a decision. */
export function compareVersions() {
  noteVersions();
  const unseen = isDetailOpen() ? unseenVersion() : "";
  if (unseen !== "" && unseen !== warnedOf) tell("said", CHANGED, "warning");
  warnedOf = unseen;
  return unseen !== "";
}

/** Drops all that the page has held on to for the reader. */
function letGo() {
  document.querySelectorAll("[data-asks]").forEach(clearOutcome);
  show("said", "");
  if (isDetailOpen()) forgetAll();
  else forgetAllButDrafts();
}

/** @param {boolean} isBehind */
export const offerCatchUp = (isBehind) => document.getElementById("catch-up")?.toggleAttribute("hidden", !isBehind);

/** @param {Document} fresh */
function apply(fresh) {
  const { catchUp: takesAll, answered } = owed;
  owed.catchUp = false;
  owed.answered = [];
  showLocalTimes(fresh);
  announceNeeds(fresh);
  const renewed = answered.map((decision) => decision.renewed);
  const isHeld = !takesAll && holdLists(fresh, renewed);
  if (document.title !== fresh.title) document.title = fresh.title;
  const change = () => {
    if (takesAll) letGo();
    reopenCards(fresh);
    morph(document.body, fresh.body);
    restoreDrafts();
  };
  guardingButtons(() => keepingPlace(change, { mayLeaveGap: !takesAll }));
  answered.flatMap((decision) => decision.versions).forEach(forgetVersion);
  if (!isDetailOpen()) forgetDeparted();
  const hasChanged = compareVersions();
  offerCatchUp(isHeld || hasChanged);
  loadOpenFiles();
}

const RESTARTED =
  "The board has been restarted. To go on, open the new link that `openclaw fleetmind board` printed. " +
  "What you have typed stays in this tab.";

const NO_ANSWER =
  "The board has stopped answering, so its buttons do nothing. " +
  "If you have restarted it, open the new link that it printed.";

/** The number of the last refresh to have begun. Only that one may change the page. */
let latest = 0;

/** Shows all that has been held back, and takes it as seen. */
export function catchUp() {
  owed.catchUp = true;
  return refresh();
}

/**
 * Shows how things stand after a decision.
 * @param {Answered} decision
 */
export function refreshAfter(decision) {
  owed.answered.push(decision);
  return refresh();
}

export async function refresh() {
  latest += 1;
  const number = latest;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const [response] = await Promise.all([ask(location.href, { signal }), followOutcomes(signal)]);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    if (number !== latest) return;
    const isLockedOut = response.status === UNAUTHORIZED;
    show("restarted", isLockedOut ? RESTARTED : "");
    if (isLockedOut) {
      show("offline", "");
      return;
    }
    if (!fresh.getElementById("main")) throw new Error("the answer is not the board");
    const showsTasks = !document.getElementById("problem");
    if (response.status >= 500 && showsTasks) {
      const problem = fresh.getElementById("problem")?.firstChild?.textContent;
      show("offline", `This is how things last stood. The ledger cannot be read: ${problem}`);
      return;
    }
    apply(fresh);
    show("offline", "");
  } catch {
    show("offline", NO_ANSWER);
  }
}
