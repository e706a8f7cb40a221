// The calls that the binary makes on the host.
import { definePlugin } from "./loader.js";
import { hooks, tools, turnOf } from "./turns.js";

/** @typedef {import("./loader.js").Api} Api */

/** @param {Api} api @returns {any} */
const configOf = (api) => api.runtime.config.current();

/** @param {Api} api @param {string} sessionKey */
const entryOf = (api, sessionKey) => api.runtime.agent.session.getSessionEntry({ sessionKey });

/**
 * Builds the host's own tools as the calling session. The host marks this surface
 * experimental, and it is the only way for a plugin to spawn a child that reports back.
 * @param {Api} api @param {any} caller @param {string} runId @param {string} workspaceDir
 */
async function hostTools(api, caller, runId, workspaceDir) {
  const { createOpenClawCodingTools } = await import("openclaw/plugin-sdk/agent-harness");
  const { agentId, agentDir, sessionKey, sessionId, senderIsOwner, activeModel, deliveryContext: route } = caller;
  const entry = entryOf(api, sessionKey);
  return createOpenClawCodingTools({
    ...{ config: configOf(api), agentId, agentDir, sessionKey, sessionId, runId, workspaceDir, senderIsOwner },
    ...{ spawnedBy: entry?.spawnedBy, groupId: entry?.groupId, groupChannel: entry?.groupChannel, groupSpace: entry?.space },
    senderId: caller.requesterSenderId,
    messageProvider: route?.channel ?? caller.messageChannel,
    messageTo: route?.to,
    messageThreadId: route?.threadId,
    agentAccountId: route?.accountId ?? caller.agentAccountId,
    modelProvider: activeModel?.provider,
    modelId: activeModel?.modelId,
    requesterModel: activeModel?.modelId && { provider: activeModel.provider, model: activeModel.modelId },
    // Without this, the child of a read-only session could write.
    sessionPermissionPolicy: entry?.permissionMode && { mode: entry.permissionMode, root: entry.sessionRoot ?? workspaceDir },
    includeToolSearchControls: true,
  });
}

/** The sessions_spawn that "turn" built, by the context of its tool call. @type {WeakMap<object, any>} */
const spawners = new WeakMap();

export default definePlugin({
  hooks,
  tools,
  host: {
    session(sessionKey, { api }) {
      const entry = entryOf(api, sessionKey);
      return entry && { spawnedBy: entry.spawnedBy, label: entry.label, createdAt: entry.createdAt };
    },
    workspace: (_, { api, context }) =>
      entryOf(api, context.sessionKey)?.spawnedWorkspaceDir ?? api.runtime.agent.resolveAgentWorkspaceDir(configOf(api), context.agentId),
    async model({ name, agentId }, { api }) {
      const { loadModelCatalog } = await import("openclaw/plugin-sdk/agent-runtime");
      const [cfg, models] = [configOf(api), api.runtime.modelConfig];
      const forSubagents = cfg.agents?.entries?.[agentId]?.subagents?.model ?? cfg.agents?.defaults?.subagents?.model;
      const preferred = forSubagents?.primary ?? forSubagents;
      const { provider: defaultProvider, model: defaultModel } = models.resolveDefaultModelForAgent({ cfg, agentId });
      const catalog = await loadModelCatalog({ config: cfg, agentId, readOnly: true });
      const raw = name || (typeof preferred === "string" ? preferred : `${defaultProvider}/${defaultModel}`);
      const found = models.resolveAllowedModelRef({ cfg, catalog, raw, defaultProvider, defaultModel, agentId });
      if ("error" in found) return { preferred: Boolean(preferred) };
      const { provider, model } = found.ref;
      return {
        ref: found.key,
        listed: catalog.some((row) => row.provider === provider && row.id === model),
        runtime: models.resolveModelRuntimePolicy({ config: cfg, provider, modelId: model, agentId }).policy?.id,
        preferred: Boolean(preferred),
      };
    },
    async turn({ workspace }, { api, memory, context }) {
      const turn = turnOf(context, memory);
      if (!turn) return null;
      const built = await hostTools(api, context, turn.runId, workspace);
      spawners.set(context, built.find((tool) => tool.name === "sessions_spawn"));
      return { has: turn.has, usual: built.map((tool) => tool.name) };
    },
    async spawn({ id, request }, { context, signal }) {
      const spawner = spawners.get(context);
      if (!spawner) return { status: "forbidden", error: "this session may not call sessions_spawn" };
      return (await spawner.execute(id, request, signal)).details;
    },
  },
  extra: (api) => ({
    command: [process.execPath, process.argv[1]],
    workspaces: Object.keys(api.config.agents?.entries ?? {}).map((id) => api.runtime.agent.resolveAgentWorkspaceDir(api.config, id)),
  }),
});
