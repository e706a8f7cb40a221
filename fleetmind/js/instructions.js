// The host puts a workspace's AGENTS.md and the like in the system prompt. For a task, the branch's take their place.
import { join } from "node:path";
import { isTasksFolder, taskSessionOf } from "./confine.js";
import { isIssueSession, parseSession } from "./keys.js";
import { modelsOfTurn } from "./models.js";
import { lastRequestIn } from "./runs/registry.js";
import { runtimeFor } from "./runtimes/index.js";

/** @import { Kit } from "./host.js" */
/** @import { Request } from "./runs/family.js" */

/**
 * Changes the files that the host is about to put in a system prompt.
 * @param {Kit} kit
 * @param {any} context That of the host's agent:bootstrap hook.
 */
export function replaceInstructions(kit, context) {
  const { sessionKey, workspaceDir } = context;
  if (isIssueSession(sessionKey)) {
    // The files hold what the PM knows of its person, and a plan's words become public.
    context.bootstrapFiles = [];
  }

  const request = lastRequestIn(kit, taskSessionOf(kit.api, sessionKey));
  const worksForTask = isTasksFolder(kit.api, workspaceDir) || isConfinedOutsideItsWorkspace(kit, request, sessionKey);
  if (!worksForTask) return;

  const content = request?.instructions;
  const file = { name: "AGENTS.md", path: join(workspaceDir, "AGENTS.md"), content, missing: false };
  context.bootstrapFiles = content ? [file] : [];
}

/**
 * Says whether a confined turn may be on a runtime where the workspace stays the agent's own.
 * @param {Kit} kit
 * @param {Request | undefined} request
 * @param {string} sessionKey
 */
function isConfinedOutsideItsWorkspace(kit, request, sessionKey) {
  if (!request?.confined) return false;
  const { agentId = "" } = parseSession(sessionKey);
  const models = modelsOfTurn(kit.api, { agentId, model: request.model });
  return models.some((model) => runtimeFor(kit, agentId, model)?.keepsAgentWorkspace);
}
