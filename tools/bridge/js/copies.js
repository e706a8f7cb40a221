// Lets the copies of a plugin that the host has loaded share one process and one config.
import { isDeepStrictEqual } from "node:util";
import { findBinary } from "./binary.js";
import { Supervisor } from "./child.js";
import { declaration } from "./package.js";
import { packageDirOf } from "./setup.js";

/** @import { Api } from "./loader.js" */

/**
 * @typedef {{api: Api, setup: () => unknown}} Copy One registration of the plugin.
 *
 * @typedef {object} Shared What all copies of the plugin have in common.
 * @property {Map<string, any>} memory
 * @property {Set<Copy>} copies
 * @property {unknown} [identity] What the process was started for. A copy with another identity needs a new process.
 * @property {any} [config]
 * @property {Supervisor} [supervisor]
 */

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
export function reconfigure(shared, given) {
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
export function joinCopies(api, setup) {
  const globals = /** @type {Record<symbol, Shared>} */ (/** @type {unknown} */ (globalThis));
  const slot = Symbol.for(`clawcrew.${declaration.id}`);
  globals[slot] ??= { memory: new Map(), copies: new Set() };
  const shared = globals[slot];

  const copy = { api, setup };
  const config = api.pluginConfig ?? {};
  const packageDir = packageDirOf(api);
  const identity = asJSON([declaration.version, packageDir, declaration.liveConfig ? {} : config]);
  if (!isDeepStrictEqual(identity, shared.identity)) {
    void shared.supervisor?.close();
    shared.identity = identity;
    shared.config = config;
    shared.copies = new Set();
    shared.supervisor = newSupervisor(packageDir, shared.copies, copy);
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
 * @param {string} packageDir
 * @param {Set<Copy>} copies Those that the host has not disposed of.
 * @param {Copy} first The copy to use once there is none.
 */
function newSupervisor(packageDir, copies, first) {
  // A copy that the host has disposed of may refuse calls, so speak through a live one.
  function liveCopy() {
    const live = [...copies];
    return live.find(({ api }) => api.registrationMode === "full") ?? live.at(-1) ?? first;
  }
  return new Supervisor({
    findBinary: () => findBinary(packageDir),
    version: declaration.version,
    private: declaration.private,
    setup: () => liveCopy().setup(),
    log: (level, line) => liveCopy().api.logger[level]?.(`${declaration.binary}: ${line}`),
  });
}
