// Reads where a session works from what the host has stored about it.
import { entryOf } from "./spawn.js";

/** @param {import("./loader.js").Api} api @param {any} caller The context of a hook or of a tool. */
export function foldersOf(api, { agentId, sessionKey, workspaceDir, sandboxed, fsPolicy }) {
  const entry = sessionKey ? entryOf(api, sessionKey) : undefined;
  const agent = api.runtime.agent.resolveAgentWorkspaceDir(/** @type {any} */ (api.runtime.config.current()), agentId);
  // A sandboxed session is told of a copy of its workspace, and cannot have another folder.
  if (sandboxed) return { agent, workspace: entry?.spawnedWorkspaceDir ?? agent };
  // The host takes the working folder of a session with no parent for its workspace, on most routes.
  const workspace = (!entry?.spawnedBy && entry?.spawnedCwd) || workspaceDir;
  return { agent, workspace, cwd: entry?.spawnedCwd, root: fsPolicy?.root };
}
