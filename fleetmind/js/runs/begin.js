// Starts the runs that the binary asks for, and waits for their ends.
import { AsyncResource } from "node:async_hooks";
import { configOf, pause } from "../host.js";
import { markChanged, stateOf } from "./family.js";
import { addFamily, findFamily } from "./registry.js";
import { endTurn } from "./turns.js";

/** @import { Kit } from "../host.js" */
/** @import { Ending, Family, Request, Start } from "./family.js" */

const WAIT_MS = 30_000;
const RETRY_MS = 100;

/**
 * Starts a run and returns its state. A second request with the same key joins the first.
 * @param {Kit} kit
 * @param {Request} request
 * @param {Start} start
 */
export function begin(kit, request, start) {
  const { key, taskId, session, message, left = {} } = request;
  const latest = findFamily(kit, (family) => family.taskId === taskId && family.session === session);
  if (latest?.key === key) return stateOf(latest);

  const family = latest && !latest.stopped ? latest : addFamily(kit, taskId, session);
  family.key = key;
  family.held = true;
  family.unread = "";
  family.heard = "";
  family.limit = {
    tokens: family.usage.tokens + (left.tokens ?? Infinity),
    cost: family.usage.cost + (left.cost ?? Infinity),
  };

  if (!message) {
    // The binary only takes hold of what is running in the session, so there is no run of ours to wait for.
    family.ending = { status: "ok" };
    return stateOf(family);
  }

  family.turn = request;
  family.start = AsyncResource.bind(start);
  forgetLastRun(family);
  void runToEnd(kit, family, request, start);
  return stateOf(family);
}

/** @param {Family} family */
function forgetLastRun(family) {
  family.startedAt = undefined;
  family.failure = undefined;
  family.failureWords = undefined;
  family.retry = undefined;
  family.reminders = 0;
  family.replies = 0;
  family.reply = "";
  family.lastWords = "";
  family.cutOff = false;
}

/**
 * Starts a run of our own, and notes how it ends.
 * @param {Kit} kit
 * @param {Family} family
 * @param {Request} request
 * @param {Start} start
 */
export async function runToEnd(kit, family, request, start) {
  const runId = request.key;
  family.runId = runId;
  family.ending = undefined;

  const config = configOf(kit.api);
  /** @type {Ending} */
  let ending;
  try {
    const refusal = await start(request);
    ending = refusal ?? (await waitForEnding(kit, family, runId));
  } catch (error) {
    ending = { status: "error", error: String(error) };
  }

  // A reload fails the turns that are just starting, in many words and with no class.
  if (ending.status === "error" && configOf(kit.api) !== config) ending = { ...ending, reloaded: true };

  endTurn(kit, family, runId);
  const isLatestRun = family.runId === runId;
  if (isLatestRun) family.ending = ending;
  markChanged(family);
}

/**
 * @param {Kit} kit
 * @param {Family} family
 * @param {string} runId
 * @returns {Promise<Ending>}
 */
async function waitForEnding(kit, family, runId) {
  for (;;) {
    try {
      const report = await kit.api.runtime.subagent.waitForRun({ runId, timeoutMs: WAIT_MS });
      const ending = endingIn(report);
      if (ending) return ending;
    } catch (error) {
      // A gateway that is shutting down refuses to be asked, and lets the run finish.
      if (!family.active.has(runId)) throw error;
    }
    await pause(RETRY_MS);
  }
}

/**
 * Reads the host's answer to a wait. There is no ending if the wait timed out, or if another model may yet be tried.
 * @param {any} report
 * @returns {Ending | undefined}
 */
function endingIn({ status, error, endedAt, pendingError, terminalReply }) {
  // The host takes a reply of NO_REPLY for a failure.
  if (terminalReply?.disposition === "silent") return { status: "ok" };
  const hasEnded = status === "ok" || (endedAt && !pendingError);
  return hasEnded ? { status, error } : undefined;
}
