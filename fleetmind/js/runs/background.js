// Follows a command that the host has sent to the background.
// The host tells the model to wait for a wake, which may never come. Then we wake it ourselves.
import { pause } from "../host.js";
import { runToEnd } from "./begin.js";
import { markChanged, stateOf } from "./family.js";
import { activeFamily } from "./registry.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

const POLL_MS = 200;
/** How long the host is given to wake a session whose command has ended. */
const WAKE_MS = 2_000;
/** How long a session may sleep while its commands run. A server never ends, so nothing else would wake it. */
const SLEEP_MS = 240_000;
/** How often it is woken for that, before the run ends as a quiet one. */
const MAX_REMINDERS = 3;
const MAX_COMMAND_LINE = 200;

/**
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 * @param {{status?: string, pid?: number, sessionId?: string}} result The details of an exec tool's result.
 * @param {string} [command]
 */
export async function followBackgroundCommand(kit, sessionKey, { status, pid, sessionId }, command = "") {
  if (status !== "running" || !pid) return;
  const family = activeFamily(kit, sessionKey);
  if (!family || sessionKey !== family.session) return;

  const { key } = family;
  family.commands.add(pid);
  const line = command.replaceAll(/\s+/g, " ").slice(0, MAX_COMMAND_LINE);
  family.commandLines = { ...family.commandLines, [pid]: `session ${sessionId}: ${line}` };
  while (isAlive(pid) && !family.stopped) {
    await pause(POLL_MS);
    if (hasOverslept(family)) remindOrGiveUp(kit, family);
    if (!family.commands.has(pid)) return;
  }

  const endedAt = Date.now();
  const wasIdle = family.active.size === 0;
  if (wasIdle) await pause(WAKE_MS);
  family.commands.delete(pid);

  const stillAsleep = wasIdle && family.turnAt < endedAt;
  const stillWanted = family.held && !family.stopped && family.key === key;
  if (stillAsleep && stillWanted) wake(kit, family, pid, sessionId);
  markChanged(family);
}

/** @param {Family} family */
function hasOverslept(family) {
  return family.held && Date.now() - family.turnAt >= SLEEP_MS && stateOf(family).waiting;
}

/**
 * Wakes a session with a list of its commands that are still running, or else stops waiting for them.
 * @param {Kit} kit
 * @param {Family} family
 */
function remindOrGiveUp(kit, family) {
  const reminders = family.reminders ?? 0;
  if (!family.turn || !family.start || reminders >= MAX_REMINDERS) {
    family.commands.clear();
    markChanged(family);
    return;
  }
  family.reminders = reminders + 1;
  const running = [...family.commands].map((pid) => `- ${family.commandLines?.[pid] ?? `process ${pid}`}`);
  const message = [
    `FleetMind task ${family.taskId}: you ended your turn without finishing the task, and these are still running:`,
    ...running,
    "A server never ends by itself, so do not wait for one. If you need a command's result, poll it with process. " +
      "Then finish the task, or block it.",
  ].join("\n");
  const request = { ...family.turn, key: `${family.key}:reminder:${family.reminders}`, message };
  void runToEnd(kit, family, request, family.start);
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
