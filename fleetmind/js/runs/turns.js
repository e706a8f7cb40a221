// Follows the host's turns and children as they begin and end, and says which family each belongs to.
import { parentOf } from "../host.js";
import { isResult, isResultOf, parseSession } from "../keys.js";
import { markChanged } from "./family.js";
import { startMeter } from "./meter.js";
import { activeFamily, addFamily, findFamily, meterOf, registryOf } from "./registry.js";
import { admit, stopAsUnfit, stopFamily, whenAnswered } from "./stop.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */
/** @import { TurnDetails } from "./meter.js" */

/** @typedef {{runId?: string, childSessionKey?: string, requesterSessionKey?: string}} Child */

/**
 * Says whether a turn may start, for the hook before it. Only that hook knows the turn's model,
 * and on some runtimes nothing else tells of its start.
 * @param {Kit} kit
 * @param {{runId?: string, sessionKey?: string, sessionId?: string} & TurnDetails} turn
 * @param {(family: Family) => string | undefined} [whyUnfit]
 */
export function mayRun(kit, { runId = "", sessionKey = "", sessionId, ...details }, whyUnfit) {
  const family = familyOfNewTurn(kit, runId, sessionKey);
  if (!family) return true;

  const cause = whyUnfit?.(family);
  if (cause) stopAsUnfit(kit, family, cause);

  return whenAnswered(admit(kit, family), (admitted) => {
    if (admitted && sessionId) beginTurn(kit, family, { runId, sessionKey, sessionId }, details);
    return admitted;
  });
}

/**
 * Follows the host's report of a turn.
 * @param {Kit} kit
 * @param {any} event
 */
export function onAgentEvent(kit, { stream, runId, sessionKey, sessionId, data }) {
  if (stream === "usage") meterOf(kit, runId)?.usage?.(data);
  if (stream === "run_status" && data.phase === "retrying") noteRetry(kit, runId, data.delayMs);
  if (stream !== "lifecycle" || !sessionKey) return;

  const starts = data.phase === "start";
  const family = starts
    ? familyOfNewTurn(kit, runId, sessionKey)
    : findFamily(kit, ({ active, children }) => active.has(runId) || children.has(runId));
  if (!family) return;

  if (starts) {
    beginTurn(kit, family, { runId, sessionKey, sessionId });
    endUnlessAdmitted(kit, family);
  }
  if (data.phase === "end" || data.phase === "error") endTurn(kit, family, runId);
  if (runId === family.runId) {
    family.failure = data.errorObservation?.failoverReason ?? family.failure;
    family.failureWords = data.errorObservation?.providerErrorMessagePreview ?? family.failureWords;
  }
  markChanged(family);
}

/**
 * Notes that the host sleeps inside a turn before it calls the model again, for as long as the provider has asked.
 * @param {Kit} kit
 * @param {string} runId
 * @param {number} delayMs
 */
function noteRetry(kit, runId, delayMs) {
  const family = familyOfRun(kit, runId);
  if (!family || !Number.isFinite(delayMs)) return;
  const now = Date.now();
  family.retry = { since: family.retry?.since ?? now, until: Math.ceil(now + delayMs) };
  // The wait does not count against the run's time limit.
  if (runId === family.runId && family.startedAt) family.startedAt += Math.ceil(delayMs);
  markChanged(family);
}

/**
 * An event cannot wait. If the binary has to be asked, its refusal stops the family when it comes.
 * @param {Kit} kit
 * @param {Family} family
 */
function endUnlessAdmitted(kit, family) {
  const answer = admit(kit, family);
  if (answer !== false) return;
  stopFamily(kit, family);
  kit.api.logger.info(
    `fleetmind-delegation: ended a turn of task ${family.taskId} as it began, since its work is stopped`,
  );
}

/**
 * Returns the family that a starting turn belongs to. Someone else's turn in a task's session may get a new one.
 * @param {Kit} kit
 * @param {string} runId
 * @param {string} sessionKey
 * @returns {Family | undefined}
 */
function familyOfNewTurn(kit, runId, sessionKey) {
  const known = familyOfRun(kit, runId) ?? registryOf(kit).byChild.get(sessionKey);
  if (known) return known;

  const { taskId, child } = parseSession(sessionKey);
  if (child && registryOf(kit).families.size > 0) return adoptChild(kit, sessionKey);

  const bringsResult = isResult(runId);
  if (bringsResult) {
    const parent = familyAwaiting(kit, runId, sessionKey);
    if (parent) return parent;
  }
  if (!taskId) return undefined;

  // A stop that has left the session open does not hold for someone else's turn.
  const latest = registryOf(kit).bySession.get(sessionKey);
  const startsAfresh = latest?.stopped && !latest.closed && !bringsResult;
  if (latest && !startsAfresh) return latest;

  const family = addFamily(kit, taskId, sessionKey);
  // The result of a child that we never saw is left over from before a restart.
  family.stopped = bringsResult;
  return family;
}

/**
 * @param {Kit} kit
 * @param {string} runId
 */
function familyOfRun(kit, runId) {
  if (!runId) return undefined;
  return findFamily(kit, (family) => family.runId === runId || family.active.has(runId));
}

/**
 * Puts a child in its parent's family, if the parent has one. A child can start before the host has told us of it.
 * @param {Kit} kit
 * @param {string} sessionKey
 */
function adoptChild(kit, sessionKey) {
  const { byChild } = registryOf(kit);
  const parent = parentOf(kit.api, sessionKey) ?? "";
  const family = activeFamily(kit, parent) ?? byChild.get(parent);
  if (family) byChild.set(sessionKey, family);
  return family;
}

/**
 * Returns the family whose child's result a run brings back.
 * @param {Kit} kit
 * @param {string} runId
 * @param {string} sessionKey
 */
function familyAwaiting(kit, runId, sessionKey) {
  return findFamily(kit, ({ session, children }) => {
    if (session !== sessionKey) return false;
    return [...children.keys()].some((childRunId) => isResultOf(runId, childRunId));
  });
}

/**
 * Notes a turn's start, which both the hook and an event may tell of.
 * With details it is counted afresh, since a fallback model may have another runtime.
 * @param {Kit} kit
 * @param {Family} family
 * @param {{runId: string, sessionKey: string, sessionId: string}} turn
 * @param {TurnDetails} [details]
 */
function beginTurn(kit, family, { runId, sessionKey, sessionId }, details) {
  let meter = family.active.get(runId)?.meter;
  if (details || !meter) {
    void meter?.end?.();
    meter = startMeter(kit, family, sessionKey, details);
  }
  family.active.set(runId, { sessionKey, sessionId, meter });
  registryOf(kit).speaking.set(sessionKey, family);

  family.turnAt = Date.now();
  if (runId === family.runId) family.startedAt ??= Date.now();
  for (const childRunId of family.children.keys()) {
    if (isResultOf(runId, childRunId)) family.children.set(childRunId, "reported");
  }
  markChanged(family);
}

/**
 * Notes a turn's end, which may be told more than once.
 * @param {Kit} kit
 * @param {Family} family
 * @param {string} runId
 */
export function endTurn(kit, family, runId) {
  const { sessionKey = "", meter } = family.active.get(runId) ?? {};
  const counting = meter?.end?.();
  if (counting) {
    family.closing++;
    void counting.finally(() => {
      family.closing--;
      markChanged(family);
    });
  }
  family.active.delete(runId);
  family.turnAt = Date.now();

  const sessionGoesOn = [...family.active.values()].some((turn) => turn.sessionKey === sessionKey);
  if (activeFamily(kit, sessionKey) === family && !sessionGoesOn) registryOf(kit).speaking.delete(sessionKey);
  if (family.active.size === 0) family.admitted = undefined;

  if (family.children.get(runId) === "working") {
    family.children.set(runId, "ended");
    family.childAt = Date.now();
  }
}

/**
 * @param {Kit} kit
 * @param {Child} child
 */
export function onChildSpawned(kit, { runId = "", childSessionKey = "", requesterSessionKey }) {
  const { byChild } = registryOf(kit);
  const family = byChild.get(childSessionKey) ?? activeFamily(kit, requesterSessionKey);
  if (!family) return;
  byChild.set(childSessionKey, family);
  noteChild(family, runId);
  markChanged(family);
}

/**
 * @param {Kit} kit
 * @param {Child} child
 */
export function onChildEnded(kit, { runId = "", childSessionKey = "" }) {
  const family = registryOf(kit).byChild.get(childSessionKey);
  if (!family) return;
  noteChild(family, runId);
  endTurn(kit, family, runId);
  markChanged(family);
}

/**
 * The host may tell of a child's end before its start, so a child that is known keeps its state.
 * @param {Family} family
 * @param {string} runId
 */
function noteChild(family, runId) {
  if (runId && !family.children.has(runId)) family.children.set(runId, "working");
  family.childAt = Date.now();
}
