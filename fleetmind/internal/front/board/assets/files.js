// The files of a diff.
import { ask } from "./access.js";

/** @param {Element} box */
async function load(box) {
  const source = box.getAttribute("data-source") ?? "";
  box.removeAttribute("data-source");
  box.textContent = "Reading…";
  try {
    const response = await ask(source);
    const text = await response.text();
    if (!response.ok) throw new Error(text);
    box.replaceChildren(...new DOMParser().parseFromString(text, "text/html").body.childNodes);
  } catch (error) {
    box.textContent = `It cannot be shown: ${error instanceof Error ? error.message : error}`;
    box.setAttribute("data-source", source); // The next refresh tries again.
  }
}

/** Fetches the lines of each folded file that has been opened. */
export const loadOpenFiles = () =>
  Promise.all([...document.querySelectorAll("details[open] > [data-source]")].map(load));

document.addEventListener("toggle", loadOpenFiles, { capture: true });

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  // A link to a file opens it.
  const linked = document.getElementById(target.closest("a")?.hash.slice(1) ?? "");
  if (linked instanceof HTMLDetailsElement) linked.open = true;
  // A file that is folded from its middle would leave the reader far below it.
  const file = target.closest(".file[open] > summary")?.parentElement;
  if (file) requestAnimationFrame(() => file.scrollIntoView({ block: "nearest" }));
});

/** Makes a file's header stick just below the actions, whatever their height. */
export function watchActions() {
  const actions = document.getElementById("actions");
  if (!actions) return;
  const noteHeight = () => document.documentElement.style.setProperty("--actions", `${actions.offsetHeight}px`);
  new ResizeObserver(noteHeight).observe(actions);
}
