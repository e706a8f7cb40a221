import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { costOf, priceOf } from "../js/prices.js";
import { onModelCall } from "../js/runs/meter.js";
import { beforeTool } from "../js/runs/tools.js";
import { onAgentEvent } from "../js/runs/turns.js";
import { Records, withoutMentions } from "../js/runtimes/claude-cli.js";
import { Gateway } from "./gateway.js";

const OWN = "agent:forge:fleetmind:0000000a";
const turn = { key: "first", taskId: "0000000a", session: OWN };
const tokens = async (g) => (await g.state(turn)).reading.tokens;

test("a call that two sources tell of counts once, in either order, and one that only diagnostics have counts too", async (t) => {
  const g = await Gateway.open(t);
  const diagnose = (input) => onModelCall(g.kit, { runId: turn.key, usage: { input } });
  await g.run(turn);
  g.say(OWN, "One.", 100);
  diagnose(100);
  diagnose(20);
  g.say(OWN, "Two.", 20);
  diagnose(3);
  assert.equal(await tokens(g), 123);
});

test("what the host spends for a task after its run is reported", async (t) => {
  const g = await Gateway.open(t);
  await g.run(turn);
  await g.finish(turn);
  g.call("release", turn);
  onModelCall(g.kit, { runId: "x:compaction:1", sessionKey: OWN, usage: { input: 50 } });
  onModelCall(g.kit, { runId: "skill-workshop-review:1", sessionKey: "agent:forge:hidden", usage: { input: 7 } });
  onModelCall(g.kit, { runId: "x:compaction:2", sessionKey: "agent:forge:main", usage: { input: 1000 } });
  assert.deepEqual(g.reported, [50, 57]);
});

test("on Codex a repeated snapshot counts once, and a call that is stopped early counts as the one before", async (t) => {
  const g = await Gateway.open(t);
  const stream = (data) => onAgentEvent(g.kit, { stream: "usage", runId: turn.key, data });
  await g.run({ ...turn, model: "openai/any", left: { tokens: 150 } });
  for (const data of [{ outputTokens: 1 }, { inputTokens: 99 }, { inputTokens: 99 }]) stream(data);
  assert.deepEqual([await tokens(g), g.aborted], [100, []]);
  stream({ outputTokens: 2 });
  assert.deepEqual(g.aborted, [OWN]);
  await g.finish(turn);
  assert.equal(await tokens(g), 200);
});

test("a thread that Codex has resumed is counted from its snapshots, and stopped before the tool of the call that spends its budget", async (t) => {
  const g = await Gateway.open(t);
  const snapshot = (runId, inputTokens) =>
    onAgentEvent(g.kit, { stream: "usage", runId, data: { inputTokens, activeContextTokens: inputTokens + 1 } });
  await g.run({ ...turn, model: "openai/any" });
  snapshot(turn.key, 99);
  await g.finish(turn);
  const next = { ...turn, key: `${turn.key}2`, model: "openai/any", left: { tokens: 500 } };
  await g.run(next);
  for (const input of [99, 149, 149, 199]) snapshot(next.key, input);
  assert.deepEqual([(await g.state(next)).reading.tokens, g.aborted], [450, []]);
  assert.equal((await beforeTool(g.kit, turn.session)).block, true);
  await g.finish(next);
  assert.equal((await g.state(next)).reading.tokens, 650);
});

test("cached tokens have their own price, and a long prompt its tier", () => {
  const price = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };
  assert.equal(
    costOf(price, { input: 1e6, output: 1e6, cacheRead: 1e7, cacheWrite: 3e6, cacheWrite1h: 1e6 }),
    2 + 10 + 2 + 5 + 4,
  );
  const tiered = {
    ...price,
    tieredPricing: [
      { ...price, range: [0, 1e6] },
      { input: 4, output: 15, range: [1e6] },
    ],
  };
  assert.deepEqual([costOf(tiered, { input: 5e5 }), costOf(tiered, { input: 1e6 })], [1, 4]);
});

test("a model that is named after its runtime has its provider's price", async (t) => {
  const { api } = (await Gateway.open(t)).kit;
  const cost = { input: 3, output: 15 };
  const config = { models: { providers: { anthropic: { models: [{ id: "own", cost }] } } } };
  const prices = ["anthropic/own", "claude-cli/own[1m]", "codex/own"].map((name) => priceOf(api, config, name));
  assert.deepEqual(prices, [cost, cost, undefined]);
});

test("Claude Code's records are those of one turn and its subagents, in whole lines", (t) => {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "records-")));
  t.after(() => rmSync(root, { recursive: true }));
  process.env.CLAUDE_CONFIG_DIR = process.env.HOME = root;
  const append = (name, text) => {
    const file = join(root, "projects", root.replace(/\W|_/g, "-"), name);
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, text);
  };
  const asked = (content) => `${JSON.stringify({ type: "user", message: { content } })}\n`;
  const call = (id) => `${JSON.stringify({ type: "assistant", message: { id, usage: { input_tokens: 1 } } })}\n`;
  append("own.jsonl", asked("Earlier") + call("old"));
  const records = new Records([root], 'Do "café"\nnow');
  append("other.jsonl", asked("Another task") + call("foreign"));
  append("own.jsonl", `${asked('Do "café"\nnow')}{"usage" broken\n${call("first")}${call("second").slice(0, 20)}`);
  append("own/subagents/a.jsonl", call("child"));
  assert.deepEqual(
    records.readNewCalls().map(({ id }) => id),
    ["first", "child"],
  );
  append("own.jsonl", call("second").slice(20));
  assert.deepEqual(
    records.readNewCalls().map(({ id }) => id),
    ["second"],
  );
});

test("no @ in a prompt can name a file, and an address stays as it is", () => {
  const safe = withoutMentions('@a, "@~/b" and me@example.test');
  assert.deepEqual([safe.replaceAll("\u2060", "^"), withoutMentions(safe)], ['^@a, "^@~/b" and me@example.test', safe]);
});
