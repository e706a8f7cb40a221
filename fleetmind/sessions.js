// Readies the host's sessions for our runs, and keeps the host from running them again by itself.
import { randomUUID } from "node:crypto";
import { withoutMentions } from "./claude.js";
import { isIssues, isOurRun, parseSession } from "./keys.js";
import { split } from "./models.js";
import { speaking } from "./runs.js";

/**
 * Starts a turn. A turn takes no folder, route or limit of its own, so those go in its session's entry first.
 * @param {import("./loader.js").Api} api @param {any} turn @param {boolean} onClaude
 */
export async function startTurn(
  api,
  { key, agentId, session: sessionKey, message, folder, readOnly, thread, tools, model },
  onClaude,
) {
  // A service that a reload started counts as part of that reload, and once it is
  // over the host admits no more runs from it. So each run is admitted by itself.
  const { runDetachedWebhookWork: detached } = await import("openclaw/plugin-sdk/webhook-request-guards");
  const { normalizeSessionDeliveryState, deliveryContextFromSession } =
    await import("openclaw/plugin-sdk/session-store-runtime");
  const { session } = api.runtime.agent;
  const context = thread && {
    channel: thread.provider,
    to: `channel:${thread.conversationId}`,
    accountId: thread.accountId,
    threadId: thread.threadId,
  };
  const routed =
    context &&
    String(deliveryContextFromSession(session.getSessionEntry({ agentId, sessionKey }))?.threadId) === context.threadId;
  const settings = {
    ...(folder && !readOnly && { spawnedCwd: folder }),
    // That mode would deny Claude Code its tool for reading. Our hook holds a reviewer there.
    ...((readOnly || isIssues(sessionKey)) && !onClaude && { permissionMode: "read-only", sessionRoot: folder }),
    ...(context && !routed && { delivery: normalizeSessionDeliveryState({ context }) }),
  };
  await detached(async () => {
    if (Object.keys(settings).length > 0) {
      const fallbackEntry = { sessionId: randomUUID(), updatedAt: Date.now() };
      await session.patchSessionEntry({ agentId, sessionKey, fallbackEntry, update: () => settings });
    }
    // The host heeds the skills and instructions in a workspace. So a reviewer's copy is only where its tools start.
    const cwd = readOnly ? folder : undefined;
    const override = model && { provider: split(model).provider, model: split(model).modelId };
    await api.runtime.subagent.run({
      sessionKey,
      message: onClaude ? withoutMentions(message) : message,
      idempotencyKey: key,
      deliver: false,
      toolsAlsoAllow: tools,
      cwd,
      ...override,
    });
  });
}

/**
 * Closes the turns of ours that a session still shows as running. The host would run each again, whatever
 * has become of its task, and the ledger alone decides what is resumed.
 * @param {import("./loader.js").Kit} kit @param {any} config
 */
export async function closeInterruptedTurns(kit, config) {
  const { patchSessionEntry } = await import("openclaw/plugin-sdk/session-store-runtime");
  const { resolveActiveEmbeddedRunSessionId: activeIn } = await import("openclaw/plugin-sdk/agent-harness");
  const { session } = kit.api.runtime.agent;
  for (const agentId of Object.keys(config.agents?.entries ?? { main: {} })) {
    for (const { sessionKey, entry } of session.listSessionEntries({ agentId, readOnly: true })) {
      if (entry.status !== "running" || speaking(kit, sessionKey) || activeIn(sessionKey)) continue;
      if (
        !parseSession(sessionKey).taskId &&
        !isIssues(sessionKey) &&
        !(await isOurTurn(kit.api, agentId, sessionKey, entry))
      )
        continue;
      const target = { agentId, sessionKey, preserveActivity: true };
      // The host's own plan to resume it would refuse every later turn there. A new revision drops that plan, and the mark of an abort.
      await patchSessionEntry({ ...target, update: () => ({ status: "killed", lifecycleRevision: randomUUID() }) });
      // Without that mark the host would go on waiting for the run, and hold up its next stop for minutes.
      await patchSessionEntry({ ...target, update: () => ({ abortedLastRun: true }) });
      kit.api.logger.info(`fleetmind-delegation: closed an interrupted turn in ${sessionKey}`);
    }
  }
}

/**
 * Says whether the last turn of a session that people share is ours. The host stores each prompt under the id of its run.
 * @param {import("./loader.js").Api} api @param {string} agentId @param {string} sessionKey
 * @param {{sessionId: string, startedAt?: number}} entry
 */
async function isOurTurn(api, agentId, sessionKey, { sessionId, startedAt = 0 }) {
  const { loadTranscriptEventsSync } = await import("openclaw/plugin-sdk/session-store-runtime");
  let messages;
  try {
    messages = loadTranscriptEventsSync({ agentId, sessionKey, sessionId }).flatMap(
      (/** @type {any} */ event) => event.message ?? [],
    );
  } catch (error) {
    api.logger.warn(
      `fleetmind-delegation: cannot tell whose turn was interrupted in ${sessionKey}, so the host may resume it: ${error}`,
    );
    return false;
  }
  const [prompt, last] = [messages.findLast((message) => message.role === "user"), messages.at(-1)];
  // If that prompt had its answer before this turn started, the turn's own prompt was not stored yet.
  if (!prompt || (last.stopReason === "stop" && last.timestamp < startedAt)) return false;
  // Release 0.1.0 stored its prompts under no id, and gave a session that it made its key for an id.
  return prompt.idempotencyKey ? isOurRun(prompt.idempotencyKey) : sessionId === sessionKey;
}
