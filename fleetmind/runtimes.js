// One adapter for each runtime that a run may be on: what it needs, and how its model calls are counted.
import { isDeepStrictEqual } from "node:util";
import { Records, withoutMentions } from "./claude.js";
import { sandboxBackend } from "./gateway.js";
import { isIssues, isPMsRun, parseSession } from "./keys.js";
import { configOf, costOf, loadRuntimePolicy, modelsOf, priceOf, runtimeOf } from "./models.js";
import * as runs from "./runs.js";

/**
 * @typedef {import("./loader.js").Kit} Kit @typedef {import("./runs.js").Family} Family @typedef {import("./models.js").Tokens} Tokens
 * @typedef {{confined?: boolean, readOnly?: boolean, sandbox: any, agentId: string, prompt: string}} Asked What a run asks of its runtime.
 *
 * @typedef {object} Meter Counts one turn.
 * @property {(message: any) => void} [message] Is given each reply that the host writes down.
 * @property {(event: any) => void} [call] Is given each call that its diagnostics tell of.
 * @property {(data: any) => void} [usage] Is given each event of the host's usage stream.
 * @property {(toolCallId?: string) => Promise<void>} [beforeTool] Counts the call that asks for a tool, if it can, before that runs.
 * @property {() => void} [stop] Comes just before the host is told to.
 * @property {() => Promise<void> | void} [end]
 *
 * @typedef {{kit: Kit, family: Family, sessionKey: string, spend: (tokens: Tokens, model?: string, cost?: number) => void, expect: (tokens: Tokens) => void, prompt: string, cwds: string[]}} Start
 * @typedef {{unfit?: (kit: Kit, asked: Asked) => string | undefined, meter: (start: Start) => Meter}} Adapter
 */

export const CLAUDE = "claude-cli";
const LOOK_MS = 500;
/** How long Claude Code is given to write a call down. */
const RECORDS_MS = 3_000;

/** @param {Tokens} tokens */
const total = ({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }) => input + output + cacheRead + cacheWrite;

const KINDS = /** @type {const} */ (["input", "output", "cacheRead", "cacheWrite", "cacheWrite1h"]);

/** @param {Tokens} now @param {Tokens} before @returns {Tokens} */
const since = (now, before) =>
  Object.fromEntries(KINDS.map((kind) => [kind, Math.max((now[kind] ?? 0) - (before[kind] ?? 0), 0)]));

/** @param {Tokens} a @param {Tokens} b @returns {Tokens} */
const plus = (a, b) => Object.fromEntries(KINDS.map((kind) => [kind, (a[kind] ?? 0) + (b[kind] ?? 0)]));

/** Returns two ways to report the same calls, of which each may miss some. Whichever is ahead counts. @param {Start["spend"]} spend @returns {Start["spend"][]} */
function twoSources(spend) {
  let counted = {};
  return [{}, {}].map((sum) => (tokens, model, cost) => {
    const more = since((sum = plus(sum, tokens)), counted);
    counted = plus(counted, more);
    spend(more, model, total(more) === total(tokens) ? cost : undefined);
  });
}

/** @param {any} usage As the host has it, where some providers give only the total. @returns {Tokens} */
const tokensOf = (usage = {}) => ({
  ...usage,
  input: Math.max(usage.input ?? 0, (usage.totalTokens ?? 0) - total({ ...usage, input: 0 })),
});

/** @type {Record<string, Adapter>} */
const adapters = {
  // The host writes down each call, except one for a tool that is not there. Its diagnostics have that too, unless they are off.
  openclaw: {
    meter({ family, spend }) {
      const [written, diagnosed] = twoSources(spend);
      return {
        message(message) {
          if (total(tokensOf(message.usage)) === 0 && runs.isAnswer(message)) family.usage.unreported++;
          written(tokensOf(message.usage), `${message.provider}/${message.model}`, message.usage?.cost?.total);
        },
        call: ({ usage, provider, model }) => diagnosed(tokensOf(usage), `${provider}/${model}`),
      };
    },
  },

  // A stream has a snapshot of the last call, once that call's tools have run, and may repeat it. Before that it has the turn's
  // output so far, but not if Codex has resumed an earlier thread. Then only its numbers tell a new snapshot from a repeat.
  codex: {
    // Its own sandbox reads everything, and it refuses a call that a hook has rewritten.
    unfit: (_kit, { confined, sandbox }) => (confined && !sandbox.sandboxed ? "bare codex" : undefined),
    meter({ family: { lastCalls }, sessionKey, spend, expect }) {
      const [streamed, written] = twoSources(spend);
      /** The turn's output, and how many calls have yet to have their snapshot. */
      let [output, awaited] = [0, 0];
      let hasOutputs = false;
      const last = () => lastCalls.get(sessionKey) ?? {};
      const count = () => {
        awaited = Math.max(awaited - 1, 0);
        streamed(hasOutputs ? { ...last(), output: 0 } : last());
      };
      return {
        usage({
          outputTokens,
          inputTokens,
          activeContextTokens = inputTokens,
          cachedInputTokens: cacheRead = 0,
          cacheWriteInputTokens: cacheWrite = 0,
        }) {
          if (outputTokens !== undefined) {
            streamed({ output: outputTokens - output });
            [output, awaited, hasOutputs] = [outputTokens, hasOutputs ? awaited + 1 : 1, true];
            expect(last()); // By the time of its snapshot, the next call is on its way.
          } else if (inputTokens !== undefined) {
            const call = {
              input: inputTokens - cacheRead - cacheWrite,
              output: activeContextTokens - inputTokens,
              cacheRead,
              cacheWrite,
            };
            if (hasOutputs ? awaited === 0 : isDeepStrictEqual(call, last())) return;
            lastCalls.set(sessionKey, call);
            count();
          }
        },
        async beforeTool() {
          if (hasOutputs) return;
          awaited = 1;
          expect(last());
        },
        message: ({ usage }) => written(tokensOf(usage)), // The last of a turn has its total, or on a resumed thread its last call.
        end() {
          while (awaited > 0) count(); // A call that was stopped before its snapshot had at least as much as the one before.
        },
      };
    },
  },

  // The host reports nothing until the turn's end, and never its start.
  [CLAUDE]: {
    unfit({ api, memory }, { agentId, confined, prompt }) {
      if (confined && prompt !== withoutMentions(prompt)) return "mention";
      const cfg = configOf(api);
      const { alsoAllow = cfg.tools?.alsoAllow, allow } = cfg.agents?.entries?.[agentId]?.tools ?? {};
      const hasTools = [...(alsoAllow ?? []), ...(allow ?? [])].some((name) =>
        /^(fleetmind|group:plugins|\*$)/.test(name),
      );
      if (!hasTools || !cfg.plugins?.entries?.["fleetmind-delegation"]?.hooks?.allowConversationAccess)
        return "bare claude";
      return memory.has("unread claude") ? "unread claude" : undefined;
    },
    meter({ kit, family, spend, prompt, cwds }) {
      const records = new Records(cwds, prompt);
      /** @type {Map<string, Tokens>} */
      const calls = new Map();
      /** The tool calls whose model call is on record. @type {Set<string>} */
      const tools = new Set();
      let [answered, killed] = [false, false];
      const look = () => {
        for (const { id, model, tokens, toolCalls } of records.more()) {
          toolCalls.forEach((toolCall) => tools.add(toolCall));
          spend(since(tokens, calls.get(id) ?? {}), `anthropic/${model}`);
          calls.set(id, tokens);
        }
      };
      const waitFor = async (/** @type {() => unknown} */ holds, /** @type {number} */ ms) => {
        for (const until = Date.now() + ms; (look(), !holds()) && Date.now() < until;)
          await new Promise((resolve) => setTimeout(resolve, 25).unref());
        return holds();
      };
      const unread = () => (kit.memory.set("unread claude", true), runs.refuse(kit, family, "unread claude"));
      const timer = setInterval(look, LOOK_MS).unref();
      return {
        async beforeTool(id = "") {
          // A call of one of the host's tools comes with another id than it has in the records.
          const [isOwn, known] = [!id.startsWith("mcp-"), tools.size];
          await waitFor(() => (isOwn ? tools.has(id) : tools.size > known), isOwn ? RECORDS_MS : LOOK_MS);
          if (isOwn && calls.size === 0) unread();
        },
        stop: () => void (killed ||= records.kill()),
        message: (message) => void (answered ||= runs.isAnswer(message)),
        async end() {
          await waitFor(() => false, family.stopped && !killed ? RECORDS_MS : LOOK_MS);
          if (answered && !(await waitFor(() => calls.size, RECORDS_MS))) unread();
          clearInterval(timer);
        },
      };
    },
  },
};

/**
 * Keeps a tool from ending a turn on Codex. The host would interrupt it there once its next call has begun, then ask the model
 * for last words, and report the usage of neither.
 * @param {any} tool @param {{sessionKey?: string}} caller @param {Kit} kit
 */
export const forRuntime = (tool, { sessionKey }, kit) =>
  tool && {
    ...tool,
    async execute(/** @type {unknown[]} */ ...args) {
      const result = await tool.execute(...args);
      return runs.turnIn(kit, sessionKey)?.meter?.runtime === "codex" ? { ...result, terminate: false } : result;
    },
  };

/** Loads what must then answer without a wait. @param {Kit} kit */
export async function prepare({ memory }) {
  memory.set("runtime policy", await loadRuntimePolicy());
}

/** @param {Kit} kit @param {string} agentId @param {string} model */
export const runtimeFor = ({ api, memory }, agentId, model) =>
  runtimeOf(api, configOf(api), agentId, model, memory.get("runtime policy"));

/** Says whether the host has a session in a sandbox, and what that may do in its folder. @param {import("./loader.js").Api} api @param {string} sessionKey */
export const sandboxOf = (api, sessionKey) =>
  api.runtime.sandbox.resolveWorkspaceAuthority({
    config: configOf(api),
    agentId: parseSession(sessionKey).agentId,
    sessionKey,
  });

/**
 * Names what keeps a run from being stopped, counted or confined on some models. The binary has the words for it.
 * @param {Kit} kit @param {any} turn @param {string} session The turn's own, or a descendant's. @param {string[]} models
 */
export function unfit(kit, turn, session, models, prompt = "") {
  if (isPMsRun(turn.key) && !isIssues(session)) return undefined; // A person would run that same session on the same model.
  const { agentId = "" } = parseSession(session);
  const [cfg, sandbox] = [configOf(kit.api), sandboxOf(kit.api, session)];
  if (turn.folder && !turn.readOnly && sandbox.sandboxed) {
    if (sandboxBackend(cfg.agents, agentId) === "ssh") return "remote sandbox";
    if (sandbox.workspaceAccess !== "rw") return "closed sandbox";
  }
  for (const model of models) {
    const adapter = adapters[runtimeFor(kit, agentId, model)];
    if (!adapter && (turn.folder || isIssues(session) || turn.left?.tokens || turn.left?.cost)) return "other runtime";
    if (turn.left?.cost && !priceOf(cfg, model)) return "no price";
    const cause = adapter?.unfit?.(kit, { ...turn, agentId, sandbox, prompt });
    if (cause) return cause;
  }
  return undefined;
}

/** Returns the models that one of our turns may run on. @param {Kit} kit @param {any} turn */
export const modelsFor = ({ api }, { agentId, model }) => (model ? [model] : modelsOf(api, configOf(api), agentId));

/**
 * Starts to count a turn of a family.
 * @param {Kit} kit @param {Family} family @param {{sessionKey: string, model?: string, prompt?: string, workspaceDir?: string}} turn
 * @returns {Meter & {runtime: string}}
 */
export function meterFor(kit, family, { sessionKey, model, prompt = "", workspaceDir }) {
  const { agentId = "" } = parseSession(sessionKey);
  const usual = model ?? modelsFor(kit, { agentId, model: family.turn?.model })[0];
  /** @type {Start["spend"]} */
  const spend = (tokens, model = usual, cost) => {
    const cfg = configOf(kit.api);
    if (total(tokens) > 0)
      runs.spend(kit, family, total(tokens), cost || costOf(priceOf(cfg, model) ?? priceOf(cfg, usual), tokens));
  };
  const expect = (/** @type {Tokens} */ tokens) =>
    runs.stopAtLimit(kit, family, total(tokens), costOf(priceOf(configOf(kit.api), usual), tokens));
  const runtime = runtimeFor(kit, agentId, usual);
  const cwds = [family.turn?.folder, workspaceDir].filter(Boolean);
  return {
    runtime,
    ...(adapters[runtime] ?? adapters.openclaw).meter({ kit, family, sessionKey, spend, expect, prompt, cwds }),
  };
}

/** Counts a call that the host's diagnostics tell of. They alone have those that it makes for a task by itself. @param {Kit} kit @param {any} event */
export function onCall(kit, event) {
  const { runId = "", sessionKey = "", provider, model, usage } = event;
  if (!usage || !/:compaction:|^skill-workshop-review:/.test(runId)) return runs.meterOf(kit, runId)?.call?.(event);
  const family = runs.payerOf(kit, sessionKey, runId.includes(":compaction:"));
  if (family) runs.spend(kit, family, total(usage), costOf(priceOf(configOf(kit.api), `${provider}/${model}`), usage));
}
