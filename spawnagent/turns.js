// Notes what the host says of a turn, which it says only once, for a spawn later in that turn.
import { setTimeout as sleep } from "node:timers/promises";
import { declaration } from "./package.js";

/**
 * @typedef {{description: string, tools: string[]}} Menu
 * @typedef {{runId: string, has: Record<string, boolean>, calls: Set<string>}} Turn
 * @typedef {Map<string, any>} Memory
 */

/** How long a turn waits for a fresh list of presets: the agent's first, and a later one. */
const FIRST_MS = 1_000;
const LATER_MS = 100;
/** How many sessions' turns are remembered. */
const TURNS = 1_000;

/** @param {Memory} memory @returns {Map<string, Turn>} */
const turnsIn = (memory) => memory.get("turns") ?? memory.set("turns", new Map()).get("turns");

/** @param {Memory} memory @param {{agentId?: string}} context @returns {Menu} */
const menuOf = (memory, { agentId }) =>
  memory.get(`menu ${agentId}`)?.menu ?? declaration.hooks?.find(({ id }) => id === "menu")?.fallback;

/**
 * The turn in which the host announced a call of spawn_agent. A call from outside a turn has none.
 * @param {{sessionKey: string, toolCallId: string}} call @param {Memory} memory
 */
export function turnOf({ sessionKey, toolCallId }, memory) {
  const turn = turnsIn(memory).get(sessionKey);
  return turn?.calls.has(toolCallId) ? turn : undefined;
}

/** @type {import("./loader.js").Extensions["hooks"]} */
export const hooks = {
  // The host builds tools without waiting, so their description is fetched just before.
  async menu(_event, context, { api, ask, memory }) {
    const key = `menu ${context.agentId}`;
    const slot = memory.get(key) ?? memory.set(key, {}).get(key);
    if (slot.asking) return; // The process is slow, and no turn waits for it twice.
    const timeout = slot.menu ? LATER_MS : FIRST_MS;
    const agent = api.runtime.agent.resolveAgentWorkspaceDir(/** @type {any} */ (api.runtime.config.current()), context.agentId);
    slot.asking = ask({ agent, workspace: context.workspaceDir }, context)
      .then((menu) => (slot.menu = menu), () => {})
      .finally(() => (slot.asking = undefined));
    await Promise.race([slot.asking, sleep(timeout, undefined, { ref: false })]);
  },
  async authority(_event, context, { memory }) {
    const { getPluginRuntimeGatewayRequestScope } = await import("openclaw/plugin-sdk/plugin-runtime");
    const ofPlugins = getPluginRuntimeGatewayRequestScope()?.pluginRegistry?.tools.flatMap(({ names }) => names) ?? [];
    const names = [...menuOf(memory, context).tools, ...ofPlugins, "spawn_agent"];
    const has = Object.fromEntries(names.map((name) => [name.toLowerCase(), context.toolAuthority.allows(name)]));
    const turns = turnsIn(memory);
    turns.delete(context.sessionKey);
    turns.set(context.sessionKey, { runId: context.runId, has, calls: new Set() });
    if (turns.size > TURNS) turns.delete(turns.keys().next().value ?? "");
  },
  call(event, context, { memory }) {
    const turn = turnsIn(memory).get(context.sessionKey);
    if (turn && turn.runId === context.runId) turn.calls.add(event.toolCallId);
  },
};

/** @type {import("./loader.js").Extensions["tools"]} */
export const tools = {
  spawn_agent: (tool, context, { memory }) => ({ ...tool, description: menuOf(memory, context).description }),
};
