// The calls that the binary makes about the runs that it has begun.
import { isPMRun } from "../keys.js";
import { readingOf, stateOf } from "./family.js";
import { activeFamily, allFamilies, findFamily } from "./registry.js";
import { stopFamily } from "./stop.js";

/** @import { Kit } from "../host.js" */
/** @import { Family } from "./family.js" */

/** @type {Record<string, (params: any, kit: Kit) => unknown>} */
export const calls = {
  /** Hands over what people have written, and answers once the run differs from a version, or after a while. */
  async watch({ key, version, waitMs, unread }, kit) {
    const family = familyByKey(kit, key);
    family.unread = unread;
    if (family.version === version) await nextChange(family, waitMs);
    return stateOf(family);
  },

  /** Stops a run. With `close`, nobody else's turn may start in its session either. */
  stop({ key, close }, kit) {
    const family = familyByKey(kit, key);
    if (close) family.closed = true;
    stopFamily(kit, family);
    return stateOf(family);
  },

  /** Notes that the binary has stopped following a run. */
  release({ key }, kit) {
    const family = familyByKey(kit, key);
    family.held = false;
    family.unread = "";
    family.heard = "";
  },

  /** Lists the runs that have not been released, so that a new process can take them over. */
  held(_params, kit) {
    const held = allFamilies(kit).filter((family) => family.held);
    return held.map(({ key, taskId }) => ({ key, taskId }));
  },

  /** Returns the running total of a task whose turn is in progress in a session. */
  spent({ taskId, session }, kit) {
    const family = activeFamily(kit, session);
    if (!family || family.taskId !== taskId || isPMRun(family.key)) return {};
    return readingOf(family);
  },

  /** Returns the time of a task's last tool call, or 0. */
  lastToolCall({ taskId }, kit) {
    const latest = findFamily(kit, (family) => family.taskId === taskId);
    return latest?.trail.at(-1)?.at ?? 0;
  },
};

/**
 * @param {Kit} kit
 * @param {string} key
 */
function familyByKey(kit, key) {
  const found = findFamily(kit, (family) => family.key === key);
  if (!found) throw new Error(`the gateway has no run ${key}`);
  return found;
}

/**
 * Waits until a family changes, or the time is up.
 * @param {Family} family
 * @param {number} ms
 * @returns {Promise<void>}
 */
function nextChange(family, ms) {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, ms).unref();
    family.watchers.add(wake);

    function wake() {
      clearTimeout(timer);
      family.watchers.delete(wake);
      resolve();
    }
  });
}
