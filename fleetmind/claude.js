// What we must know of Claude Code itself. The host reports only a turn's last call, so this takes each from that program's own records.
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";

/** @typedef {{id: string, model: string, toolCalls: string[], tokens: import("./models.js").Tokens}} Call */

/** @param {string} name */
const ownFolders = (name) =>
  [process.env.CLAUDE_CONFIG_DIR, join(homedir(), ".claude")].flatMap((root) =>
    root && existsSync(join(root, name)) ? join(root, name) : [],
  );

/** Claude Code names a folder of records after the one that it works in, and shortens a long name. @param {string} cwd */
function foldersOf(cwd) {
  const name = (existsSync(cwd) ? realpathSync(cwd) : cwd).replace(/[^a-zA-Z0-9]/g, "-");
  return ownFolders("projects").flatMap((root) =>
    (name.length <= 200 ? [name] : readdirSync(root).filter((other) => other.startsWith(name.slice(0, 200)))).map(
      (one) => join(root, one),
    ),
  );
}

/** @param {string} line @returns {any} */
function parse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return undefined; // Whoever reads notices a turn that has no records.
  }
}

/** @param {any} entry @returns {Call[]} */
function callIn(entry) {
  const { id, model, usage, content } = entry?.type === "assistant" ? (entry.message ?? {}) : /** @type {any} */ ({});
  if (!id || typeof usage?.input_tokens !== "number" || model === "<synthetic>") return [];
  const tokens = {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
    cacheWrite1h: usage.cache_creation?.ephemeral_1h_input_tokens,
  };
  return [{ id, model, tokens, toolCalls: Array.isArray(content) ? content.flatMap((part) => part.id ?? []) : [] }];
}

/** Claude Code reads any file that a prompt names after an @, and asks no hook. It does not see one that follows a word joiner. */
const MENTION = /(?<![\w\u2060])@/g;

/** @param {string} prompt */
export const withoutMentions = (prompt) => prompt.replace(MENTION, "\u2060@");

/** The records of one turn, and of the subagents that Claude Code starts in it. Other sessions may share their folder. */
export class Records {
  /** How far each file has been read. @type {Map<string, number>} */
  #read = new Map();
  /** The file of the turn's session, less its ending. @type {string | undefined} */
  #session;
  #folders;
  #mark;

  /** Call it before the turn starts. @param {string[]} cwds Where it may work. @param {string} prompt */
  constructor(cwds, prompt) {
    this.#folders = () => [...new Set(cwds)].flatMap(foldersOf).filter((folder) => existsSync(folder));
    this.#mark = prompt
      .split("\n")
      .map((line) => JSON.stringify(line.trim().slice(0, 200)).slice(1, -1))
      .filter(Boolean)
      .slice(0, 5);
    for (const folder of this.#folders())
      for (const file of this.#filesIn(folder, true)) this.#read.set(file, statSync(file).size);
  }

  /** @param {string} folder @param {boolean} recursive */
  #filesIn = (folder, recursive) =>
    (existsSync(folder) ? readdirSync(folder, { recursive, encoding: "utf8" }) : [])
      .filter((name) => name.endsWith(".jsonl"))
      .map((name) => join(folder, name));

  /** Returns the whole lines of a file that have not been read. @param {string} file */
  #unread(file) {
    const from = this.#read.get(file) ?? 0;
    const bytes = Buffer.alloc(Math.max((statSync(file, { throwIfNoEntry: false })?.size ?? 0) - from, 0));
    if (bytes.length === 0) return bytes;
    const handle = openSync(file, "r");
    readSync(handle, bytes, 0, bytes.length, from);
    closeSync(handle);
    return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  }

  /** Ends the turn's process, and says whether it found one. The host would give it two seconds, in which it goes on calling the model. */
  kill() {
    const notes = ownFolders("sessions").flatMap((folder) =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".json"))
        .map((name) => join(folder, name)),
    );
    try {
      const running = notes
        .map((file) => parse(readFileSync(file, "utf8")))
        .filter((note) => this.#session && note?.sessionId === basename(this.#session));
      const latest = running.sort((a, b) => a.startedAt - b.startedAt).at(-1); // Any other is left from a crash.
      return latest?.pid > 1 && process.kill(latest.pid, "SIGKILL");
    } catch {
      return false; // It has ended by itself.
    }
  }

  /** Returns the calls that have been recorded since it was last asked. One call may come several times, each with its total so far. @returns {Call[]} */
  more() {
    const isOurs = (/** @type {string} */ file) =>
      [this.#unread(file)].some((text) => this.#mark.every((line) => text.includes(line)));
    this.#session ??= this.#folders()
      .flatMap((folder) => this.#filesIn(folder, false))
      .find(isOurs)
      ?.slice(0, -".jsonl".length);
    if (!this.#session) return [];
    return [`${this.#session}.jsonl`, ...this.#filesIn(this.#session, true)].flatMap((file) => {
      const text = this.#unread(file);
      this.#read.set(file, (this.#read.get(file) ?? 0) + text.length);
      return text
        .toString()
        .split("\n")
        .filter((line) => line.includes('"usage"'))
        .map(parse)
        .flatMap(callIn);
    });
  }
}
