// Keeps one plugin binary running, and carries JSON-RPC to it, one message a line.
import { AsyncResource } from "node:async_hooks";
import { spawn } from "node:child_process";
import { REINSTALL, whyNotRun } from "./binary.js";
import { declaration } from "./package.js";

const MAX_MESSAGE = 16 << 20;
const MAX_ERROR = 65_536;
const START_MS = 5_000;
/** How long a process gets to heed a cancel or the end of its input, before it is killed. */
const GRACE_MS = 2_500;
/** A process that lived this long wipes the record of earlier failures. */
export const STEADY_MS = 10_000;

/**
 * @typedef {(level: "debug" | "info" | "warn" | "error", line: string) => void} Log
 * @typedef {{findBinary: () => string, version: string, private?: boolean, setup: () => unknown, log: Log}} Launch
 * @typedef {{deadlineMs?: number, signal?: AbortSignal, onHostCall?: (name: string, params: any) => unknown}} CallOptions
 * @typedef {{settle: (error?: Error, result?: any) => void, onHostCall: CallOptions["onHostCall"]}} Pending
 */

/**
 * The error for a call that the process did not answer. It is marked by a
 * property, because each copy of this module would have a class of its own.
 * @param {string} why
 */
const unanswered = (why) => Object.assign(new Error(why), { unanswered: true });

/** @param {any} error */
export const isUnanswered = (error) => error?.unanswered === true;

/**
 * Words the failure of a call for a model or a person.
 * @param {any} error
 * @returns {string}
 */
export const explain = (error) =>
  isUnanswered(error) ? `${declaration.name} did not answer: ${error.message}` : error.message;

/**
 * Returns the wait before the next try. The first retry is immediate.
 * @param {number} failures
 */
export function backOff(failures) {
  if (failures < 2) return 0;
  return Math.min(250 * 2 ** (failures - 2), 10_000);
}

/**
 * A timer that first lets waiting input through: after the gateway has stalled,
 * an answer that came in time is not taken for a hang.
 * @param {number} ms
 * @param {() => void} expire
 * @returns {() => void} cancels it
 */
function after(ms, expire) {
  let live = true;
  const expireIfLive = () => {
    if (live) expire();
  };
  const timer = setTimeout(() => setImmediate(expireIfLive), ms);
  return () => {
    live = false;
    clearTimeout(timer);
  };
}

/**
 * Calls onLine for each line of a stream.
 * @param {import("node:stream").Readable} stream
 * @param {(line: string) => void} onLine
 */
function eachLine(stream, onLine) {
  let rest = "";
  stream.setEncoding("utf8").on("data", (/** @type {string} */ chunk) => {
    const lines = chunk.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines) onLine(line);
  });
}

/** One life of the binary. */
class Connection {
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #lastId = 0;
  /** Whether the process has sent a message, which shows that it is our binary that runs. */
  #spoke = false;
  /** @type {string | undefined} Why the process is gone. */
  ended;

  /**
   * @param {Launch} launch
   * @param {(why: string) => void} onFailure
   */
  constructor(launch, onFailure) {
    this.launch = launch;
    this.onFailure = onFailure;
    const child = spawn(launch.findBinary(), ["--serve"], { windowsHide: true });
    this.child = child;
    this.closed = new Promise((resolve) => child.on("close", resolve));
    child.on("error", (error) => this.#fail(whyNotRun(error)));
    child.on("close", (code, signal) => this.#fail(this.#whyClosed(code, signal)));
    child.stdin.on("error", () => {}); // "close" tells of it.
    eachLine(child.stdout, (line) => this.#receive(line));
    eachLine(child.stderr, (line) => {
      if (this.#spoke && !launch.private) launch.log("error", line);
    });
    // An idle child does not keep a host command from exiting. A call's timer does.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) /** @type {any} */ (handle).unref();
    this.ready = this.#start();
  }

  /**
   * @param {number | null} code
   * @param {string | null} signal
   */
  #whyClosed(code, signal) {
    // The C library hands a file that it cannot execute to the shell, which then fails.
    if (!this.#spoke && code !== null) return `the binary exited at start (status ${code}); ${REINSTALL}`;
    return `the process died (${signal ?? `status ${code}`})`;
  }

  async #start() {
    const { version, setup } = this.launch;
    const cancel = after(START_MS, () => this.#fail(`the process did not start within ${START_MS / 1000} s`));
    try {
      const found = await this.call("start", { input: { version, setup: setup() } });
      if (found !== version) {
        this.#fail(`the binary is version ${found} and its loader is ${version}; reinstall or reload the plugin`);
      }
    } catch (error) {
      this.#fail(`the process could not start: ${/** @type {Error} */ (error).message}`);
    } finally {
      cancel();
    }
  }

  /**
   * @param {string} method
   * @param {unknown} params
   * @param {CallOptions} options
   * @returns {Promise<any>}
   */
  call(method, params, { deadlineMs, signal, onHostCall } = {}) {
    return new Promise((resolve, reject) => {
      if (this.ended) throw unanswered(this.ended);
      signal?.throwIfAborted();
      this.#lastId++;
      const id = this.#lastId;
      const sent = this.#send({ id, method, params });
      if (!sent) {
        this.launch.log("warn", `${method} was refused: the message is over the limit of 16 MiB`);
        throw unanswered("the message is over the limit of 16 MiB");
      }
      const giveUp = (/** @type {unknown} */ error) => {
        this.#send({ method: "cancel", params: { input: id } });
        reject(error);
      };
      const abort = () => giveUp(signal?.reason);
      const expire = () => {
        const why = `${method} gave no answer within ${Number(deadlineMs) / 1000} s`;
        this.launch.log("warn", why);
        giveUp(unanswered(why));
        stopTimer = after(GRACE_MS, () => this.#fail(`the process hung in ${method}`));
      };
      let stopTimer = deadlineMs ? after(deadlineMs, expire) : undefined;
      signal?.addEventListener("abort", abort);
      this.#pending.set(id, {
        // The host keeps a turn's identity in async context, which a pipe does not carry.
        onHostCall: onHostCall && AsyncResource.bind(onHostCall),
        settle: (error, result) => {
          this.#pending.delete(id);
          stopTimer?.();
          signal?.removeEventListener("abort", abort);
          if (error) reject(error);
          else resolve(result);
        },
      });
    });
  }

  /**
   * @param {object} message
   * @returns {boolean} false if it is too long to send
   */
  #send(message) {
    const line = Buffer.from(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    if (line.length > MAX_MESSAGE) return false;
    this.child.stdin.write(line);
    return true;
  }

  /** @param {string} line */
  #receive(line) {
    try {
      const { id, method, params, result, error } = JSON.parse(line);
      this.#spoke = true;
      if (method === "log") this.launch.log(params.level, params.message);
      else if (method) void this.#serveHostCall(id, method, params);
      else this.#pending.get(id)?.settle(error && new Error(error.message), result);
    } catch {
      this.#fail("the process wrote something that is not JSON-RPC");
    }
  }

  /**
   * @param {number} id
   * @param {string} name
   * @param {{origin: number, params: unknown}} call
   */
  async #serveHostCall(id, name, { origin, params }) {
    try {
      const onHostCall = this.#pending.get(origin)?.onHostCall;
      if (!onHostCall) throw new Error(`${name} was called after its handler had returned`);
      const result = (await onHostCall(name, params)) ?? null;
      const sent = this.#send({ id, result });
      if (!sent) throw new Error("the answer is over the limit of 16 MiB");
    } catch (error) {
      const message = String(/** @type {Error} */ (error)?.message ?? error);
      this.#send({ id, error: { code: 1, message: message.slice(0, MAX_ERROR) } });
    }
  }

  /** @param {string} why */
  #fail(why) {
    if (this.ended) return;
    this.child.kill("SIGKILL");
    this.onFailure(why);
    this.#end(why);
  }

  /** @param {string} why */
  #end(why) {
    this.ended ??= why;
    for (const { settle } of this.#pending.values()) settle(unanswered(why));
  }

  /** Ends the process: asks first, then kills. */
  async close() {
    this.ended ??= "the plugin was stopped";
    this.child.stdin.end();
    const cancel = after(GRACE_MS, () => this.child.kill("SIGKILL"));
    await this.closed;
    cancel();
    this.#end(this.ended);
  }
}

/** Starts the binary on first use, and again after a failure, with back-off. */
export class Supervisor {
  /** @type {Connection | undefined} */
  #connection;
  #failures = 0;
  #notBefore = 0;
  #lastFailure = "";
  /** @type {Set<Promise<unknown>>} The hooks and tools in flight. A service has no deadline. */
  #callsWithDeadline = new Set();
  /** @type {Promise<unknown> | undefined} */
  #restarting;

  /** @param {Launch} launch */
  constructor(launch) {
    this.launch = launch;
  }

  /**
   * @param {string} method
   * @param {unknown} params
   * @param {CallOptions} options
   */
  async call(method, params, options) {
    if (this.#restarting) await this.#restarting;
    options.signal?.throwIfAborted();
    if (!this.#connection || this.#connection.ended) this.#connection = this.#connect();
    const connection = this.#connection;
    const answer = connection.ready.then(() => connection.call(method, params, options));
    if (options.deadlineMs) this.#callsWithDeadline.add(answer);
    try {
      return await answer;
    } finally {
      this.#callsWithDeadline.delete(answer);
    }
  }

  /** Ends the process once its hooks and tools have answered. New calls wait for the next one. */
  restart() {
    this.#restarting ??= Promise.allSettled(this.#callsWithDeadline)
      .then(() => this.close())
      .finally(() => {
        this.#restarting = undefined;
      });
  }

  #connect() {
    const startedAt = performance.now();
    if (startedAt < this.#notBefore) throw unanswered(this.#lastFailure);
    const onFailure = (/** @type {string} */ why) => {
      const now = performance.now();
      if (now - startedAt > STEADY_MS) this.#failures = 0;
      this.#failures++;
      const wait = backOff(this.#failures);
      this.#notBefore = now + wait;
      this.#lastFailure = why;
      this.launch.log("error", `${why}. It starts again ${wait ? `on use, after ${wait} ms` : "on next use"}.`);
    };
    try {
      return new Connection(this.launch, onFailure);
    } catch (error) {
      onFailure(whyNotRun(error));
      throw unanswered(this.#lastFailure);
    }
  }

  async close() {
    await this.#connection?.close();
  }
}
