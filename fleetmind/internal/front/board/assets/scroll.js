// Scrolls a page that has just been opened. The browser cannot, since the content arrives after the page has loaded.

const key = () => `scroll ${location.search}`;

/** Goes back to where the reader was before a reload or Back, or else to the part that the address names. */
export function restoreScroll() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const saved = sessionStorage.getItem(key());
  if (navigation?.type !== "navigate" && saved !== null) scrollTo(0, Number(saved));
  else document.getElementById(location.hash.slice(1))?.scrollIntoView();
  addEventListener("pagehide", () => sessionStorage.setItem(key(), String(scrollY)));
}
