import assert from "node:assert/strict";
import { test } from "node:test";
import known from "../../core/session/testdata/keys.json" with { type: "json" };
import { isOurRun, parseSession } from "../js/keys.js";

test("a session's key is read as the binary reads it", () => {
  for (const { key, agentId, taskId, shipId, child = false } of known.sessions)
    assert.deepEqual(parseSession(key), { agentId, taskId, review: Boolean(shipId), child }, key);
});

test("only the runs that the binary names are ours", () => {
  assert.deepEqual(known.turns.map(isOurRun), [true, true]);
  assert.deepEqual(["", "fleetmind", "1b4e28ba", "announce:v1:agent:forge:fleetmind:0000000a"].filter(isOurRun), []);
});
