// Runs the host's own sessions_spawn as the calling session. The host marks this surface
// experimental, and it is the only way for a plugin to start a child that reports back.
import { configOf, entryOf } from "./sessions.js";

/** @typedef {import("./loader.js").Api} Api */

/** Builds the host's tools for the caller's agent and model. @param {Api} api @param {any} caller @param {object} options */
async function build(api, { agentId, agentDir, senderIsOwner, activeModel }, options) {
  const { createOpenClawCodingTools } = await import("openclaw/plugin-sdk/agent-harness");
  const config = configOf(api);
  const model = { modelProvider: activeModel?.provider, modelId: activeModel?.modelId };
  return createOpenClawCodingTools({
    config,
    agentId,
    agentDir,
    senderIsOwner,
    ...model,
    includeToolSearchControls: true,
    ...options,
  });
}

/**
 * Names the tools that the caller's agent has before a chat, a sender or a hook narrows them.
 * @param {Api} api @param {any} caller @param {string} workspaceDir
 */
export async function usualTools(api, caller, workspaceDir) {
  const asChild = entryOf(api, caller.sessionKey)?.spawnedBy && { sessionKey: caller.sessionKey };
  return (await build(api, caller, { workspaceDir, ...asChild })).map(({ name }) => name);
}

/**
 * @param {Api} api @param {any} caller @param {string | undefined} runId
 * @param {{id: string, workspace: string, confine: boolean, parentTools: string[], request: object}} call @param {AbortSignal} [signal]
 */
export async function spawn(api, caller, runId, { id, workspace, confine, parentTools, request }, signal) {
  const { sessionKey, sessionId, activeModel, deliveryContext: route } = caller;
  const entry = entryOf(api, sessionKey);
  const mode = confine && (entry?.permissionMode ?? "full") === "full" ? "workspace" : entry?.permissionMode;
  /** @type {string[]} */
  const inherited = [];
  const tools = await build(api, caller, {
    sessionKey,
    sessionId,
    runId,
    workspaceDir: workspace,
    spawnedBy: entry?.spawnedBy,
    groupId: entry?.groupId,
    groupChannel: entry?.groupChannel,
    groupSpace: entry?.space,
    senderId: caller.requesterSenderId,
    messageProvider: route?.channel ?? caller.messageChannel,
    messageTo: route?.to,
    messageThreadId: route?.threadId,
    agentAccountId: route?.accountId ?? caller.agentAccountId,
    requesterModel: activeModel?.modelId && { provider: activeModel.provider, model: activeModel.modelId },
    // Without this, the child of a read-only session could write.
    sessionPermissionPolicy: mode && { mode, root: workspace },
    inheritedToolAllowlistRef: inherited,
  });
  // Under a profile or an allow list, the host holds the child, and the turn in which the parent
  // hears back, to the tools built here. Those lack the parent's plugin and MCP tools.
  if (inherited.length > 0) inherited.push(...parentTools);
  const spawner = tools.find(({ name }) => name === "sessions_spawn");
  if (!spawner) return { status: "forbidden", error: "this session may not call sessions_spawn" };
  return (await spawner.execute(id, request, signal)).details;
}
