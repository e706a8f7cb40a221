// Tells set-up and doctor how the gateway routes its chats and runs its agents. No secret goes along.

/** The keys under `channels` that are no channel. */
const SHARED = ["defaults", "modelByChannel"];

/** @param {any} blocks */
const turnedOn = (blocks) => Object.keys(blocks ?? {}).filter((key) => blocks[key]?.enabled !== false);

/** Returns the backend of an agent's sandbox, if it has one. @param {any} agents @param {string} id */
export function sandboxBackend(agents, id) {
  const { mode = "off", backend = "docker" } = { ...agents?.defaults?.sandbox, ...agents?.entries?.[id]?.sandbox };
  return mode === "off" ? undefined : backend;
}

/** Becomes the Gateway of the setup package. @param {any} config */
export function describeGateway({ channels, bindings, agents }) {
  const entries = Object.entries(agents?.entries ?? {});
  const accounts = (/** @type {any} */ block) => (Object.keys(block?.accounts ?? {}).length > 0 ? turnedOn(block.accounts) : ["default"]);
  return {
    command: [process.execPath, process.argv[1]],
    channels: Object.fromEntries(turnedOn(channels).filter((id) => !SHARED.includes(id)).map((id) => [id, accounts(channels[id])])),
    bindings: bindings?.map((/** @type {any} */ { type, agentId, match }) => ({ type, agentId, match })),
    systemAgent: agents?.defaults?.systemAgent?.agentId ?? entries.find(([, entry]) => entry.default)?.[0],
    skipBootstrap: agents?.defaults?.skipBootstrap,
    delegationModes: Object.fromEntries(entries.map(([id, entry]) => [id, entry.subagents?.delegationMode])),
    defaultDelegationMode: agents?.defaults?.subagents?.delegationMode,
    sandboxes: Object.fromEntries(entries.map(([id]) => [id, sandboxBackend(agents, id)])),
    models: Object.fromEntries(entries.map(([id, entry]) => [id, entry.model])),
  };
}
