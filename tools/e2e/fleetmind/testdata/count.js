// Prints the mean time, in milliseconds, that js/runs adds to a model call while so many runs are being followed.
import { begin } from "../../../../fleetmind/js/runs/begin.js";
import { calls } from "../../../../fleetmind/js/runs/calls.js";
import { onMessage } from "../../../../fleetmind/js/runs/replies.js";
import { onAgentEvent } from "../../../../fleetmind/js/runs/turns.js";

const count = Number(process.argv[2]);
const rounds = 20_000;
const modelConfig = { resolveDefaultModelForAgent: () => ({}), resolveModelRuntimePolicy: () => ({}) };
const memory = new Map([["runtime policy", () => "openclaw"]]);
const kit = /** @type {any} */ ({ memory, api: { runtime: { config: { current: () => ({}) }, modelConfig } } });
const neverEnds = () => new Promise(() => {});
for (let n = 0; n < count; n++) {
  const key = `run-${n}`;
  const session = `session-${n}`;
  begin(kit, { key, taskId: String(n), agentId: "forge", session, message: "Go.", left: { tokens: 1e15 } }, neverEnds);
  onAgentEvent(kit, { stream: "lifecycle", runId: key, sessionKey: session, data: { phase: "start" } });
}
const message = {
  role: "assistant",
  stopReason: "stop",
  content: [{ text: "word ".repeat(400) }],
  usage: { totalTokens: 10, cost: { total: 0.01 } },
};
/** @type {any} */
let state = await calls.watch({ key: "run-0", unread: "" }, kit);
const began = performance.now();
for (let n = 0; n < rounds; n++) {
  const watching = calls.watch({ key: "run-0", version: state.version, waitMs: 500, unread: "" }, kit);
  onMessage(kit, message, "session-0");
  state = await watching;
  JSON.stringify(state);
}
if (state.reading.tokens !== 10 * rounds) throw new Error(`counted ${state.reading.tokens}`);
console.log((performance.now() - began) / rounds);
