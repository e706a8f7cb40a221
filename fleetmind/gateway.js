// Tells set-up and doctor how the gateway routes its chats and runs its agents. No secret of the host's goes along.
import { loadRuntimePolicy, modelsOf, priceOf, runtimeOf } from "./models.js";

/** The keys under `channels` that are no channel. */
const SHARED = ["defaults", "modelByChannel"];

/** @param {any} blocks */
const turnedOn = (blocks) => Object.keys(blocks ?? {}).filter((key) => blocks[key]?.enabled !== false);

/** Returns the backend of an agent's sandbox, if it has one. @param {any} agents @param {string} id */
export function sandboxBackend(agents, id) {
  const { mode = "off", backend = "docker" } = { ...agents?.defaults?.sandbox, ...agents?.entries?.[id]?.sandbox };
  return mode === "off" ? undefined : backend;
}

/** @param {any} exec */
const execMode = ({ mode, ask = "off", security = "full" }) =>
  mode ?? (security === "full" && ask !== "always" ? "full" : security === "deny" ? "deny" : "ask");

/** The keys, outside our own config, whose values setup may replace. */
const CHANGED =
  "alsoAllow allow deny profile mode backend scope workspaceAccess delegationMode utilityModel skipBootstrap".split(
    " ",
  );

/** Keeps the shape of some settings, and only those values. @param {any} value @returns {any} */
function outline(value, key = "") {
  if (value && typeof value === "object" && !Array.isArray(value))
    return Object.fromEntries(Object.entries(value).map(([name, inner]) => [name, outline(inner, name)]));
  return CHANGED.includes(key) ? value : null;
}

/** Becomes the Gateway of the setup package. @param {import("./loader.js").Api} api */
export async function describeGateway(api) {
  const config = /** @type {any} */ (api.config);
  const { channels, bindings, agents } = config;
  const effective = await loadRuntimePolicy();
  const describe = (/** @type {string} */ id, /** @type {any} */ entry) => ({
    models: modelsOf(api, config, id).map((name) => ({
      name,
      runtime: runtimeOf(api, config, id, name, effective),
      priced: Boolean(priceOf(config, name)),
    })),
    sandbox: sandboxBackend(agents, id),
    sandboxTools: entry.tools?.sandbox?.tools?.alsoAllow,
    execMode: execMode({ ...config.tools?.exec, ...entry.tools?.exec }),
    recaps: (entry.utilityModel ?? agents?.defaults?.utilityModel) !== "",
  });
  const { projects = {} } = /** @type {any} */ (api.pluginConfig ?? {});
  const named = [
    ...Object.values(projects).map((/** @type {any} */ p) => p.escalateTo),
    ...(config.plugins?.entries?.[api.id]?.subagent?.allowedModels ?? []),
  ];
  const entries = Object.entries(agents?.entries ?? {});
  const accounts = (/** @type {any} */ block) =>
    Object.keys(block?.accounts ?? {}).length > 0 ? turnedOn(block.accounts) : ["default"];
  return {
    command: [process.execPath, process.argv[1]],
    channels: Object.fromEntries(
      turnedOn(channels)
        .filter((id) => !SHARED.includes(id))
        .map((id) => [id, accounts(channels[id])]),
    ),
    bindings: bindings?.map((/** @type {any} */ { type, agentId, match }) => ({ type, agentId, match })),
    systemAgent: agents?.defaults?.systemAgent?.agentId ?? entries.find(([, entry]) => entry.default)?.[0],
    skipBootstrap: agents?.defaults?.skipBootstrap,
    delegationModes: Object.fromEntries(entries.map(([id, entry]) => [id, entry.subagents?.delegationMode])),
    defaultDelegationMode: agents?.defaults?.subagents?.delegationMode,
    // The empty id stands for an agent that setup would add.
    runs: Object.fromEntries(
      ["", "main", ...Object.keys(agents?.entries ?? {})].map((id) => [
        id,
        describe(id || "fleetmind-new", agents?.entries?.[id] ?? {}),
      ]),
    ),
    unpriced: named.filter((name) => name?.includes("/") && !priceOf(config, name)),
    settings: {
      agents: outline(agents ?? {}),
      plugins: { entries: { [api.id]: { ...config.plugins?.entries?.[api.id], config: api.pluginConfig } } },
    },
    models: Object.fromEntries(entries.map(([id, entry]) => [id, entry.model])),
  };
}
