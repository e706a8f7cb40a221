// Brings the page up to date.
import { ask, UNAUTHORIZED } from "./access.js";
import { guardingButtons } from "./clicks.js";
import { restoreDrafts, noteSubjects } from "./drafts.js";
import { loadOpenFiles } from "./files.js";
import { morph } from "./morph.js";
import { announceNeeds, followOutcomes, show } from "./notices.js";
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

/**
 * @typedef {object} Options
 * @property {boolean} [catchUp] Even a list that is in use takes its changes.
 * @property {string} [renewed] The id of a card that takes its changes, although its list is in use.
 */

/**
 * @param {Document} fresh
 * @param {Options} options
 */
function apply(fresh, { catchUp = false, renewed = "" }) {
  showLocalTimes(fresh);
  announceNeeds(fresh);
  const behind = !catchUp && holdLists(fresh, renewed);
  document.getElementById("behind")?.toggleAttribute("hidden", !behind);
  if (document.title !== fresh.title) document.title = fresh.title;
  guardingButtons(() =>
    keepingPlace(() => {
      morph(document.body, fresh.body);
      restoreDrafts();
    }),
  );
  noteSubjects();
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

/**
 * The options that no refresh has applied yet. Those of one that is overtaken pass to the later one.
 * @type {Options}
 */
let owed = {};

/** @param {Options} options */
export async function refresh(options = {}) {
  latest += 1;
  const number = latest;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  owed = { ...owed, ...options };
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
    apply(fresh, owed);
    owed = {};
    show("offline", "");
  } catch {
    show("offline", NO_ANSWER);
  }
}
