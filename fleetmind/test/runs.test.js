import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { describe, test } from "node:test";
import { beforeTool } from "../js/runs/tools.js";
import { mayRun, onChildEnded, onChildSpawned } from "../js/runs/turns.js";
import * as steer from "../js/steer.js";
import { Gateway, settle } from "./gateway.js";

const OWN = "agent:forge:fleetmind:0000000a";
const MAIN = "agent:forge:main";
const HOUR = 3_600_000;
const turn = { key: "first", taskId: "0000000a", session: OWN };
const next = { ...turn, key: "second" };
const shared = { ...turn, session: MAIN };
const other = { key: "other", taskId: "0000000b", session: MAIN };

/** The id of the run in which the host brings a child's result back. */
const resultOf = (child) => `announce:v1:${child.childSessionKey}:${child.runId}`;

/** Declares a test on a new gateway. `tick` moves its clock. */
const it = (name, body) => test(name, async (t) => body(await Gateway.open(t), (ms) => t.mock.timers.tick(ms)));

/** Checks some fields of a run's state. */
async function has(g, run, want) {
  const state = await g.state(run);
  const fields = { ...state, ...state.reading };
  const got = Object.fromEntries(Object.keys(want).map((key) => [key, fields[key]]));
  assert.deepEqual(got, want);
}

describe("a run", () => {
  it("is done only once the host says how it ended", async (g) => {
    await g.run(turn);
    g.say(OWN, "Looking.");
    g.say(OWN, " Done. ");
    g.say(OWN, "");
    g.end(turn.key, OWN);
    await has(g, turn, { done: false, status: undefined });
    await g.report(turn.key, { status: "ok" });
    await has(g, turn, { done: true, status: "ok", reply: "Done.", lastWords: "Done.", replies: 3 });
  });

  it("is joined, and not started again, by a new process with its key", async (g) => {
    await g.run(turn);
    g.say(OWN, "Working.", 100);
    assert.deepEqual(g.call("held"), [{ key: turn.key, taskId: turn.taskId }]);
    assert.equal(g.begin(turn).reading.tokens, 100);
    assert.deepEqual(g.started, [turn.key]);
    g.call("release", turn);
    assert.deepEqual(g.call("held"), []);
  });

  it("is timed from when it leaves the host's queue until it ends", async (g, tick) => {
    g.begin(turn);
    tick(5000);
    await has(g, turn, { runningMs: 0, done: false });
    g.start(turn.key, OWN);
    tick(700);
    g.start(turn.key, OWN); // A fallback model starts it again.
    await has(g, turn, { runningMs: 700 });
    await g.finish(turn);
    await has(g, turn, { runningMs: 0 });
  });

  it("has the host's error and its class, which the next run does not inherit", async (g) => {
    await g.run(turn);
    g.say(OWN, "First I will", 10, { stopReason: "length" });
    g.event(turn.key, OWN, { phase: "error", errorObservation: { failoverReason: "billing" } });
    await g.report(turn.key, { status: "error", error: "no quota", endedAt: 1 });
    await has(g, turn, { done: true, status: "error", error: "no quota", failure: "billing", cutOff: true });
    await g.run(next);
    await has(g, next, {
      done: false,
      status: undefined,
      failure: undefined,
      cutOff: false,
      reply: "",
      replies: 0,
      tokens: 10,
    });
  });

  it("has not failed when its reply is silence", async (g) => {
    await g.run(turn);
    await g.finish(turn, { status: "error", endedAt: 1, terminalReply: { disposition: "silent" } });
    await has(g, turn, { done: true, status: "ok" });
  });

  for (const [name, answer] of Object.entries({
    "a wait times out": { status: "timeout" },
    "the host may yet try another model": { status: "error", endedAt: 1, pendingError: true },
    "a gateway that is shutting down refuses to be asked": new Error("draining"),
  })) {
    it(`goes on when ${name}`, async (g, tick) => {
      await g.run(turn);
      await g.report(turn.key, answer);
      await has(g, turn, { done: false, status: undefined });
      tick(100);
      await g.finish(turn);
      await has(g, turn, { done: true, status: "ok" });
    });
  }

  it("ends at once if it cannot start, or the host has lost it", async (g) => {
    g.begin(turn, () => Promise.reject(new Error("no such agent")));
    await settle();
    await has(g, turn, { done: true, status: "error", error: "Error: no such agent" });
    g.begin(next, async () => ({ status: "unfit" }));
    await settle();
    await has(g, next, { done: true, status: "unfit" });
    g.begin(other);
    await g.report(other.key, new Error("draining"));
    await has(g, other, { done: true, error: "Error: draining" });
  });

  it("wakes its watcher at a change, or after the wait", async (g, tick) => {
    await g.run(turn);
    const { version } = await g.state(turn);
    const woken = [];
    const watch = (seen) =>
      g
        .call("watch", { key: turn.key, version: seen, waitMs: 500, unread: "" })
        .then((state) => woken.push(state.version));
    watch(version);
    await settle();
    assert.deepEqual(woken, []);
    g.say(OWN, "Hello.", 0);
    watch(version + 1);
    tick(499);
    await settle();
    assert.deepEqual(woken, [version + 1]);
    tick(1);
    await settle();
    assert.deepEqual(woken, [version + 1, version + 1]);
  });

  it("is forgotten an hour after its release, and never while it is held", async (g, tick) => {
    for (const run of [turn, other]) {
      await g.run(run);
      await g.finish(run);
    }
    g.call("release", turn);
    tick(HOUR - 1);
    g.begin({ key: "c", taskId: "0000000c", session: MAIN });
    await has(g, turn, { done: true });
    tick(1);
    g.begin({ key: "d", taskId: "0000000d", session: MAIN });
    await assert.rejects(g.state(turn), /has no run first/);
    await has(g, other, { done: true });
  });
});

describe("counting", () => {
  it("adds up the calls of a run and all its descendants", async (g) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    const grandchild = g.spawn(child.childSessionKey, "grandchild", { unannounced: true });
    g.say(OWN, "Mine.", 100);
    g.say(child.childSessionKey, "The child's.", 20);
    g.say(grandchild.childSessionKey, "The grandchild's.", 4);
    await has(g, turn, { tokens: 124, cost: 31, reply: "Mine.", lastWords: "Mine." });
  });

  it("tells a call with no usage from one that failed, or that the host made up", async (g) => {
    await g.run(turn);
    g.say(OWN, "Real.", 0, { usage: undefined, content: "Real." });
    for (const more of [{ stopReason: "error" }, { stopReason: "aborted" }, { provider: "openclaw" }, { role: "user" }])
      g.say(OWN, "Not a reply.", 0, more);
    await has(g, turn, { tokens: 0, unreported: 1, replies: 1, reply: "Real." });
  });

  it("keeps the start of a long reply, and the end as its last words", async (g) => {
    await g.run(turn);
    g.say(OWN, `A${"-".repeat(100_000)}Z`);
    const { reply, lastWords } = await g.state(turn);
    assert.deepEqual([reply[0], reply.length, lastWords.at(-1), lastWords.length], ["A", 64_000, "Z", 64_000]);
  });

  it("leaves out the other turns of a shared session", async (g) => {
    await g.run(shared);
    g.begin(other);
    g.say(MAIN, "First.", 1);
    await g.finish(shared);
    g.start("a person's", MAIN);
    g.say(MAIN, "Hello.", 20);
    g.end("a person's", MAIN);
    g.start(other.key, MAIN);
    g.say(MAIN, "Second.", 300);
    await has(g, shared, { tokens: 1, lastWords: "First." });
    await has(g, other, { tokens: 300 });
  });

  it("stops everything at the limit, which counts from the start of each run", async (g) => {
    await g.run(turn);
    g.say(OWN, "Earlier.", 500);
    await g.finish(turn);
    await g.run({ ...next, left: { tokens: 100 } });
    const child = g.spawn(OWN, "child");
    g.say(OWN, "Nearly.", 99);
    assert.deepEqual(g.aborted, []);
    g.say(child.childSessionKey, "There.", 1);
    assert.deepEqual(g.aborted, [OWN, child.childSessionKey]);
    await has(g, next, { stopped: true, tokens: 600 });
  });

  it("goes on for a turn that started before the end of the last was known", async (g) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    g.start(resultOf(child), OWN);
    await g.finish(turn);
    g.say(OWN, "The result.", 7);
    await has(g, turn, { tokens: 7, lastWords: "The result." });
  });
});

describe("a child", () => {
  for (const run of [turn, shared]) {
    it(`keeps the run in ${run.session} open until its result has been read`, async (g, tick) => {
      await g.run(run);
      const child = g.spawn(run.session, "child");
      g.say(run.session, "My child is on it.");
      await g.finish(run);
      tick(HOUR);
      await has(g, run, { done: false, status: "ok" });
      g.end(child.runId, child.childSessionKey);
      await has(g, run, { done: false });
      g.start(resultOf(child), run.session);
      g.say(run.session, "A or B?");
      await has(g, run, { done: false });
      g.end(resultOf(child), run.session);
      await has(g, run, { done: true, reply: "My child is on it.", lastWords: "A or B?" });
    });
  }

  it("whose result never comes is waited for only 20 s", async (g, tick) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    await g.finish(turn);
    tick(HOUR);
    onChildEnded(g.kit, child);
    tick(19_999);
    await has(g, turn, { done: false });
    tick(1);
    await has(g, turn, { done: true });
  });

  it("that ends before the host tells of its start holds nothing up for ever", async (g, tick) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child", { unannounced: true });
    onChildEnded(g.kit, child);
    onChildSpawned(g.kit, child);
    await g.finish(turn);
    tick(20_000);
    await has(g, turn, { done: true });
  });

  it("of a person's turn is left alone", async (g) => {
    await g.run(turn);
    g.start("a person's", MAIN);
    const child = g.spawn(MAIN, "child");
    g.call("stop", turn);
    assert.deepEqual([g.aborted, g.tool(child.childSessionKey)], [[OWN], undefined]);
  });

  it("from before a restart has its result ended unread", (g) => {
    g.start("announce:v1:agent:forge:subagent:lost:run", OWN);
    assert.deepEqual([g.aborted, g.asked], [[OWN], []]);
  });
});

describe("a stop", () => {
  it("ends every descendant, refuses their tools, and is done only when all have ended", async (g) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    assert.equal(g.call("stop", turn).done, false);
    assert.deepEqual(g.aborted, [OWN, child.childSessionKey]);
    const late = g.spawn(child.childSessionKey, "late", { unannounced: true });
    assert.ok(g.aborted.includes(late.childSessionKey));
    assert.deepEqual(
      [OWN, child.childSessionKey, late.childSessionKey].map((session) => g.tool(session).block),
      [true, true, true],
    );
    g.end(turn.key, OWN);
    g.end(child.runId, child.childSessionKey);
    await has(g, turn, { done: false });
    g.end(late.runId, late.childSessionKey);
    await has(g, turn, { done: true, stopped: true });
    assert.equal(mayRun(g.kit, { runId: resultOf(child), sessionKey: OWN }), false);
  });

  it("of a queued run spares the other task in its session, and ends the run as it starts", async (g) => {
    await g.run(shared);
    g.begin(other);
    assert.equal(g.call("stop", { ...other, close: true }).done, true);
    assert.deepEqual([g.aborted, g.tool(MAIN)], [[], undefined]);
    await g.finish(shared);
    await has(g, shared, { done: true, stopped: false, status: "ok" });
    assert.equal(mayRun(g.kit, { runId: other.key, sessionKey: MAIN }), false);
    g.start(other.key, MAIN);
    assert.deepEqual(g.aborted, [MAIN]);
    assert.equal(mayRun(g.kit, { runId: "a person's", sessionKey: MAIN }), true);
  });

  it("does not hold for the task's next run, which gets a new meter", async (g) => {
    await g.run(turn);
    const { meter } = g.call("stop", { ...turn, close: true }).reading;
    await g.finish(turn);
    await g.run(next);
    assert.deepEqual([g.aborted, g.tool(OWN)], [[OWN], undefined]);
    assert.notEqual((await g.state(next)).reading.meter, meter);
  });

  for (const close of [true, false]) {
    it(`that ${close ? "closes the session keeps everyone out" : "leaves the session open lets the binary decide"}`, async (g) => {
      await g.run(turn);
      g.call("stop", { ...turn, close });
      await g.finish(turn);
      assert.equal(await mayRun(g.kit, { runId: "a person's", sessionKey: OWN }), !close);
      assert.deepEqual(g.asked, close ? [] : ["forge 0000000a"]);
    });
  }
});

describe("someone else's turn in a task's session", () => {
  it("is put to the binary once, and the next turn again", async (g) => {
    for (const runId of ["one", "two"]) {
      g.start(runId, OWN);
      assert.equal(await g.tool(OWN), undefined);
      g.end(runId, OWN);
    }
    assert.deepEqual([g.asked.length, g.aborted], [2, []]);
  });

  it("is ended if the binary refuses it, and its tools wait for that answer", async (g) => {
    g.answer = async () => ({ outcome: "block" });
    g.start("one", OWN);
    assert.equal((await g.tool(OWN)).block, true);
    assert.deepEqual(g.aborted, [OWN]);
  });

  it("goes on if the binary is down", async (g) => {
    g.answer = () => Promise.reject(new Error("down"));
    assert.equal(await mayRun(g.kit, { runId: "one", sessionKey: OWN }), true);
  });

  it("is followed when the binary begins a run with no message", async (g) => {
    g.start("one", OWN);
    g.say(OWN, "Hello.", 5);
    g.begin({ ...turn, message: undefined });
    await has(g, turn, { done: false, tokens: 5 });
    g.end("one", OWN);
    await has(g, turn, { done: true, status: "ok" });
    assert.deepEqual(g.started, []);
  });

  it("has no bearing on a turn elsewhere that has no run id", async (g) => {
    g.answer = async () => ({ outcome: "block" });
    assert.equal(await mayRun(g.kit, { runId: "one", sessionKey: OWN }), false);
    assert.equal(mayRun(g.kit, { sessionKey: MAIN }), true);
  });
});

describe("a tool call", () => {
  it("carries each of a person's answers once, in the worker's own session alone", async (g) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    const result = { content: [{ type: "text", text: "ran" }] };
    await g.state(turn, "Make it blue.");
    assert.deepEqual([g.tool(OWN), steer.afterTool(g.kit, result, child.childSessionKey)], [undefined, undefined]);
    assert.match(
      steer
        .afterTool(g.kit, result, OWN)
        .result.content.map(({ text }) => text)
        .join(),
      /^ran,.*:\n\nMake it blue\.$/,
    );
    assert.equal(steer.beforeMove(g.kit, OWN), undefined);
    assert.equal((await g.state(turn, "Make it blue.\n\nNo, red.")).heard, "Make it blue.");
    assert.match(steer.beforeMove(g.kit, OWN).blockReason, /:\n\nNo, red\.$/);
    await has(g, turn, { heard: "Make it blue.\n\nNo, red." });
  });

  it("on Claude Code prints an answer as it was typed", async (g) => {
    const words = "It's $(echo not) `run` 100%s \\n";
    await g.run(turn);
    await g.state(turn, words);
    const printed = execFileSync("sh", ["-c", steer.inCommand(g.kit, { command: "echo ran" }, OWN).command], {
      encoding: "utf8",
    });
    assert.ok(printed.endsWith(`${words}\n\nran\n`), printed);
  });

  it("joins a trail that stays short, and in order", async (g) => {
    await g.run(turn);
    for (let n = 0; n < 40; n++) beforeTool(g.kit, OWN, { toolName: "exec", params: { command: `step ${n}` } });
    const { trail } = await g.state(turn);
    assert.deepEqual(
      [trail.length, trail.at(-1).what, new Set(trail.map(({ at }) => at)).size],
      [30, "exec step 39", 30],
    );
  });

  it("reaches the binary long enough to be masked, and marked where it was cut", async (g) => {
    await g.run(turn);
    beforeTool(g.kit, OWN, { toolName: "exec", params: { command: "x".repeat(5000) } });
    const { trail } = await g.state(turn);
    assert.equal(trail.at(-1).what, `exec ${"x".repeat(1995)}…`);
  });

  it("by a child counts as activity of its task", async (g, tick) => {
    await g.run(turn);
    const child = g.spawn(OWN, "child");
    assert.equal(g.call("lastToolCall", turn), 0);
    tick(1000);
    g.tool(child.childSessionKey);
    assert.deepEqual([g.call("lastToolCall", turn), g.call("lastToolCall", other)], [Date.now(), 0]);
  });
});
