// Registers a package with the least that passes for a host, and times uses of it.
// The first line of input is the set-up; each later line asks for a use, and gets a line back.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const firstLine = await lines.next();
const { packageDir, stateDir, config, sessions, keepLog } = JSON.parse(String(firstLine.value));
const { default: plugin } = await import(pathToFileURL(`${packageDir}/index.js`).href);

/** @type {{name: string, handler: Function}[]} */
const hooks = [];
/** @type {Record<string, Function>} */
const tools = {};
/** @type {Function[]} */
const disposers = [];
/** @type {string[]} */
const log = [];
const ignore = () => {};
/**
 * @param {string} level
 * @param {(line: string) => void} otherwise
 */
const logger = (level, otherwise) =>
  keepLog ? (/** @type {string} */ line) => log.push(`${level} ${line}`) : otherwise;

plugin.register({
  registrationMode: "full",
  rootDir: packageDir,
  config: {},
  pluginConfig: config,
  logger: {
    debug: ignore,
    info: logger("INFO", ignore),
    warn: logger("WARN", console.error),
    error: logger("ERROR", console.error),
  },
  lifecycle: { onDispose: (/** @type {Function} */ dispose) => disposers.push(dispose) },
  runtime: {
    state: { resolveStateDir: () => stateDir },
    config: { current: () => ({}) },
    agent: {
      resolveAgentWorkspaceDir: () => `${stateDir}/workspace`,
      session: { getSessionEntry: (/** @type {{sessionKey: string}} */ { sessionKey }) => sessions?.[sessionKey] },
    },
  },
  on: (/** @type {string} */ name, /** @type {Function} */ handler) => hooks.push({ name, handler }),
  registerTool: (/** @type {Function} */ build, /** @type {{name: string}} */ { name }) => {
    tools[name] = build;
  },
  registerCli: ignore,
  registerCommand: ignore,
  registerService: ignore,
  registerReload: ignore,
  registerInteractiveHandler: ignore,
  registerHook: ignore,
  registerAgentToolResultMiddleware: ignore,
});

/** @param {{hook?: string, tool?: string, input: unknown, context: object}} use */
async function useOnce({ hook, tool, input, context }) {
  if (tool) return tools[tool](context).execute("call", input);
  let result = null;
  const withEveryTool = { ...context, toolAuthority: { allows: () => true } };
  for (const { name, handler } of hooks) {
    if (name !== hook) continue;
    const answer = await handler(input, withEveryTool);
    result = answer ?? result;
  }
  return result;
}

for await (const line of lines) {
  const request = JSON.parse(line);
  const times = [];
  let result;
  while (times.length < request.times) {
    if (request.use.cold) {
      for (const dispose of disposers) await dispose();
    }
    const began = performance.now();
    const pending = useOnce(request.use);
    if (!request.use.detached) result = await pending;
    times.push(performance.now() - began);
  }
  console.log(JSON.stringify({ result, times, log }));
}
