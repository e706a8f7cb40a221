// This folder follows the runs that the binary starts, and everything that they start in turn. It lives in the gateway
// because it must outlast the binary, and act before a model is called. This file has the state that the others change.
import { randomUUID } from "node:crypto";

/** @import { Meter } from "../runtimes/index.js" */
/** @import { Tokens } from "../tokens.js" */

/** A child's result comes back as a turn that the host starts, at most this long after the child has ended. */
const RESULT_MS = 20_000;

/**
 * The binary's request for a run.
 * @typedef {object} Request
 * @property {string} key The id of the run.
 * @property {string} taskId
 * @property {string} agentId
 * @property {string} session
 * @property {string} [origin] The session that people share, if the run speaks for one.
 * @property {string} [message] The prompt. Without one, the binary only takes hold of what runs in the session.
 * @property {{tokens?: number, cost?: number}} [left] What is left of the task's budget.
 * @property {string} [model]
 * @property {string[]} [tools] Tools that it has besides its agent's.
 * @property {string} [folder]
 * @property {boolean} [readOnly]
 * @property {boolean} [confined] Whether it must be kept to its folder.
 * @property {string} [instructions] The branch's AGENTS.md.
 * @property {{provider: string, conversationId: string, accountId?: string, threadId?: string}} [thread]
 */

/**
 * @typedef {{status: string, error?: string, reloaded?: boolean, unpriced?: string}} Ending
 * @typedef {(request: Request) => Promise<Ending | void>} Start Starts a run, or returns the ending of one that may not.
 * @typedef {Meter & {runtime?: string}} RunningMeter A meter, with the name of its runtime if that has an adapter.
 * @typedef {{sessionKey: string, sessionId: string, meter?: RunningMeter}} Turn
 */

/**
 * A family is one task's work in one session: our turns there, their descendants, and the turns that bring results
 * back. Families stay in the gateway's memory while the plugin is reloaded, so an upgrade meets those of the last release.
 * @typedef {object} Family
 * @property {string} taskId
 * @property {string} session
 *
 * @property {string} key The key of the binary's latest request.
 * @property {boolean} held Whether the binary is following that request.
 * @property {Request} [turn] The latest request that had a message.
 * @property {Start} [start] Starts another run in that request's async context. The host refuses a run that comes from
 *   a tool call that has ended.
 * @property {string} runId The id of our latest run: the key, or that of a run which followed it.
 * @property {number} [startedAt] When our run left the host's queue.
 * @property {Ending} [ending] How our run ended, once it has.
 * @property {string} [failure] The host's class of the last failed model call.
 * @property {string} [failureWords] What the provider said of that call.
 * @property {{since: number, until: number}} [retry] The host's waits to call a model again, since the last answer.
 *
 * @property {Map<string, Turn>} active The turns in progress, by run id.
 * @property {number} closing How many turns have ended, and are still being counted.
 * @property {number} turnAt When a turn last began or ended.
 * @property {Map<string, "working" | "ended" | "reported">} children The state of each child, by run id.
 * @property {number} childAt When a child last began or ended.
 * @property {Set<number>} commands The process ids of the commands that its own session has in the background.
 * @property {Record<number, string>} [commandLines] Says what each of those is, by its process id.
 * @property {number} [reminders] How often its session has been woken for commands that go on running.
 *
 * @property {string} meter An id for the running total in `usage`, so that the binary counts each token once.
 * @property {{tokens: number, cost: number, unreported: number}} usage `unreported` counts calls that gave no usage.
 * @property {{tokens: number, cost: number}} limit The totals at which it is stopped.
 * @property {Map<string, Tokens>} lastCalls The last model call of each session, for a meter that needs it.
 *
 * @property {boolean} stopped Whether none of its turns may start or go on.
 * @property {boolean} closed Whether nobody else's turn may start in its session either.
 * @property {string} [unfit] The cause, if it was stopped because it could not be counted or confined.
 * @property {Promise<boolean>} [admitted] The binary's answer about a turn that someone else started.
 *
 * @property {number} replies How many model calls have succeeded in our run.
 * @property {string} reply The last words of our own run.
 * @property {string} lastWords The last words of any turn in its session.
 * @property {boolean} cutOff Whether those words reached the model's limit of length.
 * @property {string} unread All that people have written to the worker during this request.
 * @property {string} heard The start of `unread` that the worker has been shown.
 * @property {{at: number, what: string}[]} trail Its latest tool calls.
 *
 * @property {number} version Grows with each change.
 * @property {number} changedAt
 * @property {Set<() => void>} watchers Each is called at each change.
 */

/**
 * @param {string} taskId
 * @param {string} session
 * @returns {Family}
 */
export function newFamily(taskId, session) {
  return {
    taskId,
    session,

    key: "",
    held: false,
    runId: "",
    ending: { status: "ok" },

    active: new Map(),
    closing: 0,
    turnAt: 0,
    children: new Map(),
    childAt: 0,
    commands: new Set(),

    meter: randomUUID(),
    usage: { tokens: 0, cost: 0, unreported: 0 },
    limit: { tokens: Infinity, cost: Infinity },
    lastCalls: new Map(),

    stopped: false,
    closed: false,

    replies: 0,
    reply: "",
    lastWords: "",
    cutOff: false,
    unread: "",
    heard: "",
    trail: [],

    version: 1,
    changedAt: Date.now(),
    watchers: new Set(),
  };
}

/**
 * Wakes whoever watches a family. Call it after each change that the binary can see.
 * @param {Family} family
 */
export function markChanged(family) {
  family.version++;
  family.changedAt = Date.now();
  for (const wake of family.watchers) wake();
}

/**
 * Returns a family's running total, as the binary reads it.
 * @param {Family} family
 */
export const readingOf = ({ meter, usage }) => ({ meter, ...usage });

/**
 * Says whether a child is working, or has ended so lately that its result may yet come.
 * @param {Family} family
 */
function awaitsChild(family) {
  const children = [...family.children.values()];
  if (children.includes("working")) return true;
  return children.includes("ended") && Date.now() - family.childAt < RESULT_MS;
}

/**
 * Returns a family's state, as the binary reads it.
 * @param {Family} family
 */
export function stateOf(family) {
  const { version, replies, failure, reply, lastWords, cutOff, stopped, heard, trail, startedAt, unfit } = family;
  const ending = unfit ? { status: "unfit", error: unfit } : family.ending;

  const hasTurns = family.active.size > 0 || family.closing > 0;
  const expectsTurns = !stopped && (ending === undefined || awaitsChild(family));
  const idle = !hasTurns && !expectsTurns;
  const waitsForCommand = idle && !stopped && family.commands.size > 0;
  const clockRuns = !ending || waitsForCommand;

  return {
    version,
    reading: readingOf(family),
    replies,
    ...ending,
    failure,
    failureWords: family.failureWords,
    retrySince: family.retry?.since,
    retryAt: family.retry?.until,
    reply,
    lastWords,
    cutOff,
    stopped,
    heard,
    trail,
    waiting: waitsForCommand,
    runningMs: startedAt && clockRuns ? Date.now() - startedAt : 0,
    done: idle && !waitsForCommand,
  };
}
