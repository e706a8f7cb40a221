// Follows a command that the host has sent to the background.
// The host tells the model to wait for a wake, which may never come. Then we wake it ourselves.
import { pause } from "../host.js";
import { runToEnd } from "./begin.js";
import { markChanged } from "./family.js";
import { activeFamily } from "./registry.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

const POLL_MS = 200;
/** How long the host is given to wake a session whose command has ended. */
const WAKE_MS = 2_000;

/**
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 * @param {{status?: string, pid?: number, sessionId?: string}} result The details of an exec tool's result.
 */
export async function followBackgroundCommand(kit, sessionKey, { status, pid, sessionId }) {
  if (status !== "running" || !pid) return;
  const family = activeFamily(kit, sessionKey);
  if (!family || sessionKey !== family.session) return;

  const { key } = family;
  family.commands.add(pid);
  while (isAlive(pid) && !family.stopped) await pause(POLL_MS);

  const endedAt = Date.now();
  const wasIdle = family.active.size === 0;
  if (wasIdle) await pause(WAKE_MS);
  family.commands.delete(pid);

  const stillAsleep = wasIdle && family.turnAt < endedAt;
  const stillWanted = family.held && !family.stopped && family.key === key;
  if (stillAsleep && stillWanted) wake(kit, family, pid, sessionId);
  markChanged(family);
}

/**
 * @param {Kit} kit
 * @param {Family} family
 * @param {number} pid
 * @param {string | undefined} commandId The host's id for the command, which it calls a session.
 */
function wake(kit, family, pid, commandId) {
  if (!family.turn || !family.start) return;
  const message =
    `FleetMind task ${family.taskId}: your command in the background (session ${commandId}) has ended. ` +
    "Read its output with process, and carry on.";
  const request = { ...family.turn, key: `${family.key}:after:${pid}`, message };
  void runToEnd(kit, family, request, family.start);
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0); // Signal 0 only asks whether the process is there.
  } catch {
    return false;
  }
}
