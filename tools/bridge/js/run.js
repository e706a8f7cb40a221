#!/usr/bin/env node
// Runs the package's binary with no OpenClaw, for `npx` and `npm run`, and ends as the binary has ended.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { isatty } from "node:tty";
import { fileURLToPath } from "node:url";
import { exitStatusOf, findBinary, reportNotRun } from "./binary.js";

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/**
 * A terminal sends Ctrl-C to the binary too, which would take a second one for the wish to quit without cleaning up.
 * @param {NodeJS.Signals} signal
 */
const isCtrlC = (signal) => signal === "SIGINT" && [0, 1, 2].some((stream) => isatty(stream));

/** Runs the binary, and returns its exit status and the signal that has ended it. */
async function run() {
  const binary = findBinary(fileURLToPath(new URL(".", import.meta.url)));
  /** @param {NodeJS.Signals} signal */
  function passOn(signal) {
    if (!isCtrlC(signal)) child.kill(signal);
  }
  for (const signal of SIGNALS) process.on(signal, passOn);
  const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
  const ending = await once(child, "exit");
  for (const signal of SIGNALS) process.off(signal, passOn);
  return ending;
}

try {
  const [status, signal] = await run();
  // The status stands in for a signal that does not end Node, such as SIGPIPE.
  process.exitCode = exitStatusOf(status, signal);
  if (signal) process.kill(process.pid, signal);
} catch (error) {
  reportNotRun(error);
}
