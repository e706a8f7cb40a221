import { randomUUID } from "node:crypto";
import { definePlugin } from "./loader.js";

export default definePlugin({
  host: {
    /** Posts text, and gives the message's id. */
    async send({ provider, accountId, conversationId, threadId, text }, { api, context }) {
      const adapter = await api.runtime.channel.outbound.loadAdapter(provider);
      if (!adapter?.sendText) throw new Error(`this gateway has no ${provider} channel to send through`);
      const sent = await adapter.sendText({ cfg: currentConfig(api, context), to: conversationId, text, threadId, accountId });
      return String(sent.messageId ?? "");
    },

    /** Runs a turn. It outlives the binary, so the next binary's wake for the same claim joins it. */
    wake({ claimId, turn }, { api, context, memory }) {
      const key = `run:${claimId}`;
      if (!memory.has(key)) memory.set(key, run(api, currentConfig(api, context), turn).finally(() => memory.delete(key)));
      return memory.get(key);
    },
  },

  hooks: {
    // Tells the binary which sessions are at work, and never holds up the call.
    after_tool_call(_event, context, { api, ask }) {
      if (!(/** @type {any} */ (api.pluginConfig)?.delegationEvents?.idleMinutes)) return;
      /** @type {string[]} */
      const lineage = [];
      for (let sessionKey = context.sessionKey; sessionKey && !lineage.includes(sessionKey); ) {
        lineage.push(sessionKey);
        sessionKey = api.runtime.agent.session.getSessionEntry({ sessionKey })?.spawnedBy;
      }
      ask({ lineage }, {}).catch(() => {});
    },
  },
});

/** A service outlives changes to other parts of the config. @param {import("./loader.js").Api} api @param {any} service @returns {any} */
const currentConfig = (api, service) => api.runtime.config.current() ?? service.config;

/** @param {import("./loader.js").Api} api @param {any} config @param {any} turn */
async function run(api, config, turn) {
  // A service that a reload started counts as part of that reload, and once it is
  // over the host admits no more runs from it. So each run is admitted by itself.
  const { runDetachedWebhookWork: detached } = await import("openclaw/plugin-sdk/webhook-request-guards");
  const { agent } = api.runtime;
  const { sessionKey, agentId } = turn;
  const { payloads = [], meta } = await detached(() =>
    agent.runEmbeddedAgent({
      ...turn,
      config,
      runId: randomUUID(),
      sessionId: agent.session.getSessionEntry({ sessionKey })?.sessionId ?? sessionKey,
      workspaceDir: agent.resolveAgentWorkspaceDir(config, agentId),
    }),
  );
  return {
    payloads: payloads.map(({ text, isError, isReasoning, isCommentary }) => ({ text, isError, isReasoning, isCommentary })),
    aborted: meta.aborted,
    timedOut: meta.timeoutPhase !== undefined,
    error: meta.error?.message,
  };
}
