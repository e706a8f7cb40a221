// Loaded into each Node process of a check. It has the test runners also write their results beside this file.
const { EventEmitter } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");

const [, program = "", ...words] = process.argv;
const folder = process.cwd();
// Reports are read in the order of their names.
const report = `${__dirname}/${Date.now()}-${process.pid}`;
// Tests may put a stand-in in the place of these.
const { writeFileSync } = fs;
const { stringify } = JSON;

/** A runner that one of this runner's tests starts is no part of the project's results. */
function enterRunner() {
  process.env.CLAWCREW_IN_RUNNER = "1";
}

/**
 * Runs a function as the process ends. If that fails, the run gives no results, and is otherwise as it would be.
 * @param {() => void} write
 */
function writeAtExit(write) {
  process.on("exit", () => {
    try {
      write();
    } catch (error) {
      console.error(`The results of these tests could not be recorded: ${error}`);
    }
  });
}

/**
 * The file is written at the end, because a test may have a stand-in for the file system while it runs.
 * @param {string} runner
 * @param {string} file
 * @returns {(name: string[], status: string) => void} a function that notes one test
 */
function journal(runner, file) {
  let lines = "";
  writeAtExit(() => {
    if (lines) writeFileSync(file, lines);
  });
  return (name, status) => {
    lines += `${stringify({ runner, name, status })}\n`;
  };
}

/**
 * Notes that a runner has started, which tells a run with no tests from a command that is no runner.
 * @param {string} runner
 */
function announce(runner) {
  writeAtExit(() => writeFileSync(`${report}-start.journal`, stringify({ runner })));
}

/**
 * Like journal, but silent once the runner prints TAP, which is read from its output.
 * @param {string} runner
 * @returns {(name: string[], status: string) => void}
 */
function journalUnlessTAP(runner) {
  const note = journal(runner, `${report}.journal`);
  let printsTAP = false;
  process.stdout.write = new Proxy(process.stdout.write, {
    apply(write, stream, args) {
      printsTAP ||= typeof args[0] === "string" && args[0].startsWith("TAP version ");
      return Reflect.apply(write, stream, args);
    },
  });
  return (name, status) => {
    if (!printsTAP) note(name, status);
  };
}

/**
 * Shows a listener the arguments of each call of a method.
 * @param {any} prototype
 * @param {string} method
 * @param {(self: any, ...args: any[]) => void} listener
 */
function watch(prototype, method, listener) {
  const original = prototype[method];
  prototype[method] = function (/** @type {any[]} */ ...args) {
    listener(this, ...args);
    return original.apply(this, args);
  };
}

/**
 * @param {RegExp} name matches the whole name of an option
 * @returns {string | undefined} its value on the command line
 */
function option(name) {
  const parts = words.flatMap((word) => word.split(/=(.*)/s, 2));
  const at = parts.findIndex((part) => name.test(part));
  return at < 0 ? undefined : parts[at + 1];
}

function hookJest() {
  enterRunner();
  const own = option(/^--output-?file$/i);
  if (!words.includes("--json")) {
    if (!own) process.argv.splice(2, 0, "--json", `--outputFile=${report}.json`);
  } else if (own) {
    writeAtExit(() => fs.copyFileSync(path.resolve(folder, own), `${report}.json`));
  }
}

function hookVitest() {
  enterRunner();
  // Our options would take the place of the project's own.
  if (words.some((word) => /^--output-?file/i.test(word)) || vitestConfigHasReporters()) {
    watchVitest().catch(ignoreOtherLayout);
    return;
  }
  const usual = words.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  const end = words.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(end, 0, ...usual, "--reporter=json", `--outputFile.json=${report}.json`);
}

function vitestConfigHasReporters() {
  const named = option(/^(-c|--config)$/);
  const configs = named ? [named] : fs.readdirSync(folder).filter((name) => /^vite(st)?\.config\./.test(name));
  return configs.some((file) => fs.existsSync(file) && /\breporters\b/.test(fs.readFileSync(file, "utf8")));
}

/** Takes the results from Vitest's own state, under the names that its JSON report gives. */
async function watchVitest() {
  const chunks = path.join(fs.realpathSync(program), "../dist/chunks");
  const modules = fs.readdirSync(chunks).filter((name) => name.startsWith("cli-api."));
  const loaded = await Promise.all(modules.map((name) => importFile(path.join(chunks, name))));
  const Vitest = loaded.flatMap(Object.values).find((value) => value?.name === "Vitest");
  announce("Jest or Vitest");
  const note = journal("Jest or Vitest", `${report}.journal`);
  /** @type {(task: any, name: string[]) => void} */
  const visit = (task, name) => {
    const state = task.result?.state;
    if (task.tasks) for (const child of task.tasks) visit(child, [...name, child.name]);
    else if (state === "fail") note(name, "failed");
    else note(name, state === "pass" ? "passed" : "skipped");
  };
  let noted = false;
  watch(Vitest.prototype, "report", (vitest, event) => {
    if (noted || (event !== "onFinished" && event !== "onTestRunEnd")) return;
    noted = true;
    for (const file of vitest.state.getFiles()) visit(file, [path.relative(folder, file.filepath)]);
  });
}

/** @param {string} file */
function importFile(file) {
  return import(require("node:url").pathToFileURL(file).href);
}

/** A version of a runner whose files are laid out in another way runs as it would, and gives no results. */
function ignoreOtherLayout() {}

function hookMocha() {
  announce("Mocha");
  const note = journalUnlessTAP("Mocha");
  const statuses = new Map([
    ["pass", "passed"],
    ["fail", "failed"],
    ["pending", "skipped"],
  ]);
  /** @type {unknown} */
  let runner;
  watch(EventEmitter.prototype, "emit", (emitter, event, test) => {
    // Until it starts, this process may only be the one that launches Mocha with options for Node.
    if (!runner && event === "start" && typeof emitter.runSuite === "function") {
      runner = emitter;
      enterRunner();
    }
    const status = statuses.get(event);
    if (status && emitter === runner && test.titlePath) {
      note([path.relative(folder, test.file ?? folder), ...test.titlePath()], status);
    }
  });
}

async function hookAVA() {
  enterRunner();
  announce("AVA");
  const note = journalUnlessTAP("AVA");
  const source = path.join(fs.realpathSync(program), "../../lib/run-status.js");
  const { default: RunStatus } = await importFile(source);
  watch(RunStatus.prototype, "emitStateChange", (_, event) => {
    const name = [path.relative(folder, event.testFile ?? folder), event.title];
    if (event.type === "test-failed") note(name, "failed");
    if (event.type === "test-passed") note(name, event.knownFailing ? "skipped" : "passed");
    if (event.type === "selected-test" && (event.skip || event.todo)) note(name, "skipped");
  });
}

/** Notes the tests of node:test under the names that they have in its output, whatever reporter is in use. */
function hookNodeTest() {
  // Files run side by side, so their journals go by the file's name and not by the time.
  const digest = require("node:crypto").createHash("sha256").update(path.relative(folder, program)).digest("hex");
  const note = journal("node --test", `${__dirname}/${digest}-${path.basename(report)}.node-journal`);
  /** @type {string[]} */
  const open = [];
  let lastDepth = 0;
  watch(EventEmitter.prototype, "emit", (_, event, test) => {
    if (event === "test:start") open.splice(test.nesting, Infinity, test.name);
    if (event !== "test:pass" && event !== "test:fail") return;
    const hasChildren = lastDepth > test.nesting;
    const isFile = test.nesting === 0 && /^(\S+|\/.*)\.[cm]?[jt]s$/.test(test.name);
    lastDepth = test.nesting;
    const name = [...open.slice(0, test.nesting), test.name];
    if (test.skip || test.todo || test.expectFailure) note(name, "skipped");
    else if (!hasChildren && !isFile) note(name, event === "test:pass" ? "passed" : "failed");
  });
}

function hookRunner() {
  const options = ` ${process.execArgv.join(" ")} ${process.env.NODE_OPTIONS} `;
  const runsTestsItself = !options.includes(" --test ") || /test-isolation[= ]none/.test(options);
  if (/[\\/]jest(\.js)?$/.test(program)) return hookJest();
  if (/[\\/]vitest(\.mjs)?$/.test(program)) return hookVitest();
  if (/[\\/](_?mocha|mocha[\\/]lib[\\/]cli[\\/]cli)(\.c?js)?$/.test(program)) return hookMocha();
  if (/[\\/](ava|ava[\\/]entrypoints[\\/]cli\.m?js)$/.test(program)) return void hookAVA().catch(ignoreOtherLayout);
  if (process.env.NODE_TEST_CONTEXT) enterRunner();
  if (process.env.NODE_TEST_CONTEXT || (runsTestsItself && options.includes("--test-reporter"))) hookNodeTest();
}

/** Node's wrapper has left PATH. A script that npm starts from here may replace NODE_OPTIONS, and then needs it again. */
function restoreWrapper() {
  const { CLAWCREW_WRAPPER_NODE: wrapper, PATH } = process.env;
  if (wrapper && PATH && /[\\/](npm|npx|pnpm|yarn|cross-env)[^\\/]*$/.test(program)) {
    process.env.PATH = `${wrapper}:${PATH}`;
  }
}

if (!process.env.CLAWCREW_IN_RUNNER && require("node:worker_threads").isMainThread) {
  restoreWrapper();
  hookRunner();
}
