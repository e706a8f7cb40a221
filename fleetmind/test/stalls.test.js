import assert from "node:assert/strict";
import { test } from "node:test";
import { guardWake } from "../js/roles.js";
import { followBackgroundCommand } from "../js/runs/background.js";
import { onAgentEvent } from "../js/runs/turns.js";
import { Gateway, settle } from "./gateway.js";

const OWN = "agent:forge:fleetmind:0000000a";
const MINUTE = 60_000;
const turn = { key: "first", taskId: "0000000a", session: OWN };

test("a worker that leaves a server running is woken three times, and then its run ends", async (t) => {
  const g = await Gateway.open(t);
  const requests = [];
  async function pass(ms) {
    t.mock.timers.tick(ms);
    await settle();
  }
  g.begin(turn, async (request) => void requests.push(request));
  g.start(turn.key, OWN);
  const server = { status: "running", pid: process.pid, sessionId: "calm-otter" };
  void followBackgroundCommand(g.kit, OWN, server, "npm run dev");
  await pass(10 * MINUTE);
  await g.finish(turn);

  for (const wakes of [1, 2, 3]) {
    await pass(3 * MINUTE);
    assert.equal(requests.length, wakes);
    await pass(2 * MINUTE);
    assert.equal(requests.length, wakes + 1);
    const wake = requests.at(-1);
    assert.match(wake.message, /still running:\n- session calm-otter: npm run dev\n/);
    g.start(wake.key, OWN);
    await g.finish(wake);
  }
  assert.equal((await g.state(turn)).done, false);
  await pass(5 * MINUTE);
  assert.deepEqual([(await g.state(turn)).done, requests.length], [true, 4]);
});

test("the host's wait for a model is shown until the model answers, and is not the run's own time", async (t) => {
  const g = await Gateway.open(t);
  await g.run(turn);
  const since = Date.now();
  for (const delayMs of [MINUTE, 60 * MINUTE]) {
    onAgentEvent(g.kit, { stream: "run_status", runId: turn.key, data: { phase: "retrying", delayMs } });
    t.mock.timers.tick(delayMs);
  }
  const { retrySince, retryAt, runningMs } = await g.state(turn);
  assert.deepEqual([retrySince, retryAt, runningMs], [since, since + 61 * MINUTE, 0]);
  g.say(OWN, "Back.");
  assert.equal((await g.state(turn)).retryAt, undefined);
});

for (const reloads of [true, false]) {
  test(`a failure is ${reloads ? "" : "not "}put down to a reload`, async (t) => {
    const g = await Gateway.open(t);
    await g.run(turn);
    if (reloads) g.config = {};
    await g.finish(turn, { status: "error", error: "Any words.", endedAt: 1 });
    assert.equal(Boolean((await g.state(turn)).reloaded), reloads);
  });
}

test("a wake that speaks for a group has only the PM's tools", () => {
  const group = "agent:pm:telegram:group:-7";
  assert.equal(guardWake("exec", group)?.block, true);
  assert.equal(guardWake("fleetmind_task_unblock", group), undefined);
  assert.equal(guardWake("exec", "agent:pm:main"), undefined);
  assert.equal(guardWake("exec", undefined), undefined);
});
