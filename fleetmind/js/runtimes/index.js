// A runtime is the program in which the host runs a model's turn. Each one that we can count, stop and confine has a
// file in this folder, with an adapter. No file outside this folder names a runtime: it asks the adapter instead.
import { configOf } from "../host.js";
import { splitModel } from "../models.js";
import { claudeCli } from "./claude-cli.js";
import { codex } from "./codex.js";
import { openclaw } from "./openclaw.js";

/** @import { Api, Kit } from "../host.js" */
/** @import { Family } from "../runs/family.js" */
/** @import { Spend, Tokens } from "../tokens.js" */

/**
 * The adapter of a runtime. What it leaves out works as it does in the host's own runtime.
 * @typedef {object} Runtime
 * @property {string} name The host's name for it.
 * @property {(turn: MeteredTurn) => Meter} startMeter Starts to count the model calls of one turn.
 * @property {boolean} editsResults Whether the host lets us add to the result of any tool there.
 * @property {(kit: Kit, needs: Needs) => string | undefined} [whyUnfit] Names what keeps it from meeting a run's needs.
 * @property {(prompt: string) => string} [escapePrompt] Disarms what it would act on in a prompt, past our hooks.
 * @property {(result: any) => any} [adjustToolResult] Changes what one of our own tools has answered.
 * @property {object} [toolCallFlags] Added to each tool call that the binary is asked to confine.
 * @property {boolean} [keepsAgentWorkspace] Whether the host's workspace stays the agent's while it works on a task.
 * @property {boolean} [cannotReadInReadOnlyMode] Whether the host's read-only mode denies it its tool for reading.
 * @property {string} [billedAs] The provider whose prices hold when a model's name starts with this runtime's.
 */

/**
 * What a run asks of its runtime.
 * @typedef {object} Needs
 * @property {string} agentId
 * @property {boolean} inFolder Whether the run works in a copy of a repository.
 * @property {boolean} confined Whether the run must be kept to its folder.
 * @property {boolean} sandboxed Whether the host has its session in a sandbox.
 * @property {string} prompt Empty until the host has built it.
 */

/**
 * What a meter is given.
 * @typedef {object} MeteredTurn
 * @property {Kit} kit
 * @property {Family} family
 * @property {string} sessionKey
 * @property {string} prompt
 * @property {string[]} folders Where the turn may work.
 * @property {Spend} spend
 * @property {(tokens: Tokens) => void} expect Stops the family now if these tokens would take it to its limit.
 * @property {(cause: string) => void} refuse Stops the family, because it cannot be counted.
 */

/**
 * Counts one turn. Each runtime tells of its calls in other ways, and listens only to those.
 * @typedef {object} Meter
 * @property {(message: any) => void} [message] Is given each reply that the host writes down.
 * @property {(event: any) => void} [call] Is given each call that the host's diagnostics tell of.
 * @property {(data: any) => void} [usage] Is given each event of the host's usage stream.
 * @property {(toolCallId?: string) => Promise<void>} [beforeTool] Counts the call that asks for a tool, before it runs.
 * @property {() => void} [stop] Is called just before the host is told to end the turn.
 * @property {() => Promise<void> | void} [end] Counts what is left.
 */

/** @type {Runtime[]} */
const RUNTIMES = [openclaw, codex, claudeCli];

/** A turn on a runtime that has no adapter is counted as if it were on this one. */
export const defaultRuntime = openclaw;

export const runtimesThatEditResults = RUNTIMES.filter((runtime) => runtime.editsResults).map(({ name }) => name);

/** @param {string | undefined} name */
export const runtimeNamed = (name) => RUNTIMES.find((runtime) => runtime.name === name);

/** Loads the part of the host's SDK that picks a runtime for a model whose config names none. */
export async function importRuntimePolicy() {
  const { resolveEffectiveAgentRuntime } = await import("openclaw/plugin-sdk/command-auth-native");
  return resolveEffectiveAgentRuntime;
}

/** @typedef {Awaited<ReturnType<typeof importRuntimePolicy>>} RuntimePolicy */

const POLICY = "runtime policy";

/**
 * Loads the policy ahead of time, since `runtimeFor` must answer without a wait.
 * @param {Kit} kit
 */
export async function loadRuntimes({ memory }) {
  memory.set(POLICY, await importRuntimePolicy());
}

/** @param {Kit} kit */
export const runtimesAreLoaded = ({ memory }) => memory.has(POLICY);

/**
 * Returns the host's name for the runtime that takes an agent's model. It may be one that has no adapter.
 * @param {Api} api
 * @param {{cfg: any, agentId: string, model: string, policy: RuntimePolicy}} question
 * @returns {string}
 */
export function resolveRuntimeName(api, { cfg, agentId, model, policy }) {
  if (cfg.agents?.entries?.[agentId]?.runtime?.type === "acp") return "acp";

  // The policy does not know the runtimes that are command-line programs.
  const { provider, modelId } = splitModel(model);
  const configured = api.runtime.modelConfig.resolveModelRuntimePolicy({ config: cfg, provider, modelId, agentId });
  if (configured.policy?.id?.endsWith("-cli")) return configured.policy.id;
  if (provider.endsWith("-cli")) return provider;

  return policy({ cfg, provider, modelId, agentId });
}

/**
 * Returns the adapter of the runtime that takes an agent's model, if that runtime has one.
 * @param {Kit} kit
 * @param {string} agentId
 * @param {string} model
 */
export function runtimeFor({ api, memory }, agentId, model) {
  const name = resolveRuntimeName(api, { cfg: configOf(api), agentId, model, policy: memory.get(POLICY) });
  return runtimeNamed(name);
}
