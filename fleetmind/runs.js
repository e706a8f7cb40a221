// Follows the runs that the binary starts, and everything that they start in turn.
// This lives in the gateway because it must outlast the binary, and act before a model is called.
import { AsyncResource } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { isPMsRun, isResult, isResultOf, parseSession } from "./keys.js";

/** A child's result comes back as a turn that the host starts, some seconds after the child has ended. */
const RESULT_MS = 20_000;
/** How long the host is given to wake a session whose command has ended in the background. */
const WAKE_MS = 2_000;
const FORGET_MS = 3_600_000;
const MAX_REPLY = 64_000;
const MAX_TRAIL = 30;

/**
 * A family is one task's work in one session: our turns there, their descendants, and the turns that bring results back.
 * @typedef {object} Family
 * @property {string} meter Names its running total of usage.
 * @property {string} taskId
 * @property {string} session
 * @property {string} key The id of our latest run, or of the binary's hold on someone else's turn.
 * @property {string} runId That of our latest run: the key, or one that followed it.
 * @property {any} [turn] What the binary asked for.
 * @property {Start} [start] Starts another run, in the context of the first: the host refuses one from a tool call that has ended.
 * @property {boolean} held Whether the binary is following it.
 * @property {{status: string, error?: string}} [ending] How our run ended, once it has.
 * @property {number} [startedAt] When our run left the host's queue.
 * @property {string} [failure] The host's class of the last failed model call.
 * @property {Map<string, Turn>} active Turns in progress, by run id.
 * @property {number} closing How many that have ended are still being counted.
 * @property {Set<number>} commands The processes of the commands that its own session has in the background.
 * @property {number} turnAt When a turn last began or ended.
 * @property {string} [unfit] Why it has been stopped in the middle.
 * @property {Map<string, "working" | "ended" | "reported">} children By run id.
 * @property {number} childAt When a child last began or ended.
 * @property {{tokens: number, cost: number, unreported: number}} usage
 * @property {Map<string, import("./models.js").Tokens>} lastCalls The last model call of each session, for a meter that needs it.
 * @property {number} replies How many model calls have succeeded in our run.
 * @property {{tokens: number, cost: number}} limit The totals at which it stops.
 * @property {string} reply The last words of our own run.
 * @property {string} lastWords The last words in its session.
 * @property {boolean} cutOff
 * @property {boolean} stopped No turn of it may start or go on.
 * @property {boolean} closed Nor may anyone else's in its session.
 * @property {Promise<boolean>} [admitted] The binary's word on a turn that someone else started.
 * @property {string} unread
 * @property {string} heard
 * @property {{at: number, what: string}[]} trail Its latest tool calls.
 * @property {number} changedAt
 * @property {number} version
 * @property {Set<() => void>} watchers
 *
 * @typedef {{families: Set<Family>, bySession: Map<string, Family>, byChild: Map<string, Family>, speaking: Map<string, Family>,
 *   abort?: (sessionId: string) => boolean, meterFor?: typeof import("./runtimes.js").meterFor}} Known
 * @typedef {{sessionKey: string, sessionId: string, meter?: ReturnType<NonNullable<Known["meterFor"]>>}} Turn
 * @typedef {import("./loader.js").Kit} Kit
 * @typedef {(turn: any) => Promise<Family["ending"] | void>} Start Starts a turn, or gives the ending of one that may not start.
 */

/** @param {Kit} kit @returns {Known} */
function known({ memory }) {
  if (!memory.has("runs"))
    memory.set("runs", { families: new Set(), bySession: new Map(), byChild: new Map(), speaking: new Map() });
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
export function changed(family) {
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
    for (const index of [all.bySession, all.byChild])
      index.forEach((family, key) => family === old && index.delete(key));
  }
  /** @type {Family} */
  const family = {
    meter: randomUUID(),
    taskId,
    session,
    key: "",
    runId: "",
    closing: 0,
    commands: new Set(),
    turnAt: 0,
    held: false,
    ending: { status: "ok" },
    active: new Map(),
    children: new Map(),
    childAt: 0,
    usage: { tokens: 0, cost: 0, unreported: 0 },
    lastCalls: new Map(),
    replies: 0,
    limit: { tokens: Infinity, cost: Infinity },
    reply: "",
    lastWords: "",
    cutOff: false,
    stopped: false,
    closed: false,
    unread: "",
    heard: "",
    trail: [],
    changedAt: Date.now(),
    version: 1,
    watchers: new Set(),
  };
  all.families.add(family);
  all.bySession.set(session, family);
  return family;
}

/** The family whose turn is in progress in a session. @param {Kit} kit @param {string | undefined} sessionKey */
export const speaking = (kit, sessionKey = "") => known(kit).speaking.get(sessionKey);

/** What the binary last asked for in a task's own session. @param {Kit} kit @param {string | undefined} session */
export const turnOf = (kit, session) => find(kit, (f) => f.session === session && f.turn)?.turn;

/** The turn that is in progress in a session of a family. @param {Kit} kit @param {string | undefined} sessionKey */
export const turnIn = (kit, sessionKey) =>
  [...(speaking(kit, sessionKey)?.active.values() ?? [])].findLast((turn) => turn.sessionKey === sessionKey);

/** @param {Kit} kit @param {string} runId */
export const meterOf = (kit, runId) => find(kit, (f) => f.active.has(runId))?.active.get(runId)?.meter;

/** Says whose a call of the host's own is: the session's, or else that of its agent's latest task. @param {Kit} kit @param {string} sessionKey @param {boolean} named */
export function payerOf(kit, sessionKey, named) {
  const { agentId, taskId } = parseSession(sessionKey);
  if (named)
    return (
      speaking(kit, sessionKey) ??
      known(kit).byChild.get(sessionKey) ??
      (taskId ? known(kit).bySession.get(sessionKey) : undefined)
    );
  const own = [...known(kit).families].filter((f) => f.session.startsWith(`agent:${agentId}:fleetmind:`));
  return own.sort((a, b) => a.turnAt - b.turnAt).at(-1);
}

/** Says whose a starting turn is. @param {Kit} kit @param {string} runId @param {string} sessionKey @returns {Family | undefined} */
function familyOf(kit, runId, sessionKey) {
  const { families, bySession, byChild, speaking } = known(kit);
  const own = find(kit, (f) => runId && (f.runId === runId || f.active.has(runId))) ?? byChild.get(sessionKey);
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
  const awaiting =
    result &&
    find(
      kit,
      (f) => f.session === sessionKey && [...f.children.keys()].some((childRunId) => isResultOf(runId, childRunId)),
    );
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
  family.admitted ??= kit
    .askHook("before_agent_run", { taskId: family.taskId }, { agentId: parseSession(family.session).agentId })
    .then(
      (refusal) => (refusal && halt(kit, family), !refusal),
      () => true,
    );
  return family.admitted;
}

/**
 * Is admit for the hook before a turn, which knows its model. On Claude Code, nothing else tells of a turn's start.
 * @param {Kit} kit @param {{runId?: string, sessionKey?: string, sessionId?: string, model?: string, prompt?: string, workspaceDir?: string}} turn
 * @param {(family: Family) => string | undefined} [unfit]
 */
export function mayRun(kit, { runId = "", sessionKey = "", sessionId, ...about }, unfit) {
  const family = familyOf(kit, runId, sessionKey);
  if (!family) return true;
  const cause = unfit?.(family);
  if (cause) refuse(kit, family, cause);
  const start = (/** @type {boolean} */ admitted) => {
    if (admitted && sessionId) beginTurn(kit, family, runId, { sessionKey, sessionId }, about);
    return admitted;
  };
  const admitted = admit(kit, family);
  return typeof admitted === "boolean" ? start(admitted) : admitted.then(start);
}

/** Stops a family that cannot be kept to its terms. @param {Kit} kit @param {Family} family @param {string} cause */
export function refuse(kit, family, cause) {
  family.unfit = cause;
  halt(kit, family);
}

/** @param {Kit} kit @param {Family} family */
function halt(kit, family) {
  family.stopped = true;
  for (const { sessionId, meter } of family.active.values()) {
    meter?.stop?.();
    known(kit).abort?.(sessionId);
  }
  changed(family);
}

/** Readies the means to count and stop a turn, which must then work without a wait. @param {Kit} kit @param {Known["meterFor"]} meterFor */
export async function prepare(kit, meterFor) {
  known(kit).meterFor = meterFor;
  known(kit).abort = (await import("openclaw/plugin-sdk/agent-harness")).abortAgentHarnessRun;
}

/** Follows the host's report of a turn. @param {Kit} kit @param {any} event */
export function onAgentEvent(kit, { stream, runId, sessionKey, sessionId, data }) {
  if (stream === "usage") meterOf(kit, runId)?.usage?.(data);
  if (stream !== "lifecycle" || !sessionKey) return;
  const family =
    data.phase === "start"
      ? familyOf(kit, runId, sessionKey)
      : find(kit, (f) => f.active.has(runId) || f.children.has(runId));
  if (!family) return;
  if (data.phase === "start") {
    beginTurn(kit, family, runId, { sessionKey, sessionId });
    if (!admit(kit, family)) {
      halt(kit, family);
      kit.api.logger.info(
        `fleetmind-delegation: ended a turn of task ${family.taskId} as it began, since its work is stopped`,
      );
    }
  } else if (data.phase === "end" || data.phase === "error") {
    endTurn(kit, family, runId);
  }
  if (runId === family.runId) family.failure = data.errorObservation?.failoverReason ?? family.failure;
  changed(family);
}

/**
 * Notes a turn's start, which may be told twice. With `about`, it is counted afresh, since a fallback model may have another runtime.
 * @param {Kit} kit @param {Family} family @param {string} runId @param {Turn} turn @param {{model?: string}} [about]
 */
function beginTurn(kit, family, runId, turn, about) {
  let meter = family.active.get(runId)?.meter;
  if (about || !meter) {
    void meter?.end?.();
    meter = known(kit).meterFor?.(kit, family, { sessionKey: turn.sessionKey, ...about });
  }
  family.active.set(runId, { ...turn, meter });
  known(kit).speaking.set(turn.sessionKey, family);
  family.turnAt = Date.now();
  if (runId === family.runId) family.startedAt ??= Date.now();
  for (const child of family.children.keys()) if (isResultOf(runId, child)) family.children.set(child, "reported");
  changed(family);
}

/** @param {Kit} kit @param {Family} family @param {string} runId */
function endTurn(kit, family, runId) {
  const { sessionKey = "", meter } = family.active.get(runId) ?? {};
  const counted = meter?.end?.();
  if (counted) {
    family.closing++;
    void counted.finally(() => (family.closing--, changed(family)));
  }
  family.active.delete(runId);
  family.turnAt = Date.now();
  const overlapped = [...family.active.values()].some((turn) => turn.sessionKey === sessionKey);
  if (speaking(kit, sessionKey) === family && !overlapped) known(kit).speaking.delete(sessionKey);
  if (family.active.size === 0) family.admitted = undefined;
  if (family.children.get(runId) === "working")
    Object.assign(family, { childAt: Date.now() }).children.set(runId, "ended");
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

/** Counts some model calls, and stops the family at its limit. @param {Kit} kit @param {Family} family @param {number} tokens @param {number} cost */
export function spend(kit, family, tokens, cost) {
  const { usage, taskId } = family;
  usage.tokens += tokens;
  usage.cost += cost;
  stopAtLimit(kit, family, 0, 0);
  changed(family);
  if (!family.held && !isPMsRun(family.key))
    kit.askHook("spent", { taskId, reading: readingOf(family) }, {}).catch(() => {}); // Its next run reports it too.
}

/** Stops a family whose limit is reached, with what a call is expected to add. @param {Kit} kit @param {Family} family @param {number} tokens @param {number} cost */
export function stopAtLimit(kit, family, tokens, cost) {
  if (family.usage.tokens + tokens >= family.limit.tokens || family.usage.cost + cost >= family.limit.cost)
    halt(kit, family);
}

/** @param {Family} family */
const readingOf = ({ meter, usage }) => ({ meter, ...usage });

/** Tells a model's reply from a failure, and from what the host has made up. @param {any} message */
export const isAnswer = ({ stopReason, provider }) =>
  stopReason !== "error" && stopReason !== "aborted" && provider !== "openclaw";

/** Follows what the host writes down. @param {Kit} kit @param {any} message @param {string | undefined} sessionKey */
export function onMessage(kit, message, sessionKey) {
  const family = message.role === "assistant" && speaking(kit, sessionKey);
  if (!family) return;
  const answered = isAnswer(message);
  if (answered) family.replies++;
  if (answered && sessionKey === family.session) {
    const parts = Array.isArray(message.content) ? message.content : [{ text: message.content }];
    const text = parts
      .map((/** @type {any} */ part) => part.text ?? "")
      .join("")
      .trim();
    family.lastWords = text.slice(-MAX_REPLY) || family.lastWords;
    family.cutOff = message.stopReason === "length";
    if (family.active.has(family.runId)) family.reply = text.slice(0, MAX_REPLY) || family.reply;
  }
  turnIn(kit, sessionKey)?.meter?.message?.(message);
  changed(family);
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/**
 * Follows a command that the host has sent to the background. Its model is told to wait for a wake, which may never come.
 * @param {Kit} kit @param {string | undefined} sessionKey @param {{status?: string, pid?: number, sessionId?: string}} [result]
 */
export async function afterCommand(kit, sessionKey, { status, pid, sessionId } = {}) {
  const family = speaking(kit, sessionKey);
  if (!family || sessionKey !== family.session || status !== "running" || !pid) return;
  const pause = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms).unref());
  const { key } = family;
  family.commands.add(pid);
  while (isAlive(pid) && !family.stopped) await pause(200);
  const [endedAt, wasIdle] = [Date.now(), family.active.size === 0];
  if (wasIdle) await pause(WAKE_MS);
  family.commands.delete(pid);
  if (wasIdle && family.turnAt < endedAt && family.held && !family.stopped && family.key === key && family.start) {
    const message = `FleetMind task ${family.taskId}: your command in the background (session ${sessionId}) has ended. Read its output with process, and carry on.`;
    void see(kit, family, { ...family.turn, key: `${key}:after:${pid}`, message }, family.start);
  }
  changed(family);
}

/** Says in a line what a tool call does. @param {string} toolName @param {any} params */
function describe(toolName, { command, cmd, path, file_path, pattern, search, query, url, task, input } = {}) {
  const patched = typeof input === "string" ? /File: (.*)/.exec(input)?.[1] : undefined;
  const subject =
    [command, cmd, pattern, search, path, file_path, patched, query, url, task].find(
      (value) => typeof value === "string",
    ) ?? "";
  return `${toolName} ${subject}`.trim().slice(0, 200);
}

/**
 * Refuses the tools of a stopped family, and adds any other call to its trail.
 * @param {Kit} kit @param {string | undefined} sessionKey @param {{toolCallId?: string, toolName?: string, params?: any}} call
 */
export function beforeTool(kit, sessionKey, { toolCallId, toolName = "", params } = {}) {
  const family = speaking(kit, sessionKey);
  if (!family) return undefined;
  family.replies ||= 1; // Some runtimes write no reply down before their turn's end.
  const decide = (/** @type {boolean} */ admitted) => {
    if (!admitted) return { block: true, blockReason: "Work on this task has been stopped. End your turn." };
    if (toolName === "tool_call") return undefined; // The call that it makes comes next.
    const at = Math.max(Date.now(), (family.trail.at(-1)?.at ?? 0) + 1);
    family.trail = [...family.trail, { at, what: describe(toolName, params ?? undefined) }].slice(-MAX_TRAIL);
    return void changed(family);
  };
  const admitted =
    turnIn(kit, sessionKey)
      ?.meter?.beforeTool?.(toolCallId)
      .then(() => admit(kit, family)) ?? admit(kit, family);
  return typeof admitted === "boolean" ? decide(admitted) : admitted.then(decide);
}

/** @param {Family} family */
function stateOf(family) {
  const { version, replies, failure, reply, lastWords, cutOff, stopped, heard, trail, startedAt, unfit } = family;
  const ending = unfit ? { status: "unfit", error: unfit } : family.ending;
  const children = [...family.children.values()];
  const expected =
    children.includes("working") || (children.includes("ended") && Date.now() - family.childAt < RESULT_MS);
  const idle = family.active.size + family.closing === 0 && (stopped || (ending !== undefined && !expected));
  const waiting = idle && !stopped && family.commands.size > 0;
  return {
    version,
    reading: readingOf(family),
    replies,
    ...ending,
    failure,
    reply,
    lastWords,
    cutOff,
    stopped,
    heard,
    trail,
    waiting,
    runningMs: startedAt && (!ending || waiting) ? Date.now() - startedAt : 0,
    done: idle && !waiting,
  };
}

/** Starts a run of our own, and waits for its end. @param {Kit} kit @param {Family} family @param {any} turn @param {Start} start */
async function see(kit, family, turn, start) {
  const runId = turn.key;
  Object.assign(family, { runId, ending: undefined });
  let ending;
  try {
    ending = await start(turn);
    for (let seen; !ending;) {
      seen = /** @type {any} */ (
        await kit.api.runtime.subagent.waitForRun({ runId, timeoutMs: 30_000 }).catch((error) => {
          // A gateway that is shutting down refuses to be asked, and lets the run finish.
          if (family.active.has(runId)) return {};
          throw error;
        })
      );
      // The host takes a reply of NO_REPLY for a failure.
      if (seen.terminalReply?.disposition === "silent") ending = { status: "ok" };
      else if (seen.status === "ok" || (seen.endedAt && !seen.pendingError))
        ending = { status: seen.status, error: seen.error };
      else await new Promise((resolve) => setTimeout(resolve, 100).unref());
    }
  } catch (error) {
    ending = { status: "error", error: String(error) };
  }
  endTurn(kit, family, runId);
  if (family.runId === runId) family.ending = ending;
  changed(family);
}

/**
 * Starts a turn, unless its key has one already. With no message it only takes hold of what is running in the session.
 * @param {Kit} kit @param {{key: string, taskId: string, session: string, message?: string, left?: {tokens?: number, cost?: number}}} turn
 * @param {Start} start
 */
export function begin(kit, turn, start) {
  const { key, taskId, session, message, left = {} } = turn;
  let family = find(kit, (f) => f.taskId === taskId && f.session === session);
  if (family?.key === key) return stateOf(family);
  if (!family || family.stopped) family = found(kit, taskId, session);
  const limit = {
    tokens: family.usage.tokens + (left.tokens ?? Infinity),
    cost: family.usage.cost + (left.cost ?? Infinity),
  };
  Object.assign(family, { key, held: true, unread: "", heard: "", limit });
  if (message) {
    Object.assign(family, {
      turn,
      start: AsyncResource.bind(start),
      startedAt: undefined,
      failure: undefined,
      replies: 0,
      reply: "",
      lastWords: "",
      cutOff: false,
    });
    void see(kit, family, turn, start);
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

  spent({ taskId, session }, kit) {
    const family = speaking(kit, session);
    return family?.taskId === taskId && family && !isPMsRun(family.key) ? readingOf(family) : {};
  },

  lastToolCall: ({ taskId }, kit) => find(kit, (f) => f.taskId === taskId)?.trail.at(-1)?.at ?? 0,
};
