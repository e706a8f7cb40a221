// Registers with OpenClaw what the Go declaration lists, and forwards each use to the binary.
import { setTimeout as sleep } from "node:timers/promises";
import { backOff, explain, isUnanswered, STEADY_MS } from "./child.js";
import { registerCli } from "./command.js";
import { joinCopies, reconfigure } from "./copies.js";
import { declaration, isWanted, pick } from "./package.js";
import { setupOf } from "./setup.js";
import { registerTool } from "./tool.js";

/**
 * @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api
 *
 * @typedef {object} Kit What the functions of an index.js are handed.
 * @property {Api} api
 * @property {Map<string, any>} memory Shared by every copy of the plugin; outlives the binary and a reload.
 * @property {() => any} config The plugin's config, as it is now.
 * @property {(id: string, event: any, context: any) => Promise<any>} askHook Gives Go's answer to a hook, or the hook's fallback.
 *
 * @typedef {object} Extensions What an index.js adds to the declaration.
 * @property {Record<string, (params: any, kit: Kit & {context: any, signal?: AbortSignal}) => unknown>} [host]
 *   The calls that Go may make. `context` is the host's own, for the hook, tool or service that is calling.
 * @property {Record<string, (event: any, context: any, kit: Kit & {ask: (event: any, context: any) => Promise<any>}) => unknown>} [hooks]
 *   Stands between the host and a hook, by its id. `ask` gives Go's answer, or the hook's fallback.
 * @property {Record<string, (tool: any, context: any, kit: Kit) => any>} [tools] Adjusts a tool as the host builds it: by its name, or any other as `*`.
 * @property {(kit: Kit) => void} [register] Registers what cannot wait for the binary.
 * @property {(api: Api) => unknown} [extra] Becomes Setup.Extra.
 * @property {(api: Api) => Promise<unknown>} [inspect] Takes its place for setup and doctor, which can wait.
 * @property {string[]} [surfaces] The functions of the host's that it calls: paths from `api`, and `module#name` in the SDK.
 *
 * @typedef {(method: string, params: {input?: unknown, context?: unknown}, context: unknown,
 *   options: {deadlineMs?: number, signal?: AbortSignal}) => Promise<any>} Call
 */

/** @import { Supervisor } from "./child.js" */
/** @import { Shared } from "./copies.js" */
/** @import { ChatDeclaration, HookDeclaration, ServiceDeclaration } from "./package.js" */

const CONFIG_PATH = `plugins.entries.${declaration.id}.config`;

/**
 * Builds the default export of an index.js.
 * @param {Extensions} extensions
 */
export function definePlugin(extensions = {}) {
  const { id, name, description } = declaration;
  return { id, name, description, register: (/** @type {Api} */ api) => register(api, extensions) };
}

/**
 * @param {Api} api
 * @param {Extensions} extensions
 */
function register(api, extensions) {
  registerCli(api, extensions);
  if (api.registrationMode === "cli-metadata") return;

  /** @type {Shared} */
  const shared = joinCopies(api, () => ({ ...setupOf(api, extensions), config: shared.config }));

  /** @type {Kit} */
  const kit = {
    api,
    memory: shared.memory,
    config: () => shared.config,
    askHook(id, event, context) {
      const hook = /** @type {HookDeclaration} */ (declaration.hooks?.find((declared) => declared.id === id));
      return ask(hook, call, event, context);
    },
  };

  /** @type {Call} */
  const call = (method, params, context, options) => {
    const supervisor = /** @type {Supervisor} */ (shared.supervisor);
    return supervisor.call(method, params, {
      ...options,
      onHostCall(name, hostParams) {
        if (!extensions.host?.[name]) throw new Error(`index.js has no host call named ${name}`);
        return extensions.host[name](hostParams, { ...kit, context, signal: options.signal });
      },
    });
  };

  extensions.register?.(kit);
  if (declaration.liveConfig) api.registerReload({ hotPrefixes: [CONFIG_PATH] });

  const { hooks = [], tools = [], services = [], chatCommands = [] } = declaration;
  // With a live config, what is not wanted now may be wanted later.
  const mayBeWanted = (/** @type {{when?: string[]}} */ part) =>
    declaration.liveConfig || isWanted(part, shared.config);

  for (const hook of hooks) {
    // A hook without a name is only for index.js to ask.
    if (hook.name) registerHook(hook, call, kit, extensions.hooks?.[hook.id]);
  }
  for (const tool of tools.filter(mayBeWanted)) {
    registerTool(tool, call, kit, extensions.tools?.[tool.name] ?? extensions.tools?.["*"]);
  }
  for (const service of services.filter(mayBeWanted)) registerService(service, call, api, shared);
  for (const command of chatCommands) {
    if (isWanted(command, shared.config)) registerChatCommand(command, call, api);
  }
}

/**
 * @param {HookDeclaration} hook
 * @param {Call} call
 * @param {any} event
 * @param {any} context
 */
async function ask(hook, call, event, context) {
  const params = { input: pick(event, hook.event), context: pick(context, hook.context) };
  try {
    const options = { deadlineMs: hook.deadlineMs, signal: context?.abortSignal };
    const answer = await call(`hook/${hook.id}`, params, context, options);
    return answer ?? undefined;
  } catch (error) {
    if (isUnanswered(error)) return structuredClone(hook.fallback);
    throw error;
  }
}

/**
 * @param {HookDeclaration} hook
 * @param {Call} call
 * @param {Kit} kit
 * @param {NonNullable<Extensions["hooks"]>[string] | undefined} between
 */
function registerHook(hook, call, kit, between) {
  const sessions = new RegExp(hook.sessions ?? "");
  const handler = (/** @type {any} */ event, /** @type {any} */ context) => {
    const sessionKey = context?.sessionKey ?? event?.sessionKey ?? "";
    if (!sessions.test(sessionKey)) {
      kit.api.logger.debug?.(
        `${declaration.binary}: hook=${hook.name} stage=session outcome=skipped reason=out_of_scope`,
      );
      return undefined;
    }
    if (!between) return ask(hook, call, event, context);
    return between(event, context, { ...kit, ask: (...args) => ask(hook, call, ...args) });
  };
  kit.api.on(/** @type {any} */ (hook.name), handler, hook.options);
}

/** A service that has run this long counts as healthy again. */
const RECOVERED_MS = 3_000;

/**
 * @param {ServiceDeclaration} service
 * @param {Call} call
 * @param {Api} api
 * @param {Shared} shared
 */
function registerService(service, call, api, shared) {
  let stopper = new AbortController();
  api.registerService({
    id: `${declaration.id}/${service.id}`,
    // The host refuses to replace a plugin while a turn uses it, and does not try again. It does restart a service.
    ...(declaration.liveConfig && { reload: { configPrefixes: [CONFIG_PATH] } }),
    start(context) {
      if (declaration.liveConfig) reconfigure(shared, context.config.plugins?.entries?.[declaration.id]?.config);
      stopper = new AbortController();
      if (isWanted(service, shared.config)) void keepRunning(service, call, api, context, stopper.signal);
    },
    stop: () => stopper.abort(),
  });
}

/**
 * Runs a service again after each failure, until it ends by itself or is stopped.
 * @param {ServiceDeclaration} service
 * @param {Call} call
 * @param {Api} api
 * @param {any} context
 * @param {AbortSignal} signal
 */
async function keepRunning({ id }, call, api, context, signal) {
  let lastFailure = "";
  let failures = 0;
  while (!signal.aborted) {
    const began = performance.now();
    const recovery = setTimeout(() => context.serviceHealth?.clearFailure(), RECOVERED_MS).unref();
    try {
      await call(`service/${id}`, {}, context, { signal });
      return;
    } catch (error) {
      if (signal.aborted) return;
      const failure = explain(error);
      // The supervisor has logged why the process did not answer.
      const isNews = !isUnanswered(error) && failure !== lastFailure;
      if (isNews) api.logger.error(`${declaration.binary}: service ${id} failed: ${failure}`);
      lastFailure = failure;
      context.serviceHealth?.reportFailure(new Error(failure));
    } finally {
      clearTimeout(recovery);
    }
    if (performance.now() - began > STEADY_MS) failures = 0;
    failures++;
    await sleep(backOff(failures), undefined, { ref: false });
  }
}

/**
 * @param {ChatDeclaration} command
 * @param {Call} call
 * @param {Api} api
 */
function registerChatCommand({ name, description, buttons }, call, api) {
  /** @param {object} use */
  async function answer(use) {
    const params = { context: pick(use, declaration.chatRequest) };
    const text = await call(`chat/${name}`, params, use, { deadlineMs: 60_000 }).catch(explain);
    return { text };
  }
  api.registerCommand({ name, description, acceptsArgs: true, requireAuth: true, handler: answer });
  for (const channel of buttons ?? []) {
    api.registerInteractiveHandler({
      channel,
      namespace: name,
      async handler(/** @type {any} */ context) {
        const { accountId, senderId, auth, callback, interaction, respond, conversationId, threadId } = context;
        const args = (callback ?? interaction).payload;
        const press = { conversationId, threadId: String(threadId ?? "") };
        const { isAuthorizedSender } = auth;
        const reply = await answer({ args, channel, accountId, senderId, isAuthorizedSender, press });
        if (reply.text) await respond.reply(reply);
        return { handled: true };
      },
    });
  }
}
