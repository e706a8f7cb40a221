// Registers with OpenClaw what the Go declaration lists, and forwards each use to the binary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { backOff, exitStatusOf, isUnanswered, NOT_RUN, STEADY_MS, Supervisor, whyNotRun } from "./child.js";
import { binaryIn, declaration, pick } from "./package.js";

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
 * @typedef {{api: Api, setup: () => unknown}} Copy One registration of the plugin.
 *
 * @typedef {object} Shared What all copies of the plugin have in common.
 * @property {Map<string, any>} memory
 * @property {Set<Copy>} copies
 * @property {unknown} [identity] What the process was started for. A copy with another identity needs a new process.
 * @property {any} [config]
 * @property {Supervisor} [supervisor]
 */

/** @import { ChatDeclaration, HookDeclaration, ServiceDeclaration, ToolDeclaration } from "./package.js" */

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
 * Says whether the plugin's config turns a tool, a service or a chat command on.
 * @param {{when?: string[]}} part
 * @param {any} config
 */
const isWanted = ({ when }, config) => !when || when.some((key) => config[key] !== undefined);

/**
 * The host runs a copy of the package that it deletes at will, while rootDir stays.
 * @param {Api} api
 */
const packageDirOf = (api) => api.rootDir ?? import.meta.dirname;

/**
 * Returns what becomes the Setup of the Go side.
 * @param {Api} api
 * @param {Extensions} extensions
 */
function setupOf(api, extensions) {
  return {
    config: api.pluginConfig ?? {},
    stateDir: api.runtime.state.resolveStateDir(),
    packageDir: packageDirOf(api),
    hostVersion: api.runtime.version,
    hostConfig: pick(api.config, declaration.hostConfig),
    extra: extensions.extra?.(api),
  };
}

/**
 * Returns the Setup of a command. Doctor and setup can wait, so they are told more.
 * @param {Api} api
 * @param {Extensions} extensions
 * @param {string[]} args
 * @param {string | undefined} workspaceDir
 */
async function commandSetupOf(api, extensions, args, workspaceDir) {
  /** @type {Record<string, unknown>} */
  const setup = { ...setupOf(api, extensions), workspaceDir, hostCommand: [process.execPath, process.argv[1]] };
  const isDoctor = args.includes("doctor");
  if (isDoctor) setup.missing = await missingSurfaces(api, extensions.surfaces);
  if (extensions.inspect && (isDoctor || args.includes("setup"))) {
    setup.extra = await extensions.inspect(api).catch((error) => ({ problem: String(error) }));
  }
  return setup;
}

/**
 * Returns those of some surfaces, and of the loader's own, that this host lacks.
 * @param {Api} api
 * @param {string[]} surfaces
 */
async function missingSurfaces(api, surfaces = []) {
  const missing = [];
  for (const surface of ["on", "registerTool", "registerService", "registerCommand", ...surfaces]) {
    const found = await findSurface(api, surface);
    if (typeof found !== "function") missing.push(surface);
  }
  return missing;
}

/**
 * @param {Api} api
 * @param {string} surface A path from `api`, or `module#name` in the SDK.
 */
async function findSurface(api, surface) {
  const [module, name] = surface.split("#");
  if (name) {
    const exported = await import(`openclaw/plugin-sdk/${module}`).catch(() => ({}));
    return exported[name];
  }
  /** @type {any} */
  let found = api;
  for (const key of surface.split(".")) found = found?.[key];
  return found;
}

/**
 * Returns a value as the binary would get it, so that two can be compared.
 * @param {unknown} value
 */
const asJSON = (value) => JSON.parse(JSON.stringify(value));

/**
 * Has the next call find a process with this config.
 * @param {Shared} shared
 * @param {unknown} given
 */
function reconfigure(shared, given) {
  const config = asJSON(given ?? {});
  if (!isDeepStrictEqual(config, shared.config)) shared.supervisor?.restart();
  shared.config = config;
}

/**
 * Joins the state that all copies of this plugin share. The host registers a
 * plugin several times, each from a fresh copy of its modules.
 * @param {Api} api
 * @param {() => unknown} setup
 */
function joinCopies(api, setup) {
  const globals = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (globalThis));
  const slot = Symbol.for(`clawcrew.${declaration.id}`);
  globals[slot] ??= { memory: new Map(), copies: new Set() };
  const shared = globals[slot];

  const copy = { api, setup };
  const config = api.pluginConfig ?? {};
  const binary = binaryIn(packageDirOf(api));
  const identity = asJSON([declaration.version, binary, declaration.liveConfig ? {} : config]);
  if (!isDeepStrictEqual(identity, shared.identity)) {
    void shared.supervisor?.close();
    shared.identity = identity;
    shared.config = config;
    shared.copies = new Set();
    shared.supervisor = newSupervisor(binary, shared.copies, copy);
  } else if (api.registrationMode === "full") {
    reconfigure(shared, config);
  }

  const { copies, supervisor } = shared;
  copies.add(copy);
  api.lifecycle?.onDispose?.(async () => {
    copies.delete(copy);
    if (api.registrationMode === "full" || copies.size === 0) await supervisor?.close();
  });
  return shared;
}

/**
 * @param {string} binary
 * @param {Set<Copy>} copies Those that the host has not disposed of.
 * @param {Copy} first The copy to use once there is none.
 */
function newSupervisor(binary, copies, first) {
  // A copy that the host has disposed of may refuse calls, so speak through a live one.
  function liveCopy() {
    const live = [...copies];
    return live.find(({ api }) => api.registrationMode === "full") ?? live.at(-1) ?? first;
  }
  return new Supervisor({
    binary,
    version: declaration.version,
    private: declaration.private,
    setup: () => liveCopy().setup(),
    log: (level, line) => liveCopy().api.logger[level]?.(`${declaration.binary}: ${line}`),
  });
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

/**
 * @param {ToolDeclaration} tool
 * @param {Call} call
 * @param {Kit} kit
 * @param {NonNullable<Extensions["tools"]>[string] | undefined} adjust
 */
function registerTool(tool, call, kit, adjust) {
  const { name, label, description, parameters, optional } = tool;
  /** @param {object} caller */
  function build(caller) {
    if (!isWanted(tool, kit.config())) return null;
    const built = {
      name,
      label,
      description,
      parameters,
      ...(tool.direct && { catalogMode: "direct-only" }),
      /** @type {(toolCallId: string, input: unknown, signal?: AbortSignal) => Promise<unknown>} */
      execute: (toolCallId, input, signal) => runTool(tool, call, input, { ...caller, toolCallId }, signal),
    };
    return adjust ? adjust(built, caller, kit) : built;
  }
  kit.api.registerTool(build, { name, optional });
}

/** @param {string} text */
const textBlock = (text) => ({ type: "text", text });

/**
 * Has the binary run a tool. A failure is a result too, which the model reads.
 * @param {ToolDeclaration} tool
 * @param {Call} call
 * @param {unknown} input
 * @param {object} context
 * @param {AbortSignal | undefined} signal
 */
async function runTool(tool, call, input, context, signal) {
  // Each note is a block of its own, so that a program can still parse the first.
  const ignored = ignoredNotes(input, tool.parameters);
  try {
    const params = { input, context: pick(context, tool.context) };
    const answer = await call(`tool/${tool.name}`, params, context, { deadlineMs: tool.deadlineMs, signal });
    const { text, note, details, terminate } = answer;
    const texts = note ? [text, note, ...ignored] : [text, ...ignored];
    return { content: texts.map(textBlock), details: details ?? {}, ...(terminate && { terminate }) };
  } catch (error) {
    signal?.throwIfAborted();
    const text = explain(error);
    return { content: [text, ...ignored].map(textBlock), details: { status: "error", error: text }, isError: true };
  }
}

/** How many ignored arguments are named. */
const MAX_NAMED = 20;

/**
 * Tells the model which of its arguments had no effect.
 * @param {unknown} input
 * @param {any} schema
 */
function ignoredNotes(input, schema) {
  const unknown = unknownKeys(input, schema).map((key) => JSON.stringify(key.slice(0, 80)));
  if (unknown.length === 0) return [];
  let named = unknown.slice(0, MAX_NAMED).join(", ");
  if (unknown.length > MAX_NAMED) named += ` and ${unknown.length - MAX_NAMED} more`;
  const known = Object.keys(schema.properties).join(", ") || "none";
  return [`Ignored, because this tool has no such parameter: ${named}. Its parameters are: ${known}.`];
}

/**
 * Lists the paths of the keys that a schema does not name.
 * @param {any} value
 * @param {any} schema
 * @returns {string[]}
 */
function unknownKeys(value, schema, prefix = "") {
  if (Array.isArray(value)) return value.flatMap((item, i) => unknownKeys(item, schema?.items, `${prefix}${i}.`));
  if (!schema?.properties || typeof value !== "object") return [];
  return Object.keys(value ?? {}).flatMap((key) =>
    Object.hasOwn(schema.properties, key)
      ? unknownKeys(value[key], schema.properties[key], `${prefix}${key}.`)
      : prefix + key,
  );
}

/**
 * @param {any} error
 * @returns {string}
 */
const explain = (error) =>
  isUnanswered(error) ? `${declaration.name} did not answer: ${error.message}` : error.message;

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

/**
 * Runs the binary in the terminal, and gives its exit status to the host's process.
 * @param {string} binary
 * @param {string[]} args
 * @param {unknown} setup
 */
async function runCommand(binary, args, setup) {
  const env = { ...process.env, CLAWCREW_SETUP: JSON.stringify(setup) };
  const child = spawn(binary, args, { stdio: "inherit", env });
  const stop = () => child.kill();
  process.on("SIGTERM", stop).on("exit", stop);
  try {
    const [status, signal] = await once(child, "exit");
    process.exitCode = exitStatusOf(status, signal);
  } catch (error) {
    console.error(`${declaration.binary}: ${whyNotRun(/** @type {Error} */ (error))}`);
    process.exitCode = NOT_RUN;
  } finally {
    process.off("SIGTERM", stop).off("exit", stop);
  }
}

/**
 * @param {Api} api
 * @param {Extensions} extensions
 */
function registerCli(api, extensions) {
  const { command: name, description } = declaration;
  api.registerCli(
    ({ program, workspaceDir }) => {
      // The binary parses the arguments and writes the help.
      const command = program
        .command(name)
        .description(description)
        .argument("[args...]")
        .allowUnknownOption()
        .helpOption(false);
      command.action(async (args) => {
        const setup = await commandSetupOf(api, extensions, args, workspaceDir);
        await runCommand(binaryIn(packageDirOf(api)), args, setup);
      });
    },
    // Standard output is the binary's, so the host's own notices go to standard error.
    { descriptors: [{ name, description, hasSubcommands: true, machineOutput: () => true }] },
  );
}
