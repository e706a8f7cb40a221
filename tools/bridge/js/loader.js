// Registers with OpenClaw what the Go declaration lists, and forwards each use to the binary.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { backOff, isUnanswered, Supervisor, whyNotRun } from "./child.js";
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
 * @typedef {(args: string[], workspaceDir?: string) => Promise<NodeJS.ProcessEnv>} Environment That of a command.
 * @typedef {{memory: Map<string, any>, copies: Set<{api: Api, setup: () => unknown}>, identity?: unknown, config?: any,
 *   supervisor?: Supervisor}} Shared
 */

/** Builds the default export of an index.js. @param {Extensions} extensions */
export function definePlugin(extensions = {}) {
  const { id, name, description } = declaration;
  return { id, name, description, register: (/** @type {Api} */ api) => register(api, extensions) };
}

/** @param {Api} api @param {Extensions} extensions */
function register(api, extensions) {
  // The host runs a copy of the package that it deletes at will. rootDir stays.
  const packageDir = api.rootDir ?? import.meta.dirname;
  const binary = binaryIn(packageDir);
  const setup = (/** @type {string | undefined} */ workspaceDir = undefined) => ({
    config: api.pluginConfig ?? {},
    stateDir: api.runtime.state.resolveStateDir(),
    packageDir,
    workspaceDir,
    hostVersion: api.runtime.version,
    hostConfig: pick(api.config, declaration.hostConfig),
    extra: extensions.extra?.(api),
  });
  /** @type {Environment} */
  const environment = async (args, workspaceDir) => {
    const [doctor, inspects] = [
      args.includes("doctor"),
      extensions.inspect && (args.includes("doctor") || args.includes("setup")),
    ];
    const more = {
      ...(doctor && { missing: await missing(api, extensions.surfaces) }),
      ...(inspects && { extra: await extensions.inspect?.(api).catch((error) => ({ problem: String(error) })) }),
    };
    return { ...process.env, CLAWCREW_SETUP: JSON.stringify({ ...setup(workspaceDir), ...more }) };
  };
  registerCli(api, binary, environment);
  if (api.registrationMode === "cli-metadata") return;

  const shared = join(api, binary, () => ({ ...setup(), config: shared.config }));
  /** @type {Kit["askHook"]} */
  const askHook = (id, event, context) =>
    ask(/** @type {any} */ (declaration.hooks?.find((hook) => hook.id === id)), call, event, context);
  /** @type {Kit} */
  const kit = { api, memory: shared.memory, config: () => shared.config, askHook };
  /** @type {Call} */
  const call = (method, params, context, options) =>
    /** @type {Supervisor} */ (shared.supervisor).call(method, params, {
      ...options,
      onHostCall(name, params) {
        if (!extensions.host?.[name]) throw new Error(`index.js has no host call named ${name}`);
        return extensions.host[name](params, { ...kit, context, signal: options.signal });
      },
    });
  const wanted = (/** @type {{when?: string[]}} */ { when }) =>
    !when || when.some((key) => shared.config[key] !== undefined);
  // With a live config, what is wanted can change after this.
  const offered = (/** @type {{when?: string[]}} */ part) => declaration.liveConfig || wanted(part);

  extensions.register?.(kit);
  if (declaration.liveConfig) api.registerReload({ hotPrefixes: [CONFIG_PATH] });
  for (const hook of declaration.hooks?.filter(({ name }) => name) ?? [])
    registerHook(hook, call, kit, extensions.hooks?.[hook.id]);
  for (const tool of declaration.tools?.filter(offered) ?? []) {
    const adjust = extensions.tools?.[tool.name] ?? extensions.tools?.["*"] ?? ((built) => built);
    registerTool(tool, call, kit, (...args) => (wanted(tool) ? adjust(...args) : null));
  }
  for (const service of declaration.services?.filter(offered) ?? [])
    registerService(service, call, api, shared, () => wanted(service));
  for (const command of declaration.chatCommands?.filter(wanted) ?? []) registerChatCommand(command, call, api);
}

/** Returns those of some surfaces, and of the loader's own, that this host lacks. @param {Api} api @param {string[]} surfaces */
async function missing(api, surfaces = []) {
  const lacking = [];
  for (const surface of ["on", "registerTool", "registerService", "registerCommand", ...surfaces]) {
    const [module, name] = surface.split("#");
    const found = name
      ? (await import(`openclaw/plugin-sdk/${module}`).catch(() => ({})))[name]
      : module.split(".").reduce((/** @type {any} */ at, key) => at?.[key], api);
    if (typeof found !== "function") lacking.push(surface);
  }
  return lacking;
}

const CONFIG_PATH = `plugins.entries.${declaration.id}.config`;

/** Has the next call find a process with this config. @param {Shared} shared @param {unknown} given */
function reconfigure(shared, given) {
  const config = JSON.parse(JSON.stringify(given ?? {}));
  if (!isDeepStrictEqual(config, shared.config)) shared.supervisor?.restart();
  shared.config = config;
}

/**
 * Joins the state that all copies of this plugin share. The host registers a
 * plugin several times, each from a fresh copy of its modules.
 * @param {Api} api @param {string} binary @param {() => unknown} setup
 */
function join(api, binary, setup) {
  const slot = Symbol.for(`clawcrew.${declaration.id}`);
  /** @type {Shared} */
  const shared = /** @type {any} */ ((globalThis)[slot] ??= { memory: new Map(), copies: new Set() });
  const { version } = declaration;
  const copy = { api, setup };
  const identity = JSON.parse(
    JSON.stringify([version, binary, declaration.liveConfig ? {} : (api.pluginConfig ?? {})]),
  );
  if (!isDeepStrictEqual(identity, shared.identity)) {
    void shared.supervisor?.close();
    const copies = new Set([copy]);
    // A copy that the host has disposed of may refuse calls, so speak through a live one.
    const live = () => [...copies].find(({ api }) => api.registrationMode === "full") ?? [...copies].at(-1) ?? copy;
    /** @type {import("./child.js").Log} */
    const log = (level, line) => live().api.logger[level]?.(`${declaration.binary}: ${line}`);
    const supervisor = new Supervisor({
      binary,
      version,
      private: declaration.private,
      setup: () => live().setup(),
      log,
    });
    Object.assign(shared, { identity, copies, supervisor, config: api.pluginConfig ?? {} });
  } else if (api.registrationMode === "full") {
    reconfigure(shared, api.pluginConfig);
  }
  const { copies, supervisor } = shared;
  copies.add(copy);
  api.lifecycle?.onDispose?.(async () => {
    copies.delete(copy);
    if (api.registrationMode === "full" || copies.size === 0) await supervisor?.close();
  });
  return shared;
}

/** @param {import("./package.js").HookDeclaration} hook @param {Call} call @param {any} event @param {any} context */
async function ask(hook, call, event, context) {
  const params = { input: pick(event, hook.event), context: pick(context, hook.context) };
  try {
    return (
      (await call(`hook/${hook.id}`, params, context, { deadlineMs: hook.deadlineMs, signal: context?.abortSignal })) ??
      undefined
    );
  } catch (error) {
    if (isUnanswered(error)) return structuredClone(hook.fallback);
    throw error;
  }
}

/**
 * @param {import("./package.js").HookDeclaration} hook @param {Call} call @param {Kit} kit
 * @param {NonNullable<Extensions["hooks"]>[string] | undefined} between
 */
function registerHook(hook, call, kit, between) {
  const sessions = new RegExp(hook.sessions ?? "");
  const handler = (/** @type {any} */ event, /** @type {any} */ context) => {
    if (sessions.test(context?.sessionKey ?? event?.sessionKey ?? "")) {
      return between
        ? between(event, context, { ...kit, ask: (...args) => ask(hook, call, ...args) })
        : ask(hook, call, event, context);
    }
    return void kit.api.logger.debug?.(
      `${declaration.binary}: hook=${hook.name} stage=session outcome=skipped reason=out_of_scope`,
    );
  };
  kit.api.on(/** @type {any} */ (hook.name), handler, hook.options);
}

/**
 * @param {import("./package.js").ToolDeclaration} tool @param {Call} call @param {Kit} kit
 * @param {NonNullable<Extensions["tools"]>[string]} adjust
 */
function registerTool(tool, call, kit, adjust) {
  const { name, label, description, parameters, optional, deadlineMs } = tool;
  const build = (/** @type {object} */ caller) => ({
    name,
    label,
    description,
    parameters,
    ...(tool.direct && { catalogMode: "direct-only" }),
    /** @param {string} toolCallId @param {unknown} input @param {AbortSignal} [signal] */
    async execute(toolCallId, input, signal) {
      const context = { ...caller, toolCallId };
      // The note is a block of its own, so that a program can still parse the first.
      const notes = ignoredNotes(input, parameters);
      try {
        const { text, note, details, terminate } = await call(
          `tool/${name}`,
          { input, context: pick(context, tool.context) },
          context,
          { deadlineMs, signal },
        );
        return {
          content: [{ type: "text", text }, ...(note ? [{ type: "text", text: note }] : []), ...notes],
          details: details ?? {},
          ...(terminate && { terminate }),
        };
      } catch (error) {
        signal?.throwIfAborted();
        const text = explain(error);
        return {
          content: [{ type: "text", text }, ...notes],
          details: { status: "error", error: text },
          isError: true,
        };
      }
    },
  });
  kit.api.registerTool((caller) => adjust(build(caller), caller, kit), { name, optional });
}

/** Tells the model which of its arguments had no effect. @param {unknown} input @param {any} schema */
function ignoredNotes(input, schema) {
  const unknown = unknownKeys(input, schema).map((key) => JSON.stringify(key.slice(0, 80)));
  if (unknown.length === 0) return [];
  const named = unknown.slice(0, 20).join(", ") + (unknown.length > 20 ? ` and ${unknown.length - 20} more` : "");
  const known = Object.keys(schema.properties).join(", ") || "none";
  return [
    { type: "text", text: `Ignored, because this tool has no such parameter: ${named}. Its parameters are: ${known}.` },
  ];
}

/** Lists the paths of the keys that a schema does not name. @param {any} value @param {any} schema @returns {string[]} */
function unknownKeys(value, schema, prefix = "") {
  if (Array.isArray(value)) return value.flatMap((item, i) => unknownKeys(item, schema?.items, `${prefix}${i}.`));
  if (!schema?.properties || typeof value !== "object") return [];
  return Object.keys(value ?? {}).flatMap((key) =>
    Object.hasOwn(schema.properties, key)
      ? unknownKeys(value[key], schema.properties[key], `${prefix}${key}.`)
      : prefix + key,
  );
}

/** @param {any} error @returns {string} */
const explain = (error) =>
  isUnanswered(error) ? `${declaration.name} did not answer: ${error.message}` : error.message;

/** A service that has run this long counts as well again. */
const RECOVERED_MS = 3_000;

/**
 * @param {import("./package.js").ServiceDeclaration} service @param {Call} call @param {Api} api
 * @param {Shared} shared @param {() => boolean} wanted
 */
function registerService({ id }, call, api, shared, wanted) {
  let stopper = new AbortController();
  const keepRunning = async (/** @type {any} */ context, /** @type {AbortSignal} */ signal) => {
    let lastFailure = "";
    for (let failures = 1; !signal.aborted; failures++) {
      const began = performance.now();
      const recovery = setTimeout(() => context.serviceHealth?.clearFailure(), RECOVERED_MS).unref();
      try {
        return await call(`service/${id}`, {}, context, { signal });
      } catch (error) {
        if (signal.aborted) return;
        const failure = explain(error);
        if (!isUnanswered(error) && failure !== lastFailure)
          api.logger.error(`${declaration.binary}: service ${id} failed: ${failure}`);
        context.serviceHealth?.reportFailure(new Error((lastFailure = failure)));
      } finally {
        clearTimeout(recovery);
      }
      if (performance.now() - began > 10_000) failures = 1;
      await sleep(backOff(failures), undefined, { ref: false });
    }
  };
  api.registerService({
    id: `${declaration.id}/${id}`,
    // The host refuses to replace a plugin while a turn uses it, and does not try again. It does restart a service.
    ...(declaration.liveConfig && { reload: { configPrefixes: [CONFIG_PATH] } }),
    start(context) {
      if (declaration.liveConfig) reconfigure(shared, context.config.plugins?.entries?.[declaration.id]?.config);
      stopper = new AbortController();
      if (wanted()) void keepRunning(context, stopper.signal);
    },
    stop: () => stopper.abort(),
  });
}

/** @param {import("./package.js").ChatDeclaration} command @param {Call} call @param {Api} api */
function registerChatCommand({ name, description, buttons }, call, api) {
  const answer = async (/** @type {object} */ use) => ({
    text: await call(`chat/${name}`, { context: pick(use, declaration.chatRequest) }, use, {
      deadlineMs: 60_000,
    }).catch(explain),
  });
  api.registerCommand({ name, description, acceptsArgs: true, requireAuth: true, handler: answer });
  for (const channel of buttons ?? []) {
    api.registerInteractiveHandler({
      channel,
      namespace: name,
      async handler(/** @type {any} */ { accountId, senderId, auth, callback, interaction, respond }) {
        const args = (callback ?? interaction).payload;
        await respond.reply(
          await answer({ args, channel, accountId, senderId, isAuthorizedSender: auth.isAuthorizedSender }),
        );
        return { handled: true };
      },
    });
  }
}

/** @param {Api} api @param {string} binary @param {Environment} environment */
function registerCli(api, binary, environment) {
  const { command: name, description } = declaration;
  const run = async (/** @type {string[]} */ args, /** @type {string | undefined} */ workspaceDir) => {
    const child = spawn(binary, args, { stdio: "inherit", env: await environment(args, workspaceDir) });
    const stop = () => child.kill();
    process.on("SIGTERM", stop).on("exit", stop);
    const [status] = await once(child, "exit").catch((error) => [
      console.error(`${declaration.binary}: ${whyNotRun(error)}`),
    ]);
    process.off("SIGTERM", stop).off("exit", stop);
    process.exitCode = status ?? 1;
  };
  api.registerCli(
    ({ program, workspaceDir }) => {
      // The binary parses the arguments and writes the help.
      const command = program
        .command(name)
        .description(description)
        .argument("[args...]")
        .allowUnknownOption()
        .helpOption(false);
      command.action((args) => run(args, workspaceDir));
    },
    // Standard output is the binary's, so the host's own notices go to standard error.
    { descriptors: [{ name, description, hasSubcommands: true, machineOutput: () => true }] },
  );
}
