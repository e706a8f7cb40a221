// The secret by which this browser may act.
import { show } from "./notices.js";

const RESTARTED = "The board has been restarted. To act, open the new link that `openclaw fleetmind board` printed.";

export const authorization = () => ({ Authorization: `Bearer ${localStorage.getItem("secret")}` });

/** Moves the secret out of the address, which is then safe to share. */
export function readSecret() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (secret) {
    localStorage.setItem("secret", secret);
    history.replaceState(null, "", location.pathname + location.search);
  }
  document.documentElement.classList.toggle("has-secret", localStorage.getItem("secret") !== null);
}

/** Takes the buttons away if the board has a new secret, as it does after each start. */
export async function checkAccess() {
  const secret = localStorage.getItem("secret");
  if (secret === null) return;
  const response = await fetch("/access", { headers: authorization() }).catch(() => null);
  const secretHasChanged = secret !== localStorage.getItem("secret");
  if (!response || secretHasChanged) return;
  document.documentElement.classList.toggle("has-secret", response.ok);
  show("restarted", response.ok ? "" : RESTARTED);
}
