// Keeps the page fresh. Only <main> is replaced, so a filter being typed is left alone.
const EVERY_MS = 5_000;

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(30_000) });
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const shown = document.querySelector("main");
  if (!fresh || !shown) throw new Error("the answer is not the board");
  if (!fresh.isEqualNode(shown)) shown.replaceWith(fresh);
}

/** @param {boolean} offline */
const tell = (offline) => document.querySelector("#offline")?.toggleAttribute("hidden", !offline);

async function keepFresh() {
  // Each look reads the ledger, which on DynamoDB costs money.
  if (!document.hidden) await refresh().then(() => tell(false), () => tell(true));
  setTimeout(keepFresh, EVERY_MS);
}

setTimeout(keepFresh, EVERY_MS);
