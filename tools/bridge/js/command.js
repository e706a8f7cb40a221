// Offers the binary's command line as a command of the host's, such as `openclaw headcrab`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { exitStatusOf, findBinary, reportNotRun } from "./binary.js";
import { declaration } from "./package.js";
import { commandSetupOf, packageDirOf } from "./setup.js";

/** @import { Api, Extensions } from "./loader.js" */

/**
 * Runs the binary in the terminal, and gives its exit status to the host's process.
 * @param {string} packageDir
 * @param {string[]} args
 * @param {unknown} setup
 */
async function runCommand(packageDir, args, setup) {
  const env = { ...process.env, CLAWCREW_SETUP: JSON.stringify(setup) };
  try {
    const child = spawn(findBinary(packageDir), args, { stdio: "inherit", env });
    const stop = () => child.kill();
    process.on("SIGTERM", stop).on("exit", stop);
    const [status, signal] = await once(child, "exit").finally(() => process.off("SIGTERM", stop).off("exit", stop));
    process.exitCode = exitStatusOf(status, signal);
  } catch (error) {
    reportNotRun(error);
  }
}

/**
 * @param {Api} api
 * @param {Extensions} extensions
 */
export function registerCli(api, extensions) {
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
        await runCommand(packageDirOf(api), args, setup);
      });
    },
    // Standard output is the binary's, so the host's own notices go to standard error.
    { descriptors: [{ name, description, hasSubcommands: true, machineOutput: () => true }] },
  );
}
