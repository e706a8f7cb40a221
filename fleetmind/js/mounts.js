// Says where a path that a sandboxed session names lies on this machine.
import { realpathSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";

/**
 * What the host tells a file bridge of its sandbox.
 * @typedef {object} SandboxContext
 * @property {string} workspaceDir
 * @property {string} agentWorkspaceDir
 * @property {"none" | "ro" | "rw"} workspaceAccess
 * @property {string} [skillsWorkspaceDir]
 * @property {{hostPath: string, containerPath: string}[]} [readOnlyResourceMounts]
 */

/**
 * @typedef {object} Place
 * @property {string} containerPath The path as the session knows it.
 * @property {string} relativePath The same, from the workspace if it lies there.
 * @property {string} hostRoot The workspace, or the lent folder that holds it.
 * @property {string} hostPath
 * @property {string} realPath Its path under the workspace's real name, which every cell knows.
 * @property {boolean} lent Whether it lies in a folder that the host lends for reading.
 */

/** The host's prompt names an agent's skills by this path in the workspace, though it keeps them elsewhere. */
const SKILLS = join(".openclaw", "sandbox-skills", "skills");

/** The host's prompt names an agent's own workspace by this path, if the session has only a copy of it. */
const AGENT_WORKSPACE = "/agent";

/**
 * @param {string} path
 * @param {string} folder
 */
export const isWithin = (path, folder) => relative(folder, path).split(sep)[0] !== "..";

/** @param {string} path */
function realNameOf(path) {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined; // Nothing is there.
  }
}

/**
 * Lists the folders outside the workspace that the host expects a session to be able to read.
 * @param {SandboxContext} sandbox
 */
function lentFolders({ workspaceDir, agentWorkspaceDir, workspaceAccess, skillsWorkspaceDir, readOnlyResourceMounts }) {
  const folders = (readOnlyResourceMounts ?? []).map(({ hostPath, containerPath }) => ({
    hostRoot: hostPath,
    containerRoot: containerPath,
  }));
  if (workspaceAccess === "rw" && skillsWorkspaceDir) {
    folders.push({ hostRoot: join(skillsWorkspaceDir, "skills"), containerRoot: join(workspaceDir, SKILLS) });
  }
  if (workspaceAccess === "ro" && agentWorkspaceDir !== workspaceDir) {
    folders.push({ hostRoot: agentWorkspaceDir, containerRoot: AGENT_WORKSPACE });
  }
  return folders;
}

export class Mounts {
  #workspace;
  #lent;

  /** @param {SandboxContext} sandbox */
  constructor(sandbox) {
    this.#workspace = sandbox.workspaceDir;
    this.#lent = lentFolders(sandbox);
    this.mappings = [{ hostRoot: this.#workspace, containerRoot: this.#workspace }, ...this.#lent];
  }

  /**
   * Finds a path in the workspace or in a lent folder, and refuses any other.
   * @param {{filePath: string, cwd?: string}} target
   * @returns {Place}
   */
  locate({ filePath, cwd }) {
    const workspace = this.#workspace;
    const realWorkspace = realNameOf(workspace) ?? workspace;
    const containerPath = this.#underWorkspacesName(resolve(workspace, cwd ?? "", filePath), realWorkspace);
    const inWorkspace = isWithin(containerPath, workspace);
    const relativePath = inWorkspace ? relative(workspace, containerPath) : containerPath;

    const lent = this.#lent.find(({ containerRoot }) => isWithin(containerPath, containerRoot));
    if (lent) {
      const hostPath = join(lent.hostRoot, relative(lent.containerRoot, containerPath));
      return { containerPath, relativePath, hostRoot: lent.hostRoot, hostPath, realPath: hostPath, lent: true };
    }
    if (!inWorkspace) throw new Error(`${filePath} is outside ${workspace}, to which the file tools are kept`);
    const realPath = join(realWorkspace, relativePath);
    return { containerPath, relativePath, hostRoot: workspace, hostPath: containerPath, realPath, lent: false };
  }

  /**
   * A folder that is reached through a link has several names, as all under /tmp and /var have on a Mac.
   * This gives a path in the workspace the name that the host uses, and returns any other path as it is.
   * @param {string} path
   * @param {string} realWorkspace
   */
  #underWorkspacesName(path, realWorkspace) {
    if (isWithin(path, this.#workspace)) return path;
    for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
      if (realNameOf(folder) === realWorkspace) return join(this.#workspace, relative(folder, path));
    }
    return path;
  }
}
