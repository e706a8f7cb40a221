// Keeps a task's sessions to their folder: through a hook on every tool call, and as a sandbox backend. The binary has the rules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join, sep } from "node:path";
import { buffer } from "node:stream/consumers";
import { isIssues, parseSession } from "./keys.js";
import { turnIn, turnOf } from "./runs.js";
import { CLAUDE, modelsFor, runtimeFor, sandboxOf } from "./runtimes.js";

/** @typedef {import("./loader.js").Kit} Kit @typedef {import("./loader.js").Api} Api */

/** The name under which an agent's config asks for our backend. */
const BACKEND = "fleetmind";

/** Returns the session of a task that a session is, or descends from. @param {Api} api @param {string | undefined} sessionKey */
export function taskSessionOf(api, sessionKey) {
  for (const seen = new Set(); sessionKey && !seen.has(sessionKey);) {
    const { taskId, child } = parseSession(sessionKey);
    if (taskId) return sessionKey;
    seen.add(sessionKey);
    sessionKey = child ? api.runtime.agent.session.getSessionEntry({ sessionKey })?.spawnedBy : undefined;
  }
  return undefined;
}

/** Has the binary judge a tool call, if it is made for a task. @param {any} event @param {any} context @param {Kit} kit */
export async function beforeTool({ toolName, params }, context, kit) {
  const { api, askHook, config } = kit;
  const session =
    Object.values(config().projects ?? {}).some(({ repo }) => repo) && taskSessionOf(api, context.sessionKey);
  if (!session) return undefined;
  const turn = turnIn(kit, context.sessionKey);
  // Until a turn's runtime is known, nothing says that the sandbox holds its tools.
  const call = {
    toolName,
    params,
    session,
    sandboxed: Boolean(turn) && sandboxOf(api, context.sessionKey).sandboxed,
    claude: turn?.meter?.runtime === CLAUDE,
  };
  const { changes, ...refusal } = await askHook("confine", call, context);
  return refusal.block ? refusal : changes && { params: { ...params, ...changes } };
}

/** @param {Api} api @param {string | undefined} folder */
export const isTasksFolder = (api, folder) =>
  folder?.startsWith(join(api.runtime.state.resolveStateDir(), "fleetmind-delegation") + sep);

/**
 * The host puts a workspace's AGENTS.md and the like in the system prompt. In a task's folder, the branch's takes their place.
 * @param {Kit} kit @param {any} context
 */
export function replaceInstructions(kit, context) {
  if (isIssues(context.sessionKey)) context.bootstrapFiles = []; // They hold what the PM knows of its person, and a plan's words become public.
  const { instructions: content, confined, model } = turnOf(kit, taskSessionOf(kit.api, context.sessionKey)) ?? {};
  const { agentId = "" } = parseSession(context.sessionKey);
  // On Codex the workspace stays the agent's. Codex would look in the folder by itself, but not from a sandbox.
  const onCodex =
    confined && modelsFor(kit, { agentId, model }).some((name) => runtimeFor(kit, agentId, name) === "codex");
  if (!isTasksFolder(kit.api, context.workspaceDir) && !onCodex) return;
  context.bootstrapFiles = content
    ? [{ name: "AGENTS.md", path: join(context.workspaceDir, "AGENTS.md"), content, missing: false }]
    : [];
}

/** Offers the backend until the result is called. Without it, the host fails the turns of an agent that asks for it. @param {Kit} kit */
export async function offerBackend(kit) {
  // The host promises this part of its SDK only to its own plugins, so no other file uses it.
  const { registerSandboxBackend } = await import(/** @type {string} */ ("openclaw/plugin-sdk/sandbox"));
  return /** @type {() => void} */ (
    registerSandboxBackend(BACKEND, {
      factory: async (/** @type {any} */ sandbox) => backendFor(kit, sandbox),
      resolveWorkdir: (/** @type {any} */ { workspaceDir }) => workspaceDir,
    })
  );
}

/** @param {Kit} kit @param {{sessionKey: string, scopeKey: string, workspaceDir: string}} sandbox */
function backendFor({ api, askHook }, { sessionKey, scopeKey, workspaceDir }) {
  /** @returns {Promise<string[]>} */
  const shell = async () => {
    const answer = await askHook(
      "confine",
      { session: taskSessionOf(api, sessionKey) ?? sessionKey, workspace: workspaceDir },
      {},
    );
    if (!answer.shell)
      throw new Error(answer.blockReason ?? "FleetMind runs no workers on this gateway, so its sandbox is closed");
    return answer.shell;
  };
  return {
    id: BACKEND,
    runtimeId: `${BACKEND}-${scopeKey}`,
    runtimeLabel: BACKEND,
    workdir: workspaceDir,

    /** The launcher gives a command the variables of its cell, so those of the call are set inside. @param {any} call */
    async buildExecSpec({ command, workdir, env }) {
      const asked = Object.entries(env)
        .filter(([name]) => !["PATH", "HOME"].includes(name))
        .map(([name, value]) => `${name}=${value}`);
      const script = `cd "$1" || exit; shift; [ $# = 0 ] || export "$@"; set --\n${command}`;
      return {
        argv: [...(await shell()), script, "sh", workdir ?? workspaceDir, ...asked],
        env: process.env,
        cwd: workspaceDir,
        stdinMode: "pipe-closed",
      };
    },

    /** The host builds its file tools on this. @param {any} call */
    async runShellCommand({ script, args = [], stdin, allowFailure, signal }) {
      const [program, ...words] = await shell();
      const child = spawn(program, [...words, script, "sh", ...args], { cwd: workspaceDir, signal });
      child.stdin.on("error", () => {}).end(stdin); // A script need not read it all.
      const [stdout, stderr, [code]] = await Promise.all([
        buffer(child.stdout),
        buffer(child.stderr),
        once(child, "close"),
      ]);
      if (code !== 0 && !allowFailure)
        throw Object.assign(new Error(stderr.toString().trim() || `exit status ${code}`), { code, stdout, stderr });
      return { stdout, stderr, code: code ?? 1 };
    },
  };
}
