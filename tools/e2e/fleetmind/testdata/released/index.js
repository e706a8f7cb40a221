// Runs a turn as version 0.1.0 of the plugin did, which leaves its session marked as running.
import { randomUUID } from "node:crypto";

/** @param {any} api @param {{sessionKey: string, prompt: string}} turn */
async function run(api, { sessionKey, prompt }) {
  const { runDetachedWebhookWork: detached } = await import("openclaw/plugin-sdk/webhook-request-guards");
  const { agent } = api.runtime;
  const [config, agentId] = [api.runtime.config.current(), sessionKey.split(":")[1]];
  const workspaceDir = agent.resolveAgentWorkspaceDir(config, agentId);
  await detached(() => agent.runEmbeddedAgent({
    sessionKey, agentId, prompt, config, workspaceDir, timeoutMs: 600_000, trigger: "manual", runId: randomUUID(), sessionId: sessionKey,
  }));
  // The host often fails to store the end of such a turn. That is a race, so here it is made certain.
  await agent.session.patchSessionEntry({ agentId, sessionKey, update: () => ({ status: "running", endedAt: undefined }) });
  return { content: [{ type: "text", text: agent.session.getSessionEntry({ sessionKey }).status }], details: {} };
}

export default {
  id: "released",
  register(/** @type {any} */ api) {
    api.registerTool({
      name: "run_as_released", label: "Run", description: "Runs a turn.", parameters: { type: "object", properties: {} },
      execute: (/** @type {string} */ _id, /** @type {any} */ turn) => run(api, turn),
    });
  },
};
