// Lets one gesture decide one thing.
// A button takes no second half of a double click, and no click just after it has changed.
import { show, tellIgnored } from "./notices.js";

const GESTURE_MS = 600;
const SAME_SPOT_PX = 8;
const BUTTONS = ".act button";

/**
 * What a button would do, and where it is.
 * @param {HTMLButtonElement} button
 */
function describe(button) {
  const { x, y } = button.getBoundingClientRect();
  const hiddenFields = button.form?.querySelectorAll("[type=hidden]:not(#new-id)") ?? [];
  const subject = [...hiddenFields].map((field) => field.getAttribute("value"));
  return [button.value, ...subject, Math.round(x / SAME_SPOT_PX), Math.round(y / SAME_SPOT_PX)].join();
}

function visibleButtons() {
  const buttons = /** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(BUTTONS));
  return [...buttons].filter((button) => button.checkVisibility());
}

/**
 * Changes the page. Each button that this adds, alters or moves fades in, and takes no click until it has.
 * @param {() => void} change
 */
export function guardingButtons(change) {
  const before = new Map(visibleButtons().map((button) => [button, describe(button)]));
  change();
  for (const button of visibleButtons()) {
    if (before.get(button) !== describe(button)) button.animate({ opacity: [0.3, 1] }, GESTURE_MS);
  }
}

/** @typedef {{ x: number, y: number, at: number }} Click */

/**
 * Notes a click, and reports whether it repeats the last. That may have been on the page before this one.
 * @param {MouseEvent} event
 */
function noteClick({ clientX, clientY, timeStamp, detail: clickCount }) {
  /** @type {Click} */
  const click = { x: clientX, y: clientY, at: performance.timeOrigin + timeStamp };
  /** @type {Click | null} */
  const last = JSON.parse(sessionStorage.getItem("click") ?? "null");
  sessionStorage.setItem("click", JSON.stringify(click));
  if (clickCount > 1) return true;
  if (last === null) return false;
  const soonAfter = click.at - last.at < GESTURE_MS;
  const onSameSpot = Math.hypot(click.x - last.x, click.y - last.y) < SAME_SPOT_PX;
  return soonAfter && onSameSpot;
}

document.addEventListener("click", (event) => {
  const isRepeat = noteClick(event);
  const control = event.target instanceof Element ? event.target.closest(`${BUTTONS}, .act summary`) : null;
  if (!control) return;
  const isFadingIn = control.getAnimations().length > 0;
  if (isRepeat) {
    event.preventDefault();
    tellIgnored("That counted as a double click, so it did nothing. If you meant it, press again.");
  } else if (isFadingIn) {
    event.preventDefault();
    tellIgnored("That button had just changed, so nothing was done. Look, and press it again.");
  } else {
    show("ignored", "");
  }
});

// Enter and the space bar click too, always on one spot. Any other key starts a new gesture.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== " ") {
    sessionStorage.removeItem("click");
  } else if (event.repeat && event.target instanceof Element && event.target.matches(BUTTONS)) {
    event.preventDefault();
    tellIgnored("A key that is held down decides only once. Let go, and press it again.");
  }
});
