// Finds what would keep a run from being stopped, counted or confined. The binary has the words for each cause.
import { configOf, sandboxBackend, sandboxOf } from "./host.js";
import { isIssueSession, isPMRun, parseSession } from "./keys.js";
import { priceOf } from "./prices.js";
import { runtimeFor } from "./runtimes/index.js";

/** @import { Kit } from "./host.js" */
/** @import { Request } from "./runs/family.js" */

/**
 * Returns the cause for which a request may not run on some models, if there is one.
 * @param {Kit} kit
 * @param {Request} request
 * @param {string} sessionKey The request's own session, or a descendant's.
 * @param {string[]} models
 * @returns {string | undefined}
 */
export function whyUnfit(kit, request, sessionKey, models, prompt = "") {
  const forIssue = isIssueSession(sessionKey);
  // A person would run the PM's own session on the same model.
  if (isPMRun(request.key) && !forIssue) return undefined;

  const { agentId = "" } = parseSession(sessionKey);
  const cfg = configOf(kit.api);
  const sandbox = sandboxOf(kit.api, sessionKey);
  const writesInFolder = request.folder && !request.readOnly;
  if (writesInFolder && sandbox.sandboxed) {
    if (sandboxBackend(cfg.agents, agentId) === "ssh") return "remote sandbox";
    if (sandbox.workspaceAccess !== "rw") return "closed sandbox";
  }

  const hasBudget = request.left?.tokens || request.left?.cost;
  const needsAdapter = request.folder || forIssue || hasBudget;
  const needs = {
    agentId,
    inFolder: Boolean(request.folder),
    confined: Boolean(request.confined),
    sandboxed: sandbox.sandboxed,
    prompt,
  };
  for (const model of models) {
    const runtime = runtimeFor(kit, agentId, model);
    if (!runtime && needsAdapter) return "other runtime";
    if (request.left?.cost && !priceOf(kit.api, cfg, model)) return "no price";
    const cause = runtime?.whyUnfit?.(kit, needs);
    if (cause) return cause;
  }
  return undefined;
}
