// Counts a family's tokens and dollars, and stops it at its limit. A runtime's adapter says when a call was made.
import { configOf } from "../host.js";
import { isCompaction, isPMRun, isSkillReview, parseSession } from "../keys.js";
import { modelsOfTurn } from "../models.js";
import { costOf, priceOf } from "../prices.js";
import { defaultRuntime, runtimeFor, runtimesAreLoaded } from "../runtimes/index.js";
import { total } from "../tokens.js";
import { markChanged, readingOf } from "./family.js";
import { activeFamily, allFamilies, meterOf, registryOf } from "./registry.js";
import { stopAsUnfit, stopFamily } from "./stop.js";

/** @import { Kit } from "../host.js" */
/** @import { Family, RunningMeter } from "./family.js" */

/** @typedef {{model?: string, prompt?: string, workspaceDir?: string}} TurnDetails What only the hook before a turn knows. */

/**
 * Starts to count a turn of a family. Where our service has not started, nothing is counted.
 * @param {Kit} kit
 * @param {Family} family
 * @param {string} sessionKey
 * @param {TurnDetails} [details]
 * @returns {RunningMeter | undefined}
 */
export function startMeter(kit, family, sessionKey, { model, prompt = "", workspaceDir } = {}) {
  if (!runtimesAreLoaded(kit)) return undefined;
  const { agentId = "" } = parseSession(sessionKey);
  const turnModel = model ?? modelsOfTurn(kit.api, { agentId, model: family.turn?.model })[0];
  const runtime = runtimeFor(kit, agentId, turnModel);

  /** @param {string} name */
  function priceFor(name) {
    const cfg = configOf(kit.api);
    return priceOf(kit.api, cfg, name) ?? priceOf(kit.api, cfg, turnModel);
  }

  const meter = (runtime ?? defaultRuntime).startMeter({
    kit,
    family,
    sessionKey,
    prompt,
    folders: [family.turn?.folder, workspaceDir].flatMap((folder) => folder || []),
    spend(tokens, callModel = turnModel, reportedCost = 0) {
      if (total(tokens) === 0) return;
      addUsage(kit, family, total(tokens), reportedCost || costOf(priceFor(callModel), tokens));
    },
    expect(tokens) {
      if (reachesLimit(family, total(tokens), costOf(priceFor(turnModel), tokens))) stopFamily(kit, family);
    },
    refuse: (cause) => stopAsUnfit(kit, family, cause),
  });
  return { ...meter, runtime: runtime?.name };
}

/**
 * Says whether a family would be at its limit with some more usage.
 * @param {Family} family
 * @param {number} tokens
 * @param {number} cost
 */
function reachesLimit({ usage, limit }, tokens, cost) {
  return usage.tokens + tokens >= limit.tokens || usage.cost + cost >= limit.cost;
}

/**
 * @param {Kit} kit
 * @param {Family} family
 * @param {number} tokens
 * @param {number} cost
 */
function addUsage(kit, family, tokens, cost) {
  family.usage.tokens += tokens;
  family.usage.cost += cost;
  if (reachesLimit(family, 0, 0)) stopFamily(kit, family);
  markChanged(family);

  // The binary reads the total of a family that it holds. It must be told of any other.
  if (family.held || isPMRun(family.key)) return;
  const report = kit.askHook("spent", { taskId: family.taskId, reading: readingOf(family) }, {});
  report.catch(() => {}); // The task's next run reports the same total.
}

/**
 * Counts a call that the host's diagnostics tell of. They alone have the calls that the host makes for a task by itself.
 * @param {Kit} kit
 * @param {any} event
 */
export function onModelCall(kit, event) {
  const { runId = "", sessionKey = "", provider, model, usage } = event;
  const isHostsOwn = isCompaction(runId) || isSkillReview(runId);
  if (!usage || !isHostsOwn) {
    meterOf(kit, runId)?.call?.(event);
    return;
  }

  // A review of skills runs in a hidden session, so only its agent says whose work it is about.
  const payer = isCompaction(runId) ? familyOfSession(kit, sessionKey) : latestFamilyOfAgent(kit, sessionKey);
  if (!payer) return;
  const price = priceOf(kit.api, configOf(kit.api), `${provider}/${model}`);
  addUsage(kit, payer, total(usage), costOf(price, usage));
}

/**
 * A session that people share belongs to a family only during that family's turn.
 * @param {Kit} kit
 * @param {string} sessionKey
 */
function familyOfSession(kit, sessionKey) {
  const { byChild, bySession } = registryOf(kit);
  const family = activeFamily(kit, sessionKey) ?? byChild.get(sessionKey);
  if (family) return family;
  return parseSession(sessionKey).taskId ? bySession.get(sessionKey) : undefined;
}

/**
 * Returns the family of the task that a session's agent has worked on last.
 * @param {Kit} kit
 * @param {string} sessionKey
 */
function latestFamilyOfAgent(kit, sessionKey) {
  const { agentId } = parseSession(sessionKey);
  const families = allFamilies(kit).filter(({ session }) => session.startsWith(`agent:${agentId}:fleetmind:`));
  return families.sort((a, b) => a.turnAt - b.turnAt).at(-1);
}
