// Follows the runs that the binary starts, and everything that they start in turn.
// This lives in the gateway because it must outlast the binary, and act before a model is called.
import { randomUUID } from "node:crypto";
import { isResult, isResultOf, parseSession } from "./keys.js";

/** A child's result comes back as a turn that the host starts, some seconds after the child has ended. */
const RESULT_MS = 20_000;
const FORGET_MS = 3_600_000;
const MAX_REPLY = 64_000;

/**
 * A family is one task's work in one session: our turns there, their descendants, and the turns that bring results back.
 * @typedef {object} Family
 * @property {string} meter Names its running total of usage.
 * @property {string} taskId
 * @property {string} session
 * @property {string} key The id of our latest run, or of the binary's hold on someone else's turn.
 * @property {boolean} held Whether the binary is following it.
 * @property {{status: string, error?: string}} [ending] How our run ended, once it has.
 * @property {number} [startedAt] When our run left the host's queue.
 * @property {string} [failure] The host's class of the last failed model call.
 * @property {Map<string, {sessionKey: string, sessionId: string}>} active Turns in progress, by run id.
 * @property {Map<string, "working" | "ended" | "reported">} children By run id.
 * @property {number} childAt When a child last began or ended.
 * @property {{tokens: number, cost: number, unreported: number}} usage
 * @property {number} replies How many model calls have succeeded in our run.
 * @property {number} limit The total at which it stops; 0 is none.
 * @property {string} reply The last words of our own run.
 * @property {string} lastWords The last words in its session.
 * @property {boolean} cutOff
 * @property {boolean} stopped No turn of it may start or go on.
 * @property {boolean} closed Nor may anyone else's in its session.
 * @property {Promise<boolean>} [admitted] The binary's word on a turn that someone else started.
 * @property {string} [instructions] The AGENTS.md of its project's branch.
 * @property {string} unread
 * @property {string} heard
 * @property {number} toolAt
 * @property {number} changedAt
 * @property {number} version
 * @property {Set<() => void>} watchers
 *
 * @typedef {{families: Set<Family>, bySession: Map<string, Family>, byChild: Map<string, Family>, speaking: Map<string, Family>,
 *   abort?: (sessionId: string) => boolean}} Known
 * @typedef {import("./loader.js").Kit} Kit
 * @typedef {() => Promise<Family["ending"] | void>} Start Starts a turn, or gives the ending of one that may not start.
 */

/** @param {Kit} kit @returns {Known} */
function known({ memory }) {
  if (!memory.has("runs")) memory.set("runs", { families: new Set(), bySession: new Map(), byChild: new Map(), speaking: new Map() });
  return memory.get("runs");
}

/** @param {Kit} kit @param {(family: Family) => unknown} test */
const find = (kit, test) => [...known(kit).families].findLast(test);

/** @param {Kit} kit @param {string} key */
function byKey(kit, key) {
  const family = find(kit, (f) => f.key === key);
  if (!family) throw new Error(`the gateway has no run ${key}`);
  return family;
}

/** @param {Family} family */
function changed(family) {
  family.version++;
  family.changedAt = Date.now();
  family.watchers.forEach((wake) => wake());
}

/** @param {Kit} kit @param {string} taskId @param {string} session @returns {Family} */
function found(kit, taskId, session) {
  const all = known(kit);
  for (const old of all.families) {
    if (old.held || old.active.size > 0 || Date.now() - old.changedAt < FORGET_MS) continue;
    all.families.delete(old);
    for (const index of [all.bySession, all.byChild]) index.forEach((family, key) => family === old && index.delete(key));
  }
  /** @type {Family} */
  const family = {
    meter: randomUUID(), taskId, session, key: "", held: false, ending: { status: "ok" }, active: new Map(), children: new Map(), childAt: 0,
    usage: { tokens: 0, cost: 0, unreported: 0 }, replies: 0, limit: 0, reply: "", lastWords: "", cutOff: false,
    stopped: false, closed: false, unread: "", heard: "", toolAt: 0, changedAt: Date.now(), version: 1, watchers: new Set(),
  };
  all.families.add(family);
  all.bySession.set(session, family);
  return family;
}

/** The family whose turn is in progress in a session. @param {Kit} kit @param {string | undefined} sessionKey */
export const speaking = (kit, sessionKey = "") => known(kit).speaking.get(sessionKey);

/** @param {Kit} kit @param {string | undefined} session A task's own. */
export const instructionsIn = (kit, session) => find(kit, (f) => f.session === session && f.instructions)?.instructions;

/** Says whose a starting turn is. @param {Kit} kit @param {string} runId @param {string} sessionKey @returns {Family | undefined} */
function familyOf(kit, runId, sessionKey) {
  const { families, bySession, byChild, speaking } = known(kit);
  const own = find(kit, (f) => runId && (f.key === runId || f.active.has(runId))) ?? byChild.get(sessionKey);
  if (own) return own;
  const { taskId, child } = parseSession(sessionKey);
  if (child && families.size > 0) {
    // A child can start before the host has told us of it.
    const parent = kit.api.runtime.agent.session.getSessionEntry({ sessionKey })?.spawnedBy ?? "";
    const family = speaking.get(parent) ?? byChild.get(parent);
    if (family) byChild.set(sessionKey, family);
    return family;
  }
  const result = isResult(runId);
  const awaiting = result && find(kit, (f) => f.session === sessionKey && [...f.children.keys()].some((childRunId) => isResultOf(runId, childRunId)));
  if (awaiting || !taskId) return awaiting || undefined;
  const latest = bySession.get(sessionKey);
  if (latest && (!latest.stopped || latest.closed || result)) return latest;
  // The result of a child that we never saw is left over from before a restart.
  return Object.assign(found(kit, taskId, sessionKey), { stopped: result });
}

/**
 * Says whether a turn may go on, at once if it can. A turn that we did not start is put to the binary.
 * @param {Kit} kit @param {Family} family @returns {boolean | Promise<boolean>}
 */
function admit(kit, family) {
  if (family.stopped || family.held) return !family.stopped;
  family.admitted ??= kit.askHook("before_agent_run", { taskId: family.taskId }, { agentId: parseSession(family.session).agentId }).then(
    (refusal) => (refusal && halt(kit, family), !refusal),
    () => true,
  );
  return family.admitted;
}

/** Is admit for a hook. @param {Kit} kit @param {{runId?: string, sessionKey?: string}} turn */
export function mayRun(kit, { runId = "", sessionKey = "" }) {
  const family = familyOf(kit, runId, sessionKey);
  return !family || admit(kit, family);
}

/** @param {Kit} kit @param {Family} family */
function halt(kit, family) {
  family.stopped = true;
  for (const { sessionId } of family.active.values()) known(kit).abort?.(sessionId);
  changed(family);
}

/** Readies the means to stop a turn, which must then work without a wait. @param {Kit} kit */
export async function prepare(kit) {
  known(kit).abort = (await import("openclaw/plugin-sdk/agent-harness")).abortAgentHarnessRun;
}

/** Follows the host's report of a turn. @param {Kit} kit @param {any} event */
export function onAgentEvent(kit, { stream, runId, sessionKey, sessionId, data }) {
  if (stream !== "lifecycle" || !sessionKey) return;
  const { speaking } = known(kit);
  const family = data.phase === "start" ? familyOf(kit, runId, sessionKey) : find(kit, (f) => f.active.has(runId) || f.children.has(runId));
  if (!family) return;
  if (data.phase === "start") {
    family.active.set(runId, { sessionKey, sessionId });
    speaking.set(sessionKey, family);
    if (runId === family.key) family.startedAt ??= Date.now();
    for (const child of family.children.keys()) if (isResultOf(runId, child)) family.children.set(child, "reported");
    if (!admit(kit, family)) {
      halt(kit, family);
      kit.api.logger.info(`fleetmind-delegation: ended a turn of task ${family.taskId} as it began, since its work is stopped`);
    }
  } else if (data.phase === "end" || data.phase === "error") {
    endTurn(kit, family, runId);
  }
  if (runId === family.key) family.failure = data.errorObservation?.failoverReason ?? family.failure;
  changed(family);
}

/** @param {Kit} kit @param {Family} family @param {string} runId */
function endTurn(kit, family, runId) {
  const sessionKey = family.active.get(runId)?.sessionKey ?? "";
  family.active.delete(runId);
  const overlapped = [...family.active.values()].some((turn) => turn.sessionKey === sessionKey);
  if (speaking(kit, sessionKey) === family && !overlapped) known(kit).speaking.delete(sessionKey);
  if (family.active.size === 0) family.admitted = undefined;
  if (family.children.get(runId) === "working") Object.assign(family, { childAt: Date.now() }).children.set(runId, "ended");
}

/** @param {Kit} kit @param {{runId?: string, childSessionKey?: string, requesterSessionKey?: string}} child @param {boolean} ended */
export function onChild(kit, { runId = "", childSessionKey = "", requesterSessionKey }, ended) {
  const { byChild } = known(kit);
  const family = byChild.get(childSessionKey) ?? (ended ? undefined : speaking(kit, requesterSessionKey));
  if (!family) return;
  byChild.set(childSessionKey, family);
  // The host may tell of a child's end before its start.
  if (runId && !family.children.has(runId)) family.children.set(runId, "working");
  if (ended) endTurn(kit, family, runId);
  family.childAt = Date.now();
  changed(family);
}

/** Counts a model call, and stops the family at its limit. @param {Kit} kit @param {any} message @param {string | undefined} sessionKey */
export function onMessage(kit, message, sessionKey) {
  const family = message.role === "assistant" && speaking(kit, sessionKey);
  if (!family) return;
  const answered = message.stopReason !== "error" && message.stopReason !== "aborted" && message.provider !== "openclaw";
  const tokens = message.usage?.totalTokens ?? 0;
  family.usage.tokens += tokens;
  family.usage.cost += message.usage?.cost?.total ?? 0;
  if (answered && tokens === 0) family.usage.unreported++;
  if (answered) family.replies++;
  if (answered && sessionKey === family.session) {
    const parts = Array.isArray(message.content) ? message.content : [{ text: message.content }];
    const text = parts.map((/** @type {any} */ part) => part.text ?? "").join("").trim();
    family.lastWords = text.slice(-MAX_REPLY) || family.lastWords;
    family.cutOff = message.stopReason === "length";
    if (family.active.has(family.key)) family.reply = text.slice(0, MAX_REPLY) || family.reply;
  }
  if (family.limit > 0 && family.usage.tokens >= family.limit) halt(kit, family);
  changed(family);
}

/**
 * Refuses the tools of a stopped family, and puts a person's words in place of its next call.
 * @param {Kit} kit @param {string | undefined} sessionKey
 */
export function beforeTool(kit, sessionKey) {
  const family = speaking(kit, sessionKey);
  if (!family) return undefined;
  const decide = (/** @type {boolean} */ admitted) => {
    family.toolAt = Date.now();
    if (!admitted) return { block: true, blockReason: "Work on this task has been stopped. End your turn." };
    const words = sessionKey === family.session && family.unread.slice(family.heard.length).trim();
    if (!words) return undefined;
    family.heard = family.unread;
    changed(family);
    return { block: true, blockReason: `This call was not made, because the person you work for has written to you. Heed it, and carry on:\n\n${words}` };
  };
  const admitted = admit(kit, family);
  return typeof admitted === "boolean" ? decide(admitted) : admitted.then(decide);
}

/** @param {Family} family */
function stateOf(family) {
  const { version, meter, usage, replies, ending, failure, reply, lastWords, cutOff, stopped, heard, startedAt } = family;
  const children = [...family.children.values()];
  const expected = children.includes("working") || (children.includes("ended") && Date.now() - family.childAt < RESULT_MS);
  return {
    version, reading: { meter, ...usage }, replies, ...ending, failure, reply, lastWords, cutOff, stopped, heard,
    runningMs: startedAt && !ending ? Date.now() - startedAt : 0,
    done: family.active.size === 0 && (stopped || (ending !== undefined && !expected)),
  };
}

/** Waits for our own run to end. @param {Kit} kit @param {Family} family @param {Start} start */
async function see(kit, family, start) {
  const runId = family.key;
  let ending;
  try {
    ending = await start();
    for (let seen; !ending; ) {
      seen = /** @type {any} */ (await kit.api.runtime.subagent.waitForRun({ runId, timeoutMs: 30_000 }).catch((error) => {
        // A gateway that is shutting down refuses to be asked, and lets the run finish.
        if (family.active.has(runId)) return {};
        throw error;
      }));
      // The host takes a reply of NO_REPLY for a failure.
      if (seen.terminalReply?.disposition === "silent") ending = { status: "ok" };
      else if (seen.status === "ok" || (seen.endedAt && !seen.pendingError)) ending = { status: seen.status, error: seen.error };
      else await new Promise((resolve) => setTimeout(resolve, 100).unref());
    }
  } catch (error) {
    ending = { status: "error", error: String(error) };
  }
  endTurn(kit, family, runId);
  if (family.key === runId) family.ending = ending;
  changed(family);
}

/**
 * Starts a turn, unless its key has one already. With no message it only takes hold of what is running in the session.
 * @param {Kit} kit @param {{key: string, taskId: string, session: string, message?: string, maxTokens?: number, instructions?: string}} turn
 * @param {Start} start
 */
export function begin(kit, { key, taskId, session, message, maxTokens, instructions }, start) {
  let family = find(kit, (f) => f.taskId === taskId && f.session === session);
  if (family?.key === key) return stateOf(family);
  if (!family || family.stopped) family = found(kit, taskId, session);
  Object.assign(family, { key, held: true, unread: "", heard: "", limit: maxTokens ? family.usage.tokens + maxTokens : 0 });
  if (message) {
    Object.assign(family, { ending: undefined, startedAt: undefined, failure: undefined, replies: 0, reply: "", lastWords: "", cutOff: false, instructions });
    void see(kit, family, start);
  } else {
    family.ending = { status: "ok" };
  }
  return stateOf(family);
}

/** The calls that the binary makes on a run that it has begun. @type {Record<string, (params: any, kit: Kit) => unknown>} */
export const calls = {
  /** Answers when the run has changed from a version, or after a while. */
  async watch({ key, version, waitMs, unread }, kit) {
    const family = byKey(kit, key);
    family.unread = unread;
    if (family.version === version) {
      /** @type {() => void} */
      let wake = () => {};
      const woken = new Promise((resolve) => family.watchers.add((wake = () => resolve(undefined))));
      const timer = setTimeout(wake, waitMs).unref();
      await woken;
      clearTimeout(timer);
      family.watchers.delete(wake);
    }
    return stateOf(family);
  },

  stop({ key, close }, kit) {
    const family = byKey(kit, key);
    family.closed ||= close;
    halt(kit, family);
    return stateOf(family);
  },

  release({ key }, kit) {
    Object.assign(byKey(kit, key), { held: false, unread: "", heard: "" });
  },

  held: (_params, kit) => [...known(kit).families].filter((f) => f.held).map(({ key, taskId }) => ({ key, taskId })),

  lastToolCall: ({ taskId }, kit) => find(kit, (f) => f.taskId === taskId)?.toolAt ?? 0,
};
