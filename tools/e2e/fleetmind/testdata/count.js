// Prints the mean time, in milliseconds, that runs.js adds to a model call while so many runs are being followed.
import * as runs from "../../../../fleetmind/runs.js";
import { meterFor } from "../../../../fleetmind/runtimes.js";

const count = Number(process.argv[2]);
const calls = 20_000;
const modelConfig = { resolveDefaultModelForAgent: () => ({}), resolveModelRuntimePolicy: () => ({}) };
const memory = new Map([["runtime policy", () => "openclaw"]]);
const kit = /** @type {any} */ ({ memory, api: { runtime: { config: { current: () => ({}) }, modelConfig } } });
runs.prepare(kit, meterFor).catch(() => {}); // With no host there is no means to stop a run, and none is stopped.
for (let n = 0; n < count; n++) {
  runs.begin(
    kit,
    { key: `run-${n}`, taskId: String(n), session: `session-${n}`, message: "Go.", left: { tokens: 1e15 } },
    () => new Promise(() => {}),
  );
  runs.onAgentEvent(kit, {
    stream: "lifecycle",
    runId: `run-${n}`,
    sessionKey: `session-${n}`,
    data: { phase: "start" },
  });
}
const message = {
  role: "assistant",
  stopReason: "stop",
  content: [{ text: "word ".repeat(400) }],
  usage: { totalTokens: 10, cost: { total: 0.01 } },
};
/** @type {any} */
let state = runs.calls.watch({ key: "run-0", unread: "" }, kit);
const began = performance.now();
for (let n = 0; n < calls; n++) {
  const watching = runs.calls.watch({ key: "run-0", version: (await state).version, waitMs: 500, unread: "" }, kit);
  runs.onMessage(kit, message, "session-0");
  JSON.stringify((state = await watching));
}
if (state.reading.tokens !== 10 * calls) throw new Error(`counted ${state.reading.tokens}`);
console.log((performance.now() - began) / calls);
