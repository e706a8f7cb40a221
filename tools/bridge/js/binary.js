// Finds the plugin's binary, and says why it did not run.
//
// An archive, a folder or a repository has the binary in its own bin folder. The package on npm has none. It names
// one optional dependency for each platform, and npm installs the one that fits.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { join } from "node:path";
import { declaration, npmPackage } from "./package.js";

const PLATFORM = `${process.platform}-${process.arch}`;
const BINARY = join("bin", declaration.binary + (process.platform === "win32" ? ".exe" : ""));

/** The advice for a binary that is there and does not run. */
export const REINSTALL = `it may be for another platform, so install the ${PLATFORM} package`;

/** The exit status of a command whose binary did not run, as in a shell. A lower one may be a command's own answer. */
const NOT_RUN = 126;

/**
 * Returns the binary's path. It throws if the binary belongs in a platform's package, and there is no such package.
 * @param {string} packageDir
 */
export function findBinary(packageDir) {
  const { name, optionalDependencies } = npmPackage;
  if (!optionalDependencies) return join(packageDir, BINARY);

  const wanted = `${name}-${PLATFORM}`;
  if (!optionalDependencies[wanted]) {
    const built = Object.keys(optionalDependencies).map((each) => each.slice(`${name}-`.length));
    throw new Error(`there is no binary for ${PLATFORM}; ${name} runs only on ${built.join(", ")}`);
  }

  // require.resolve would remember its answer for as long as the gateway runs, also after a new install.
  const folders = createRequire(join(packageDir, "package.json")).resolve.paths(wanted) ?? [];
  const found = folders.map((folder) => join(folder, wanted, BINARY)).find((path) => existsSync(path));
  if (found) return found;
  throw new Error(
    `the package ${wanted}, which has the binary, is missing; ` +
      `run \`openclaw plugins install npm:${name} --force\`, ` +
      `or without OpenClaw \`npx --include=optional ${name}@${declaration.version}\``,
  );
}

/**
 * Says why a binary did not run, without its path.
 * @param {any} error From findBinary, or from the system.
 * @returns {string}
 */
export function whyNotRun(error) {
  if (!error.code) return error.message;
  if (error.code === "ENOENT") return "the binary is missing; reinstall the plugin";
  return `the binary cannot be run (${error.code}); ${REINSTALL}`;
}

/**
 * Fails a command whose binary did not run, with one line that says why.
 * @param {unknown} error
 */
export function reportNotRun(error) {
  console.error(`${declaration.binary}: ${whyNotRun(error)}`);
  process.exitCode = NOT_RUN;
}

/**
 * Returns the exit status of a process as a shell gives it, where a signal is 128 plus its number.
 * @param {number | null} status
 * @param {NodeJS.Signals | null} signal
 */
export function exitStatusOf(status, signal) {
  if (signal) return 128 + constants.signals[signal];
  return status ?? NOT_RUN;
}
