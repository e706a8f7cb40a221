// The calls that the binary makes on the host.
import { definePlugin } from "./loader.js";
import { childrenOf, configOf, entryOf, foldersOf, goneOf } from "./sessions.js";
import { spawn, usualTools } from "./spawn.js";
import { hooks, lastTurn, tools, turnOf } from "./turns.js";

export default definePlugin({
  surfaces: [
    "runtime.agent.session.getSessionEntry",
    "runtime.agent.session.listSessionEntries",
    "agent-harness#createOpenClawCodingTools",
    "agent-runtime#loadModelCatalog",
  ],

  hooks,
  tools,
  host: {
    session(sessionKey, { api }) {
      const entry = entryOf(api, sessionKey);
      return entry && { spawnedBy: entry.spawnedBy, label: entry.label, createdAt: entry.createdAt };
    },
    folders: (_, { api, context }) => foldersOf(api, context),
    children: (parent, { api }) => childrenOf(api, parent),
    gone: (keys, { api }) => goneOf(api, keys),
    hasRead: (_, { memory, context }) => lastTurn(context, memory)?.has.read === true,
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
      const forChildren = configOf(api).tools?.subagents?.tools;
      return turn && { has: turn.has, usual: await usualTools(api, context, workspace), forChildren };
    },
    spawn: (call, { api, memory, context, signal }) =>
      spawn(api, context, turnOf(context, memory)?.runId, call, signal),
  },
  extra: (api) => ({
    workspaces: Object.keys(api.config.agents?.entries ?? {}).map((id) =>
      api.runtime.agent.resolveAgentWorkspaceDir(api.config, id),
    ),
  }),
});
