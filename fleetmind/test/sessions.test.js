import assert from "node:assert/strict";
import { test } from "node:test";
import { closeInterruptedTurns } from "../js/sessions.js";
import { Gateway } from "./gateway.js";

const OWN = "agent:forge:fleetmind:0000000a";
const MAIN = "agent:forge:main";
const STARTED = 100;

const prompt = (runId, content = "Work.") => ({
  message: { role: "user", content, idempotencyKey: runId && `${runId}:user` },
});
const reply = (stopReason, timestamp) => ({ message: { role: "assistant", stopReason, timestamp } });
const ours = prompt("fleetmind:0000000a:claim:1");
const persons = prompt("1b4e28ba");
const running = (events, more) => ({
  status: "running",
  sessionId: "id",
  startedAt: STARTED,
  transcript: () => [{ type: "session" }, ...events],
  ...more,
});

for (const [name, closed, sessionKey, entry] of [
  ["any turn in a task's own session", true, OWN, running([persons])],
  [
    "our turn in a shared session",
    true,
    MAIN,
    running([persons, reply("stop", 1), ours, reply("toolUse", STARTED + 1)]),
  ],
  ["our turn on its second model", true, MAIN, running([ours, reply("error", STARTED - 1)])],
  ["our turn whose end was not stored", true, MAIN, running([ours, reply("stop", STARTED + 1)])],
  ["our wake of the PM", true, MAIN, running([prompt("fleetmind-pm:wake")])],
  ["a turn of release 0.1.0", true, MAIN, running([prompt(undefined)], { sessionId: MAIN })],
  [
    "a person's turn in a session that release 0.1.0 made",
    false,
    MAIN,
    running([prompt(undefined), persons], { sessionId: MAIN }),
  ],
  ["a person's turn after ours", false, MAIN, running([ours, reply("stop", 1), persons])],
  ["a person's turn whose prompt is not yet stored", false, MAIN, running([ours, reply("stop", STARTED - 1)])],
  [
    "a person's turn that quotes our prompt",
    false,
    MAIN,
    running([prompt("1b4e28ba", "FleetMind task 0000000a has been delegated")]),
  ],
  ["another plugin's turn", false, MAIN, running([prompt(undefined)])],
  ["a turn with no prompt", false, MAIN, running([], { sessionId: MAIN })],
  ["a turn that has ended", false, OWN, running([ours], { status: "done" })],
  ["a turn that is still going, after a reload", false, OWN, running([ours], { live: "id" })],
]) {
  test(`${name} is ${closed ? "closed" : "left to the host"}`, async (t) => {
    const g = await Gateway.open(t);
    g.entries.set(sessionKey, entry);
    await closeInterruptedTurns(g.kit, {});
    assert.deepEqual(
      [entry.status === "killed", "lifecycleRevision" in entry, "abortedLastRun" in entry, g.warnings],
      [closed, closed, closed, []],
    );
  });
}

test("a transcript that cannot be read leaves its turn to the host, and holds up no other", async (t) => {
  const g = await Gateway.open(t);
  g.entries.set(MAIN, running([], { transcript: () => assert.fail("it is damaged") })).set(OWN, running([]));
  await closeInterruptedTurns(g.kit, {});
  assert.deepEqual(
    [...g.entries.values()].map(({ status }) => status),
    ["running", "killed"],
  );
  assert.match(g.warnings[0], /agent:forge:main.*it is damaged/);
});
