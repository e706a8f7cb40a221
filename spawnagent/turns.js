// Notes what the host says of a turn, which it says only once, for a spawn later in that turn.
import { setTimeout as sleep } from "node:timers/promises";
import { declaration } from "./package.js";
import { configOf } from "./sessions.js";

/**
 * @typedef {{description: string, tools: string[]}} Overview
 * @typedef {{runId: string, has: Record<string, boolean>, calls: Set<string>}} Turn
 * @typedef {Map<string, any>} Memory
 */

/** How long a turn waits for a fresh list of presets: the agent's first, and a later one. */
const FIRST_MS = 1_000;
const LATER_MS = 100;
/** How many sessions' turns are remembered. */
const TURNS = 1_000;

/**
 * Stores a fact about a session, and forgets the session that has been quiet longest.
 * @param {Memory} memory @param {string} kind @param {string} sessionKey @param {unknown} fact
 */
function note(memory, kind, sessionKey, fact) {
  const facts = memory.get(kind) ?? memory.set(kind, new Map()).get(kind);
  facts.delete(sessionKey);
  facts.set(sessionKey, fact);
  if (facts.size > TURNS) facts.delete(facts.keys().next().value);
}

/** @param {{sessionKey: string}} session @param {Memory} memory @returns {Turn | undefined} */
export const lastTurn = ({ sessionKey }, memory) => memory.get("turns")?.get(sessionKey);

/** @param {Memory} memory @param {{agentId?: string}} context @returns {Overview} */
const overviewOf = (memory, { agentId }) =>
  memory.get(`overview ${agentId}`)?.overview ?? declaration.hooks?.find(({ id }) => id === "overview")?.fallback;

/**
 * The turn in which the host announced a call of spawn_agent. A call from outside a turn has none.
 * @param {{sessionKey: string, toolCallId: string}} call @param {Memory} memory
 */
export function turnOf({ sessionKey, toolCallId }, memory) {
  const turn = lastTurn({ sessionKey }, memory);
  return turn?.calls.has(toolCallId) ? turn : undefined;
}

/** @type {import("./loader.js").Extensions["hooks"]} */
export const hooks = {
  // The host builds tools without waiting, so their description is fetched just before.
  async overview(_event, context, { api, ask, memory }) {
    const key = `overview ${context.agentId}`;
    const slot = memory.get(key) ?? memory.set(key, {}).get(key);
    if (slot.asking) return; // The process is slow, and no turn waits for it twice.
    const timeout = slot.overview ? LATER_MS : FIRST_MS;
    const agent = api.runtime.agent.resolveAgentWorkspaceDir(configOf(api), context.agentId);
    slot.asking = ask({ agent, workspace: context.workspaceDir }, context)
      .then(
        (overview) => (slot.overview = overview),
        () => {},
      )
      .finally(() => (slot.asking = undefined));
    await Promise.race([slot.asking, sleep(timeout, undefined, { ref: false })]);
  },
  async authority(_event, context, { memory }) {
    const { getPluginRuntimeGatewayRequestScope } = await import("openclaw/plugin-sdk/plugin-runtime");
    const ofPlugins = getPluginRuntimeGatewayRequestScope()?.pluginRegistry?.tools.flatMap(({ names }) => names) ?? [];
    const names = [...overviewOf(memory, context).tools, ...ofPlugins, "spawn_agent"];
    const has = Object.fromEntries(names.map((name) => [name.toLowerCase(), context.toolAuthority.allows(name)]));
    note(memory, "turns", context.sessionKey, { runId: context.runId, has, calls: new Set() });
  },
  async bound(event, context, { ask, memory }) {
    note(memory, "bound", context.sessionKey, await ask(event, context));
  },
  call(event, context, { memory }) {
    const turn = lastTurn(context, memory);
    if (turn && turn.runId === context.runId) turn.calls.add(event.toolCallId);
  },
};

/** @type {NonNullable<import("./loader.js").Extensions["tools"]>[string]} */
const forPresetChildren = (tool, { sessionKey, sandboxed }, { memory }) =>
  !sandboxed && memory.get("bound")?.get(sessionKey) ? tool : null;

/** @type {import("./loader.js").Extensions["tools"]} */
export const tools = {
  spawn_agent: (tool, context, { memory }) => ({ ...tool, description: overviewOf(memory, context).description }),
  workspace_search: forPresetChildren,
  workspace_git: forPresetChildren,
};
