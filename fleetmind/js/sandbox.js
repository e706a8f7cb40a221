// A sandbox backend for the host, which starts each command of a session through the binary's launcher.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { taskSessionOf } from "./confine.js";
import { createFileBridge } from "./files.js";

/** @import { Kit } from "./host.js" */
/** @import { SandboxContext } from "./mounts.js" */
/** @typedef {{sessionKey: string, scopeKey: string, workspaceDir: string}} Sandbox */

/** The name under which an agent's config asks for this backend. */
const BACKEND = "fleetmind";

/** The launcher sets these variables, and a call may not change them. */
const LAUNCHERS_VARIABLES = ["PATH", "HOME"];

/** Goes to the folder that is its first argument, and exports the rest. */
const PRELUDE = `cd "$1" || exit; shift; [ $# = 0 ] || export "$@"; set --`;

/**
 * Offers the backend, and returns a function that withdraws it.
 * Without the backend, the host fails the turns of an agent that asks for it.
 * @param {Kit} kit
 * @returns {Promise<() => void>}
 */
export async function offerBackend(kit) {
  // The host promises this part of its SDK only to its own plugins, so no other file uses it.
  const { registerSandboxBackend } = await import(/** @type {string} */ ("openclaw/plugin-sdk/sandbox"));
  return registerSandboxBackend(BACKEND, {
    factory: async (/** @type {Sandbox} */ sandbox) => backendFor(kit, sandbox),
    resolveWorkdir: (/** @type {Sandbox} */ sandbox) => sandbox.workspaceDir,
  });
}

/**
 * Asks the binary for the command lines that run a script, and the file tool, in a session's cell.
 * @param {Kit} kit
 * @param {Sandbox} sandbox
 * @returns {Promise<{shell: string[], fileTool: string[]}>}
 */
async function commandsFor(kit, { sessionKey, workspaceDir }) {
  const session = taskSessionOf(kit.api, sessionKey) ?? sessionKey;
  const answer = await kit.askHook("confine", { session, workspace: workspaceDir }, {});
  if (!answer.shell) {
    throw new Error(answer.blockReason ?? "FleetMind runs no workers on this gateway, so its sandbox is closed");
  }
  return answer;
}

/**
 * @param {Kit} kit
 * @param {Sandbox} sandbox
 */
function backendFor(kit, sandbox) {
  const { scopeKey, workspaceDir } = sandbox;
  return {
    id: BACKEND,
    runtimeId: `${BACKEND}-${scopeKey}`,
    runtimeLabel: BACKEND,
    workdir: workspaceDir,

    /**
     * The launcher gives a command the variables of its cell, so those of the call are set inside.
     * @param {{command: string, workdir?: string, env: Record<string, string>}} call
     */
    async buildExecSpec({ command, workdir, env }) {
      const variables = Object.entries(env)
        .filter(([name]) => !LAUNCHERS_VARIABLES.includes(name))
        .map(([name, value]) => `${name}=${value}`);
      const { shell } = await commandsFor(kit, sandbox);
      return {
        argv: [...shell, `${PRELUDE}\n${command}`, "sh", workdir ?? workspaceDir, ...variables],
        env: process.env,
        cwd: workspaceDir,
        stdinMode: "pipe-closed",
      };
    },

    /** @param {{sandbox: SandboxContext}} context */
    createFsBridge(context) {
      return createFileBridge(context.sandbox, async () => {
        const { fileTool } = await commandsFor(kit, sandbox);
        return fileTool;
      });
    },

    /**
     * Runs a script of the host's own.
     * @param {{script: string, args?: string[], stdin?: any, allowFailure?: boolean, signal?: AbortSignal}} call
     */
    async runShellCommand({ script, args = [], stdin, allowFailure, signal }) {
      const { shell } = await commandsFor(kit, sandbox);
      const [program, ...shellArgs] = shell;
      const child = spawn(program, [...shellArgs, script, "sh", ...args], { cwd: workspaceDir, signal });
      child.stdin.on("error", () => {}); // A script need not read all of its input.
      child.stdin.end(stdin);
      const [stdout, stderr, [code]] = await Promise.all([
        buffer(child.stdout),
        buffer(child.stderr),
        once(child, "close"),
      ]);
      if (code !== 0 && !allowFailure) {
        const error = new Error(stderr.toString().trim() || `exit status ${code}`);
        throw Object.assign(error, { code, stdout, stderr });
      }
      return { stdout, stderr, code: code ?? 1 };
    },
  };
}
