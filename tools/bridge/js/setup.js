// Gathers what the binary is told of its surroundings.
import { declaration, pick } from "./package.js";

/** @import { Api, Extensions } from "./loader.js" */

/**
 * The host runs a copy of the package that it deletes at will, while rootDir stays.
 * @param {Api} api
 */
export const packageDirOf = (api) => api.rootDir ?? import.meta.dirname;

/**
 * Returns what becomes the Setup of the Go side.
 * @param {Api} api
 * @param {Extensions} extensions
 */
export function setupOf(api, extensions) {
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
export async function commandSetupOf(api, extensions, args, workspaceDir) {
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
