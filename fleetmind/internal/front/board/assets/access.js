// The secret, which every request to the board carries in a header.
// It is kept in localStorage, which all the board's tabs share and no other port can read.

export const UNAUTHORIZED = 401;

/**
 * The secret of a link that has been opened, until the board has said whether it is right.
 * @type {string | null}
 */
let offered = null;

/** @param {string | null} secret */
const headersWith = (secret) => ({ Authorization: `Bearer ${encodeURIComponent(secret ?? "")}` });

/**
 * Moves the secret out of the address, which is then safe to share.
 * @returns {boolean} Whether the address had one.
 */
export function takeSecretFromAddress() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (secret === null) return false;
  offered = secret;
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/**
 * Keeps a link's secret only if the board takes it, so that an old link cannot lock the other tabs out.
 * @param {string} secret
 * @param {AbortSignal | null | undefined} signal
 */
async function keepIfRight(secret, signal) {
  const response = await fetch("/access", { headers: headersWith(secret), signal });
  if (response.ok) localStorage.setItem("secret", secret);
  if (offered === secret) offered = null;
}

/**
 * Sends a request to the board, with the secret.
 * @param {string} address
 * @param {RequestInit} options
 */
export async function ask(address, options = {}) {
  if (offered !== null) await keepIfRight(offered, options.signal);
  return fetch(address, { ...options, headers: headersWith(localStorage.getItem("secret")) });
}
