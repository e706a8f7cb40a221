// Tells setup and doctor how the gateway routes its chats and runs its agents. No secret of the host's goes along.
import { sandboxBackend } from "./host.js";
import { modelsOfAgent } from "./models.js";
import { mentionsOfPeople } from "./people.js";
import { priceOf } from "./prices.js";
import { importRuntimePolicy, resolveRuntimeName } from "./runtimes/index.js";

/** @import { Api } from "./host.js" */
/** @import { RuntimePolicy } from "./runtimes/index.js" */

/** The keys under `channels` that are not channels. */
const NOT_CHANNELS = ["defaults", "modelByChannel"];

/** The keys, outside our own config, whose values setup may replace. */
const REPLACEABLE = [
  "alsoAllow",
  "allow",
  "deny",
  "profile",
  "mode",
  "backend",
  "scope",
  "workspaceAccess",
  "delegationMode",
  "utilityModel",
  "skipBootstrap",
];

/**
 * The result becomes the Gateway of the Go package setup.
 * @param {Api} api
 */
export async function describeGateway(api) {
  const config = /** @type {any} */ (api.config);
  const { channels, bindings, agents } = config;
  const defaults = agents?.defaults;
  /** @type {[string, any][]} */
  const entries = Object.entries(agents?.entries ?? {});
  const defaultAgent = entries.find(([, entry]) => entry.default)?.[0];
  const ourEntry = config.plugins?.entries?.[api.id];

  // The empty id stands for an agent that setup would add.
  const agentIds = ["", "main", ...entries.map(([id]) => id)];
  const accounts = accountsByChannel(channels);
  const hasApprover = ourEntry?.config?.reviewerSenderIds?.length > 0;
  const policy = await importRuntimePolicy();

  return {
    channels: accounts,
    people: hasApprover ? [] : await mentionsOfPeople(api, accounts),
    bindings: bindings?.map((/** @type {any} */ { type, agentId, match }) => ({ type, agentId, match })),
    systemAgent: defaults?.systemAgent?.agentId ?? defaultAgent,
    skipBootstrap: defaults?.skipBootstrap,
    delegationModes: Object.fromEntries(entries.map(([id, entry]) => [id, entry.subagents?.delegationMode])),
    defaultDelegationMode: defaults?.subagents?.delegationMode,
    runs: Object.fromEntries(agentIds.map((id) => [id, describeAgent(api, id, policy)])),
    unpriced: unpricedModels(api),
    settings: {
      agents: outline(agents ?? {}),
      plugins: { entries: { [api.id]: { ...ourEntry, config: api.pluginConfig } } },
    },
    models: Object.fromEntries(entries.map(([id, entry]) => [id, entry.model])),
  };
}

/**
 * Says how the host would run an agent.
 * @param {Api} api
 * @param {string} id
 * @param {RuntimePolicy} policy
 */
function describeAgent(api, id, policy) {
  const cfg = /** @type {any} */ (api.config);
  const entry = cfg.agents?.entries?.[id] ?? {};
  const agentId = id || "fleetmind-new";
  const utilityModel = entry.utilityModel ?? cfg.agents?.defaults?.utilityModel;
  return {
    models: modelsOfAgent(api, cfg, agentId).map((name) => ({
      name,
      runtime: resolveRuntimeName(api, { cfg, agentId, model: name, policy }),
      priced: Boolean(priceOf(api, cfg, name)),
    })),
    sandbox: sandboxBackend(cfg.agents, agentId),
    sandboxTools: entry.tools?.sandbox?.tools?.alsoAllow,
    execMode: execMode({ ...cfg.tools?.exec, ...entry.tools?.exec }),
    recaps: utilityModel !== "",
  };
}

/**
 * Says whether commands run unasked. The host takes a mode, or the pair of `ask` and `security`.
 * @param {{mode?: string, ask?: string, security?: string}} exec
 */
function execMode({ mode, ask = "off", security = "full" }) {
  if (mode) return mode;
  if (security === "deny") return "deny";
  return security === "full" && ask !== "always" ? "full" : "ask";
}

/**
 * Returns the models that a task may name or be escalated to, and that have no price.
 * @param {Api} api
 */
function unpricedModels(api) {
  const cfg = /** @type {any} */ (api.config);
  const { projects = {} } = /** @type {any} */ (api.pluginConfig ?? {});
  const escalations = Object.values(projects).map((/** @type {any} */ project) => project.escalateTo);
  const allowed = cfg.plugins?.entries?.[api.id]?.subagent?.allowedModels ?? [];
  return [...escalations, ...allowed].filter((name) => name?.includes("/") && !priceOf(api, cfg, name));
}

/** @param {any} blocks */
const enabledKeys = (blocks) => Object.keys(blocks ?? {}).filter((key) => blocks[key]?.enabled !== false);

/**
 * Returns the accounts that are turned on, in each channel that is.
 * @param {any} channels
 */
function accountsByChannel(channels) {
  /** @type {Record<string, string[]>} */
  const byChannel = {};
  for (const id of enabledKeys(channels)) {
    if (NOT_CHANNELS.includes(id)) continue;
    const accounts = channels[id]?.accounts ?? {};
    byChannel[id] = Object.keys(accounts).length > 0 ? enabledKeys(accounts) : ["default"];
  }
  return byChannel;
}

/**
 * Keeps the shape of some settings, and of their values only those that setup may replace.
 * @param {any} value
 * @returns {any}
 */
function outline(value, key = "") {
  const isBlock = value && typeof value === "object" && !Array.isArray(value);
  if (!isBlock) return REPLACEABLE.includes(key) ? value : null;
  return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, outline(inner, name)]));
}
