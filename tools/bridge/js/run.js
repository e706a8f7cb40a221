// Runs the package's binary for `npm run`, on any platform.
import { spawnSync } from "node:child_process";
import { exitStatusOf, whyNotRun } from "./child.js";
import { binaryIn } from "./package.js";

const { status, signal, error } = spawnSync(binaryIn(import.meta.dirname), process.argv.slice(2), { stdio: "inherit" });
if (error) console.error(whyNotRun(error));
process.exitCode = exitStatusOf(status, signal);
