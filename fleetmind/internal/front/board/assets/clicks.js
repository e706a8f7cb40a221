// Lets one gesture decide one thing. A button takes no second half of a double click, and no click just after it has changed.
import { tell } from "./notices.js";

const GESTURE_MS = 600;
const SAME_SPOT_PX = 8;
const BUTTONS = ".act button";

/**
 * What a button would do, and where it is.
 * @param {HTMLButtonElement} button
 */
function describe(button) {
  const { x, y } = button.getBoundingClientRect();
  const subject = [...(button.form?.querySelectorAll("[type=hidden]:not(#new-id)") ?? [])].map((field) =>
    field.getAttribute("value"),
  );
  return [button.value, ...subject, Math.round(x / SAME_SPOT_PX), Math.round(y / SAME_SPOT_PX)].join();
}

const buttons = () =>
  [.../** @type {NodeListOf<HTMLButtonElement>} */ (document.querySelectorAll(BUTTONS))].filter((b) =>
    b.checkVisibility(),
  );

/**
 * Changes the page. Each button that this adds, alters or moves fades in, and takes no click until it has.
 * @param {() => void} change
 */
export function guardingButtons(change) {
  const before = new Map(buttons().map((button) => [button, describe(button)]));
  change();
  for (const button of buttons()) {
    if (before.get(button) !== describe(button)) button.animate({ opacity: [0.3, 1] }, GESTURE_MS);
  }
}

/**
 * Notes a click, and reports whether it repeats the last. That may have been on the page before this one.
 * @param {MouseEvent} event
 */
function repeats({ clientX: x, clientY: y, timeStamp, detail }) {
  const at = performance.timeOrigin + timeStamp;
  const last = JSON.parse(sessionStorage.getItem("click") ?? "null");
  sessionStorage.setItem("click", JSON.stringify({ x, y, at }));
  return (
    detail > 1 || (last !== null && at - last.at < GESTURE_MS && Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PX)
  );
}

document.addEventListener("click", (event) => {
  const control = event.target instanceof Element ? event.target.closest(`${BUTTONS}, .act summary`) : null;
  if (repeats(event)) {
    if (control) event.preventDefault();
  } else if (control?.getAnimations().length) {
    event.preventDefault();
    tell("said", "That button had just changed, so nothing was done. Look, and press it again.", "warning");
  }
});

// Enter and the space bar click too, always on one spot. Any other key starts a new gesture.
document.addEventListener("keydown", ({ key }) => {
  if (key !== "Enter" && key !== " ") sessionStorage.removeItem("click");
});
