// Reads what the host has stored about sessions.

/** @typedef {import("./loader.js").Api} Api */

/** @param {Api} api @returns {any} */
export const configOf = (api) => api.runtime.config.current();

/** @param {Api} api @param {string} sessionKey */
export const entryOf = (api, sessionKey) => api.runtime.agent.session.getSessionEntry({ sessionKey });

/** @param {Api} api @param {string} agentId */
const entriesOf = (api, agentId) => api.runtime.agent.session.listSessionEntries({ agentId, readOnly: true });

/** @param {string} sessionKey */
const agentOf = (sessionKey) => sessionKey.split(":")[1] ?? "";

/** A child may belong to another agent than its parent. @param {Api} api @param {string} parent */
export function childrenOf(api, parent) {
  const agents = new Set([agentOf(parent), ...Object.keys(configOf(api).agents?.entries ?? {})].filter(Boolean));
  return [...agents]
    .flatMap((id) => entriesOf(api, id))
    .filter(({ entry }) => entry.spawnedBy === parent)
    .map(({ sessionKey }) => sessionKey);
}

/**
 * Picks the keys whose sessions are gone. A store that shows no session at all
 * may be missing or not yet open, and so proves nothing.
 * @param {Api} api @param {string[]} keys
 */
export function goneOf(api, keys) {
  return [...Map.groupBy(keys, agentOf)].flatMap(([agentId, own]) => {
    const present = new Set(entriesOf(api, agentId).map(({ sessionKey }) => sessionKey));
    return own.filter((key) => present.size > 0 && !present.has(key) && !entryOf(api, key));
  });
}

/** Says where a session works. @param {Api} api @param {any} caller The context of a tool. */
export function foldersOf(api, { agentId, sessionKey, workspaceDir, sandboxed, fsPolicy }) {
  const [config, entry] = [configOf(api), sessionKey ? entryOf(api, sessionKey) : undefined];
  const agent = api.runtime.agent.resolveAgentWorkspaceDir(config, agentId);
  // A sandboxed session is told of a copy of its workspace, and cannot have another folder.
  if (sandboxed) return { agent, workspace: entry?.spawnedWorkspaceDir ?? agent };
  // The host takes the working folder of a session with no parent for its workspace, on most routes.
  const workspace = (!entry?.spawnedBy && entry?.spawnedCwd) || workspaceDir;
  const cwd = entry?.spawnedCwd ?? config.agents?.entries?.[agentId]?.cwd ?? config.agents?.defaults?.cwd;
  return { agent, workspace, cwd, root: fsPolicy?.root };
}
