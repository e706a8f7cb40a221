// Runs the package's binary for `npm run`, on any platform.
import { spawnSync } from "node:child_process";
import { whyNotRun } from "./child.js";
import { binaryIn } from "./package.js";

const { status, error } = spawnSync(binaryIn(import.meta.dirname), process.argv.slice(2), { stdio: "inherit" });
if (error) console.error(whyNotRun(error));
process.exitCode = status ?? 1;
