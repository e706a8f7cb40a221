// Plays as much of the host as js/runs and js/sessions.js use. What the real host does is shown in tools/e2e.
import { registerHooks } from "node:module";
import { setImmediate } from "node:timers/promises";
import { begin } from "../js/runs/begin.js";
import { calls } from "../js/runs/calls.js";
import { onMessage } from "../js/runs/replies.js";
import { loadAbort } from "../js/runs/stop.js";
import { beforeTool } from "../js/runs/tools.js";
import { onAgentEvent, onChildSpawned } from "../js/runs/turns.js";
import { loadRuntimes } from "../js/runtimes/index.js";

registerHooks({
  resolve: (name, context, next) =>
    name.startsWith("openclaw/plugin-sdk/") ? { url: import.meta.url, shortCircuit: true } : next(name, context),
});

/** The gateway of the test that is running. @type {Gateway} */
let current;

// This module also stands in for the host's SDK.
export const abortAgentHarnessRun = (sessionId) => current.aborted.push(sessionId);
export const resolveEffectiveAgentRuntime = ({ provider }) => (provider === "openai" ? "codex" : "openclaw");
export const resolveActiveEmbeddedRunSessionId = (sessionKey) => current.entries.get(sessionKey).live;
export const loadTranscriptEventsSync = ({ sessionKey }) => current.entries.get(sessionKey).transcript();
export const patchSessionEntry = async ({ sessionKey, update }) =>
  Object.assign(current.entries.get(sessionKey), update());

/** Lets every promise that can settle do so. */
export const settle = () => setImmediate();

export class Gateway {
  /** The sessions whose turn was aborted. A session's id is its key here. */
  aborted = [];
  /** The tasks that the binary was asked about. */
  asked = [];
  /** The runs that were started. */
  started = [];
  /** The totals that the binary was told of outside a run. */
  reported = [];
  config = {};
  /** A folder that has none of the host's state, unless a test names another. */
  stateDir = import.meta.dirname;
  warnings = [];
  entries = new Map();
  /** Plays the binary's answer about a turn that it did not start: a refusal, or nothing. */
  answer = async () => undefined;
  #waits = new Map();

  kit = {
    memory: new Map(),
    askHook: async (hook, { taskId, reading }, { agentId }) => {
      if (hook === "spent") {
        this.reported.push(reading.tokens);
        return undefined;
      }
      this.asked.push(`${agentId} ${taskId}`);
      return this.answer();
    },
    api: {
      logger: { info() {}, warn: (text) => this.warnings.push(text) },
      runtime: {
        state: { resolveStateDir: () => this.stateDir },
        config: { current: () => this.config },
        modelConfig: {
          resolveDefaultModelForAgent: () => ({ provider: "mock", model: "own" }),
          resolveModelRuntimePolicy: () => ({}),
        },
        agent: {
          session: {
            getSessionEntry: ({ sessionKey }) => this.entries.get(sessionKey),
            listSessionEntries: () => [...this.entries].map(([sessionKey, entry]) => ({ sessionKey, entry })),
          },
        },
        subagent: {
          waitForRun: ({ runId }) => new Promise((resolve, reject) => this.#waits.set(runId, { resolve, reject })),
        },
      },
    },
  };

  /** Opens a gateway whose clock and timers move only when the test ticks them. */
  static async open(t) {
    t.mock.timers.enable({ apis: ["Date", "setTimeout"], now: 1e12 });
    current = new Gateway();
    await loadRuntimes(current.kit);
    await loadAbort(current.kit);
    return current;
  }

  /** Asks for a turn as the binary does. It stays in the host's queue until `start`. */
  begin(turn, start = async () => void this.started.push(turn.key)) {
    return begin(this.kit, { message: "Work.", ...turn }, start);
  }

  /** Asks for a turn, and has it leave the queue. */
  async run(turn) {
    this.begin(turn);
    this.start(turn.key, turn.session);
    await settle();
  }

  start = (runId, sessionKey) => this.event(runId, sessionKey, { phase: "start" });
  end = (runId, sessionKey) => this.event(runId, sessionKey, { phase: "end" });
  event = (runId, sessionKey, data) =>
    onAgentEvent(this.kit, { stream: "lifecycle", runId, sessionKey, sessionId: sessionKey, data });

  /** Answers the wait for one of our runs, or fails it with an Error. */
  async report(runId, result) {
    await settle();
    const wait = this.#waits.get(runId);
    if (result instanceof Error) wait.reject(result);
    else wait.resolve(result);
    await settle();
  }

  /** Ends one of our runs. */
  async finish({ key, session }, result = { status: "ok" }) {
    this.end(key, session);
    await this.report(key, result);
  }

  /** Starts a child of a session's turn, and returns it. With `unannounced`, the host has yet to tell of it. */
  spawn(parent, name, { unannounced = false } = {}) {
    const child = {
      runId: `run-of-${name}`,
      childSessionKey: `agent:forge:subagent:${name}`,
      requesterSessionKey: parent,
    };
    this.entries.set(child.childSessionKey, { spawnedBy: parent });
    if (!unannounced) onChildSpawned(this.kit, child);
    this.start(child.runId, child.childSessionKey);
    return child;
  }

  /** Writes a model's reply to a session. */
  say(sessionKey, text, tokens = 10, more = {}) {
    const usage = { totalTokens: tokens, cost: { total: tokens / 4 } };
    onMessage(
      this.kit,
      { role: "assistant", stopReason: "stop", content: [{ type: "text", text }], usage, ...more },
      sessionKey,
    );
  }

  tool = (sessionKey) => beforeTool(this.kit, sessionKey);
  call = (name, params) => calls[name](params, this.kit);
  state = ({ key }, unread = "") => this.call("watch", { key, unread });
}
