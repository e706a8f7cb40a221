// Keeps the families, and finds one by a key, a session or a run.
import { runtimeNamed } from "../runtimes/index.js";
import { newFamily } from "./family.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

/** How long a family that has nothing more to do is kept. */
const FORGET_MS = 3_600_000;

/**
 * @typedef {object} Registry
 * @property {Set<Family>} families Oldest first.
 * @property {Map<string, Family>} bySession The latest family of each session.
 * @property {Map<string, Family>} byChild The family of each child's session.
 * @property {Map<string, Family>} speaking The family of each session that has a turn in progress.
 * @property {(sessionId: string) => boolean} [abort] The host's function that ends a turn, once it is loaded.
 */

/**
 * The registry is in the kit's memory, because the host loads several copies of this module.
 * @param {Kit} kit
 * @returns {Registry}
 */
export function registryOf({ memory }) {
  if (!memory.has("runs")) {
    memory.set("runs", { families: new Set(), bySession: new Map(), byChild: new Map(), speaking: new Map() });
  }
  return memory.get("runs");
}

/**
 * Registers a new family as the latest of its session.
 * @param {Kit} kit
 * @param {string} taskId
 * @param {string} session
 */
export function addFamily(kit, taskId, session) {
  const registry = registryOf(kit);
  forgetOldFamilies(registry);
  const family = newFamily(taskId, session);
  registry.families.add(family);
  registry.bySession.set(session, family);
  return family;
}

/** @param {Registry} registry */
function forgetOldFamilies({ families, bySession, byChild }) {
  for (const family of families) {
    const inUse = family.held || family.active.size > 0;
    if (inUse || Date.now() - family.changedAt < FORGET_MS) continue;
    families.delete(family);
    deleteValue(bySession, family);
    deleteValue(byChild, family);
  }
}

/**
 * @param {Map<string, Family>} index
 * @param {Family} unwanted
 */
function deleteValue(index, unwanted) {
  for (const [key, family] of index) {
    if (family === unwanted) index.delete(key);
  }
}

/**
 * Returns every family, oldest first.
 * @param {Kit} kit
 */
export const allFamilies = (kit) => [...registryOf(kit).families];

/**
 * Returns the newest family that passes a test.
 * @param {Kit} kit
 * @param {(family: Family) => boolean} test
 */
export const findFamily = (kit, test) => allFamilies(kit).findLast(test);

/**
 * Returns the family whose turn is in progress in a session.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
export const activeFamily = (kit, sessionKey = "") => registryOf(kit).speaking.get(sessionKey);

/**
 * Returns the turn of a family that is in progress in a session.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
export function activeTurn(kit, sessionKey) {
  const turns = activeFamily(kit, sessionKey)?.active.values() ?? [];
  return [...turns].findLast((turn) => turn.sessionKey === sessionKey);
}

/**
 * Returns the adapter of the runtime on which that turn runs.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
export const runtimeIn = (kit, sessionKey) => runtimeNamed(activeTurn(kit, sessionKey)?.meter?.runtime);

/**
 * Returns the meter of a run that is in progress.
 * @param {Kit} kit
 * @param {string} runId
 */
export function meterOf(kit, runId) {
  const family = findFamily(kit, ({ active }) => active.has(runId));
  return family?.active.get(runId)?.meter;
}

/**
 * Returns what the binary last asked for in a task's own session.
 * @param {Kit} kit
 * @param {string | undefined} sessionKey
 */
export function lastRequestIn(kit, sessionKey) {
  const family = findFamily(kit, ({ session, turn }) => session === sessionKey && turn !== undefined);
  return family?.turn;
}
