// Readies the host's sessions for our runs, and keeps the host from running them again by itself.
import { randomUUID } from "node:crypto";
import { whyUnfit } from "./fitness.js";
import { configOf } from "./host.js";
import { isIssueSession, isOurRun, isWakeSession, parseSession } from "./keys.js";
import { modelsOfTurn, splitModel } from "./models.js";
import { billedName, priceOf } from "./prices.js";
import { activeFamily, allFamilies } from "./runs/registry.js";
import { runtimeFor } from "./runtimes/index.js";

/** @import { Api, Kit } from "./host.js" */
/** @import { Ending, Request } from "./runs/family.js" */
/** @import { Runtime } from "./runtimes/index.js" */

/**
 * Says whether any turn is in progress in a session, or in a wake that speaks for it.
 * @param {Kit} kit
 * @param {string} sessionKey
 */
export async function isInTurn(kit, sessionKey) {
  const isAwake = allFamilies(kit).some((family) => family.held && family.turn?.origin === sessionKey);
  if (isAwake) return true;
  const { resolveActiveEmbeddedRunSessionId } = await import("openclaw/plugin-sdk/agent-harness");
  return Boolean(resolveActiveEmbeddedRunSessionId(sessionKey));
}

/** How many messages of its conversation a wake is shown. */
const RECALLED_MESSAGES = 12;

/**
 * Returns the last messages in a session before a time, oldest first.
 * @param {{session: string, before: number}} question
 */
export async function recall({ session: sessionKey, before }) {
  const { readRecentUserAssistantTextForSession } = await import("openclaw/plugin-sdk/session-store-runtime");
  const { agentId = "" } = parseSession(sessionKey);
  const messages = await readRecentUserAssistantTextForSession({
    agentId,
    sessionKey,
    beforeTimestampMs: before,
    limit: RECALLED_MESSAGES,
  });
  return messages.map(({ role, text }) => ({ byPerson: role === "user", text }));
}

/**
 * Starts a turn, or returns the ending of one that may not start. The binary does not ask about that
 * beforehand, because each call of its own would wait for a busy gateway once more.
 * @param {Kit} kit
 * @param {Request} request
 * @returns {Promise<Ending | undefined>}
 */
export async function startTurn(kit, request) {
  const { api } = kit;
  const { agentId, session: sessionKey } = request;
  const models = modelsOfTurn(api, request);
  const cause = whyUnfit(kit, request, sessionKey, models);
  if (cause === "no price") {
    const unpriced = models.map(billedName).find((model) => !priceOf(api, configOf(api), model));
    return { status: "unfit", error: cause, unpriced };
  }
  if (cause) return { status: "unfit", error: cause };

  // The host may fall back from one model to the next, so the turn must suit all of their runtimes.
  const runtimes = models.flatMap((model) => runtimeFor(kit, agentId, model) ?? []);
  const settings = {
    ...originSettings(api, request),
    ...folderSettings(request, runtimes),
    ...(await routeSettings(api, request)),
  };

  // A service that a reload started counts as part of that reload, and once it is
  // over the host admits no more runs from it. So each run is admitted by itself.
  const { runDetachedWebhookWork } = await import("openclaw/plugin-sdk/webhook-request-guards");
  await runDetachedWebhookWork(async () => {
    // A run takes no folder or route of its own, so those go in its session's entry first.
    if (Object.keys(settings).length > 0) {
      const fallbackEntry = { sessionId: randomUUID(), updatedAt: Date.now() };
      await api.runtime.agent.session.patchSessionEntry({ agentId, sessionKey, fallbackEntry, update: () => settings });
    }
    await api.runtime.subagent.run(runOptions(request, runtimes));
  });
  return undefined;
}

/**
 * Returns the limits that a person has put on the session for which a turn speaks.
 * @param {Api} api
 * @param {Request} request
 */
function originSettings(api, { agentId, origin }) {
  if (!origin) return {};
  const entry = api.runtime.agent.session.getSessionEntry({ agentId, sessionKey: origin });
  if (!entry?.permissionMode) return {};
  return { permissionMode: entry.permissionMode, sessionRoot: entry.sessionRoot };
}

/**
 * Returns the settings of a session that say where it works, and whether it may write.
 * @param {Request} request
 * @param {Runtime[]} runtimes
 */
function folderSettings({ session, folder, readOnly }, runtimes) {
  /** @type {{spawnedCwd?: string, permissionMode?: "read-only", sessionRoot?: string}} */
  const settings = {};
  if (folder && !readOnly) settings.spawnedCwd = folder;

  const onlyReads = readOnly || isIssueSession(session);
  const modeWouldBlindIt = runtimes.some((runtime) => runtime.cannotReadInReadOnlyMode);
  if (onlyReads && !modeWouldBlindIt) {
    settings.permissionMode = "read-only";
    settings.sessionRoot = folder;
  }
  return settings;
}

/**
 * Returns the setting that routes a session to its task's thread, unless it is routed there already.
 * @param {Api} api
 * @param {Request} request
 */
async function routeSettings(api, { agentId, session: sessionKey, thread }) {
  if (!thread) return {};
  const store = await import("openclaw/plugin-sdk/session-store-runtime");
  const entry = api.runtime.agent.session.getSessionEntry({ agentId, sessionKey });
  const currentThread = String(store.deliveryContextFromSession(entry)?.threadId);
  if (currentThread === thread.threadId) return {};

  const context = {
    channel: thread.provider,
    to: `channel:${thread.conversationId}`,
    accountId: thread.accountId,
    threadId: thread.threadId,
  };
  return { delivery: store.normalizeSessionDeliveryState({ context }) };
}

/**
 * @param {Request} request
 * @param {Runtime[]} runtimes
 */
function runOptions({ key, session, message = "", folder, readOnly, tools, model }, runtimes) {
  let prompt = message;
  for (const runtime of runtimes) prompt = runtime.escapePrompt?.(prompt) ?? prompt;

  const options = {
    sessionKey: session,
    message: prompt,
    idempotencyKey: key,
    deliver: false,
    toolsAlsoAllow: tools,
    // The host heeds the skills and instructions in a workspace. So a reviewer's copy is only where its tools start.
    cwd: readOnly ? folder : undefined,
  };
  if (!model) return options;
  const { provider, modelId } = splitModel(model);
  return { ...options, provider, model: modelId };
}

/**
 * Closes the turns of ours that a session still shows as running. The host would run each again, whatever
 * has become of its task, and the ledger alone decides what is resumed.
 * @param {Kit} kit
 * @param {any} config The host's config.
 */
export async function closeInterruptedTurns(kit, config) {
  const { api } = kit;
  const { resolveActiveEmbeddedRunSessionId } = await import("openclaw/plugin-sdk/agent-harness");
  for (const agentId of Object.keys(config.agents?.entries ?? { main: {} })) {
    for (const { sessionKey, entry } of api.runtime.agent.session.listSessionEntries({ agentId, readOnly: true })) {
      if (entry.status !== "running") continue;
      const stillRuns = activeFamily(kit, sessionKey) || resolveActiveEmbeddedRunSessionId(sessionKey);
      if (stillRuns) continue;

      const isOurSession = parseSession(sessionKey).taskId || isIssueSession(sessionKey) || isWakeSession(sessionKey);
      const isOurs = isOurSession || (await lastTurnIsOurs(api, agentId, sessionKey, entry));
      if (isOurs) await closeTurn(api, agentId, sessionKey);
    }
  }
}

/**
 * @param {Api} api
 * @param {string} agentId
 * @param {string} sessionKey
 */
async function closeTurn(api, agentId, sessionKey) {
  const { patchSessionEntry } = await import("openclaw/plugin-sdk/session-store-runtime");
  const target = { agentId, sessionKey, preserveActivity: true };
  // The host's own plan to resume the turn would refuse every later turn there.
  // A new revision drops that plan, and also the mark of an abort.
  await patchSessionEntry({ ...target, update: () => ({ status: "killed", lifecycleRevision: randomUUID() }) });
  // Without that mark the host would go on waiting for the run, and hold up its next stop for minutes.
  await patchSessionEntry({ ...target, update: () => ({ abortedLastRun: true }) });
  api.logger.info(`fleetmind-delegation: closed an interrupted turn in ${sessionKey}`);
}

/**
 * Says whether the last turn of a session that people share is ours. The host stores each prompt under its run's id.
 * @param {Api} api
 * @param {string} agentId
 * @param {string} sessionKey
 * @param {{sessionId: string, startedAt?: number}} entry
 */
async function lastTurnIsOurs(api, agentId, sessionKey, { sessionId, startedAt = 0 }) {
  const { loadTranscriptEventsSync } = await import("openclaw/plugin-sdk/session-store-runtime");
  let messages;
  try {
    const events = loadTranscriptEventsSync({ agentId, sessionKey, sessionId });
    messages = events.flatMap((/** @type {any} */ event) => event.message ?? []);
  } catch (error) {
    api.logger.warn(
      `fleetmind-delegation: cannot tell whose turn was interrupted in ${sessionKey}, so the host may resume it: ${error}`,
    );
    return false;
  }

  const prompt = messages.findLast((message) => message.role === "user");
  if (!prompt) return false;
  // If that prompt had its answer before this turn started, the turn's own prompt was not stored yet.
  const last = messages.at(-1);
  if (last.stopReason === "stop" && last.timestamp < startedAt) return false;

  if (prompt.idempotencyKey) return isOurRun(prompt.idempotencyKey);
  // Release 0.1.0 stored its prompts under no id, and gave a session that it made its key for an id.
  return sessionId === sessionKey;
}
