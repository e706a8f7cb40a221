// Claude Code. The host tells nothing of a turn there until its end, and then reports only the last call.
// So this adapter takes each call from the records that Claude Code keeps itself.
import { closeSync, existsSync, openSync, readdirSync, readFileSync, readSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { configOf, isAnswer, pause } from "../host.js";
import { growth } from "../tokens.js";

/** @import { Kit } from "../host.js" */
/** @import { Tokens } from "../tokens.js" */
/** @import { Meter, MeteredTurn, Needs, Runtime } from "./index.js" */

/** @typedef {{id: string, model: string, toolCalls: string[], tokens: Tokens}} Call */

const PROVIDER = "anthropic";
/** How often the records are read. */
const POLL_MS = 500;
/** How long Claude Code is given to write a call down. */
const RECORDS_MS = 3_000;
/** The cause for a Claude Code whose records cannot be read. It is kept in memory until the gateway restarts. */
const UNREADABLE = "unread claude";

/** @type {Runtime} */
export const claudeCli = {
  name: "claude-cli",
  editsResults: false,
  startMeter,
  whyUnfit,
  escapePrompt: withoutMentions,
  toolCallFlags: { claude: true },
  billedAs: PROVIDER,
  // Our hook on its tool calls keeps a reviewer from writing instead.
  cannotReadInReadOnlyMode: true,
};

/**
 * Claude Code reads any file that a prompt names after an @, and asks no hook.
 * It does not see an @ that follows a word joiner.
 * @param {string} prompt
 */
export function withoutMentions(prompt) {
  return prompt.replace(/(?<![\w\u2060])@/g, "\u2060@");
}

/**
 * @param {Kit} kit
 * @param {Needs} needs
 */
function whyUnfit({ api, memory }, { agentId, confined, inFolder, sandboxed, prompt }) {
  if (confined && prompt !== withoutMentions(prompt)) return "mention";
  if (inFolder && sandboxed) return "sandboxed claude";

  const cfg = configOf(api);
  const hasOurHooks = cfg.plugins?.entries?.["fleetmind-delegation"]?.hooks?.allowConversationAccess;
  if (!hasOurTools(cfg, agentId) || !hasOurHooks) return "bare claude";

  return memory.has(UNREADABLE) ? UNREADABLE : undefined;
}

/**
 * Claude Code gets a plugin's tools only if the agent's own config allows them.
 * @param {any} cfg
 * @param {string} agentId
 */
function hasOurTools(cfg, agentId) {
  const { alsoAllow = cfg.tools?.alsoAllow, allow } = cfg.agents?.entries?.[agentId]?.tools ?? {};
  const allowed = [...(alsoAllow ?? []), ...(allow ?? [])];
  return allowed.some((name) => /^(fleetmind|group:plugins|\*$)/.test(name));
}

/**
 * @param {MeteredTurn} turn
 * @returns {Meter}
 */
function startMeter({ kit, family, prompt, folders, spend, refuse }) {
  const records = new Records(folders, prompt);
  /** @type {Map<string, Tokens>} What has been counted of each model call, by its id. */
  const counted = new Map();
  /** @type {Set<string>} The ids of the tool calls that those model calls have asked for. */
  const toolCalls = new Set();
  let answered = false;
  let killed = false;

  function countNewCalls() {
    for (const call of records.readNewCalls()) {
      for (const id of call.toolCalls) toolCalls.add(id);
      spend(growth(call.tokens, counted.get(call.id) ?? {}), `${PROVIDER}/${call.model}`);
      counted.set(call.id, call.tokens);
    }
  }

  /**
   * Goes on counting until a condition holds, or the time is up.
   * @param {() => boolean} holds
   * @param {number} ms
   */
  async function countUntil(holds, ms) {
    const deadline = Date.now() + ms;
    countNewCalls();
    while (!holds() && Date.now() < deadline) {
      await pause(25);
      countNewCalls();
    }
  }

  /** Call it once the model is known to have answered. */
  function refuseIfNothingIsRecorded() {
    if (counted.size > 0) return;
    kit.memory.set(UNREADABLE, true);
    refuse(UNREADABLE);
  }

  const poll = setInterval(countNewCalls, POLL_MS).unref();
  return {
    async beforeTool(id = "") {
      if (id.startsWith("mcp-")) {
        // A call of one of the host's tools comes with another id than it has in the records.
        const knownBefore = toolCalls.size;
        await countUntil(() => toolCalls.size > knownBefore, POLL_MS);
        return;
      }
      await countUntil(() => toolCalls.has(id), RECORDS_MS);
      refuseIfNothingIsRecorded();
    },

    stop() {
      if (!killed) killed = records.killProcess();
    },

    message(message) {
      if (isAnswer(message)) answered = true;
    },

    async end() {
      const mayStillCall = family.stopped && !killed;
      await countUntil(() => false, mayStillCall ? RECORDS_MS : POLL_MS);
      if (answered) {
        await countUntil(() => counted.size > 0, RECORDS_MS);
        refuseIfNothingIsRecorded();
      }
      clearInterval(poll);
    },
  };
}

/** The records of one turn, and of the subagents that Claude Code starts in it. Other sessions may share their folder. */
export class Records {
  /** @type {Map<string, number>} How many bytes of each file have been read. */
  #offsets = new Map();
  /** @type {string | undefined} The file of the turn's session, less its ending, once it has been found. */
  #session;
  #workFolders;
  /** The starts of the prompt's first lines, as JSON writes them. The file that gains them all is the turn's. */
  #promptLines;

  /**
   * Call it before the turn starts, since it skips what is on record already.
   * @param {string[]} workFolders Where the turn may work.
   * @param {string} prompt
   */
  constructor(workFolders, prompt) {
    this.#workFolders = [...new Set(workFolders)];
    this.#promptLines = prompt
      .split("\n")
      .map((line) => JSON.stringify(line.trim().slice(0, 200)).slice(1, -1))
      .filter(Boolean)
      .slice(0, 5);
    for (const file of this.#files({ recursive: true })) this.#offsets.set(file, statSync(file).size);
  }

  /**
   * Returns the calls that have been recorded since it was last asked.
   * One call may come several times, each with its total so far.
   * @returns {Call[]}
   */
  readNewCalls() {
    this.#session ??= this.#findSession();
    if (!this.#session) return [];

    const calls = [];
    const subagents = filesIn(this.#session, ".jsonl", { recursive: true });
    for (const file of [`${this.#session}.jsonl`, ...subagents]) {
      const lines = this.#peek(file);
      this.#offsets.set(file, (this.#offsets.get(file) ?? 0) + lines.length);
      calls.push(...callsIn(lines.toString()));
    }
    return calls;
  }

  /**
   * Ends the turn's process, and says whether it found one.
   * The host would give the process two seconds, in which it goes on calling the model.
   */
  killProcess() {
    if (!this.#session) return false;
    const sessionId = basename(this.#session);
    const noteFiles = claudeFolders("sessions").flatMap((folder) => filesIn(folder, ".json", { recursive: false }));
    try {
      const notes = noteFiles.map((file) => parseOrSkip(readFileSync(file, "utf8")));
      const ours = notes.filter((note) => note?.sessionId === sessionId);
      // Any but the latest is left from a crash.
      const pid = ours.sort((a, b) => a.startedAt - b.startedAt).at(-1)?.pid ?? 0;
      if (pid <= 1) return false;
      return process.kill(pid, "SIGKILL");
    } catch {
      return false; // It has ended by itself.
    }
  }

  /** @param {{recursive: boolean}} options */
  #files(options) {
    return this.#workFolders.flatMap(recordFoldersOf).flatMap((folder) => filesIn(folder, ".jsonl", options));
  }

  #findSession() {
    const file = this.#files({ recursive: false }).find((candidate) => {
      const lines = this.#peek(candidate);
      return this.#promptLines.every((line) => lines.includes(line));
    });
    return file?.slice(0, -".jsonl".length);
  }

  /**
   * Returns the whole lines of a file that have not been read, and leaves them unread.
   * @param {string} file
   */
  #peek(file) {
    const offset = this.#offsets.get(file) ?? 0;
    const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= offset) return Buffer.alloc(0);

    const bytes = Buffer.alloc(size - offset);
    const handle = openSync(file, "r");
    try {
      readSync(handle, bytes, 0, bytes.length, offset);
    } finally {
      closeSync(handle);
    }
    return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
  }
}

/**
 * Returns the folders of a name in the places where Claude Code may keep its state.
 * @param {string} name
 */
function claudeFolders(name) {
  const roots = [process.env.CLAUDE_CONFIG_DIR, join(homedir(), ".claude")];
  return roots.flatMap((root) => (root ? join(root, name) : [])).filter((folder) => existsSync(folder));
}

/** Claude Code cuts the name of a folder of records at this length, and adds an ending of its own. */
const MAX_FOLDER_NAME = 200;

/**
 * Claude Code names a folder of records after the folder that it works in.
 * @param {string} workFolder
 */
function recordFoldersOf(workFolder) {
  const path = existsSync(workFolder) ? realpathSync(workFolder) : workFolder;
  const name = path.replace(/[^a-zA-Z0-9]/g, "-");
  return claudeFolders("projects").flatMap((root) => {
    if (name.length <= MAX_FOLDER_NAME) return [join(root, name)];
    const shortened = readdirSync(root).filter((other) => other.startsWith(name.slice(0, MAX_FOLDER_NAME)));
    return shortened.map((other) => join(root, other));
  });
}

/**
 * @param {string} folder It need not exist.
 * @param {string} ending
 * @param {{recursive: boolean}} options
 */
function filesIn(folder, ending, { recursive }) {
  if (!existsSync(folder)) return [];
  const names = readdirSync(folder, { recursive, encoding: "utf8" });
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name));
}

/**
 * Returns the model calls in some lines of a record.
 * @param {string} text
 * @returns {Call[]}
 */
function callsIn(text) {
  const calls = [];
  for (const line of text.split("\n")) {
    if (!line.includes('"usage"')) continue; // Other lines can be long, and need no parsing.
    const entry = parseOrSkip(line);
    if (entry?.type !== "assistant") continue;
    const { id, model, usage, content } = entry.message ?? {};
    const isModelCall = id && typeof usage?.input_tokens === "number" && model !== "<synthetic>";
    if (!isModelCall) continue;

    const tokens = {
      input: usage.input_tokens,
      output: usage.output_tokens,
      cacheRead: usage.cache_read_input_tokens,
      cacheWrite: usage.cache_creation_input_tokens,
      cacheWrite1h: usage.cache_creation?.ephemeral_1h_input_tokens,
    };
    const toolCalls = Array.isArray(content) ? content.flatMap((part) => part.id ?? []) : [];
    calls.push({ id, model, tokens, toolCalls });
  }
  return calls;
}

/**
 * Broken JSON is skipped, because the meter notices a turn that has no records at all.
 * @param {string} text
 * @returns {any}
 */
function parseOrSkip(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
