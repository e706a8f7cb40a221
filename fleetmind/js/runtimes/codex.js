// Codex, which the host drives through its plugin of that name.
import { isDeepStrictEqual } from "node:util";
import { tokensOf, twoSources } from "../tokens.js";

/** @import { Tokens } from "../tokens.js" */
/** @import { Meter, MeteredTurn, Runtime } from "./index.js" */

/** @type {Runtime} */
export const codex = {
  name: "codex",
  editsResults: true,
  startMeter,

  // Codex would find the instructions in a task's folder by itself, but not from inside a sandbox.
  keepsAgentWorkspace: true,
  toolCallFlags: { unchangeable: true },

  // Its own sandbox reads everything, and it refuses a call that a hook has rewritten. So only the host's confines it.
  whyUnfit: (_kit, { confined, sandboxed }) => (confined && !sandboxed ? "bare codex" : undefined),

  // A tool must not end the turn. The host would interrupt Codex once its next call has begun,
  // then ask the model for last words, and report the usage of neither.
  adjustToolResult: (result) => ({ ...result, terminate: false }),
};

/**
 * The usage stream has two kinds of event. The first has the turn's output so far, and comes when a call has answered.
 * The second is a snapshot of that call, which comes once its tools have run, and may be repeated.
 *
 * If Codex has resumed an earlier thread, there are only snapshots. Then only its numbers tell a new one from a repeat.
 * @param {MeteredTurn} turn
 * @returns {Meter}
 */
function startMeter({ family, sessionKey, spend, expect }) {
  const [spendStreamed, spendWritten] = twoSources(spend);
  let streamsOutput = false;
  let outputSoFar = 0;
  let snapshotsDue = 0;

  const lastCall = () => family.lastCalls.get(sessionKey) ?? {};

  function countLastCall() {
    snapshotsDue = Math.max(snapshotsDue - 1, 0);
    spendStreamed(streamsOutput ? { ...lastCall(), output: 0 } : lastCall());
  }

  /** @param {number} output */
  function onOutput(output) {
    spendStreamed({ output: output - outputSoFar });
    outputSoFar = output;
    snapshotsDue = streamsOutput ? snapshotsDue + 1 : 1;
    streamsOutput = true;
    // By the time of this call's snapshot, the next call is on its way. So the one before stands in for it.
    expect(lastCall());
  }

  /** @param {Tokens} call */
  function onSnapshot(call) {
    const isRepeat = streamsOutput ? snapshotsDue === 0 : isDeepStrictEqual(call, lastCall());
    if (isRepeat) return;
    family.lastCalls.set(sessionKey, call);
    countLastCall();
  }

  return {
    usage(data) {
      if (data.outputTokens !== undefined) onOutput(data.outputTokens);
      else if (data.inputTokens !== undefined) onSnapshot(readSnapshot(data));
    },

    async beforeTool() {
      if (streamsOutput) return;
      snapshotsDue = 1;
      expect(lastCall());
    },

    // The last message of a turn has the turn's total, or on a resumed thread its last call.
    message: ({ usage }) => spendWritten(tokensOf(usage)),

    end() {
      // A call that was stopped before its snapshot had at least as many tokens as the one before.
      while (snapshotsDue > 0) countLastCall();
    },
  };
}

/**
 * A snapshot's input includes what was cached, and its context is that input and the output together.
 * @param {{inputTokens: number, activeContextTokens?: number, cachedInputTokens?: number, cacheWriteInputTokens?: number}} snapshot
 * @returns {Tokens}
 */
function readSnapshot(snapshot) {
  const { inputTokens, activeContextTokens = inputTokens, cachedInputTokens = 0, cacheWriteInputTokens = 0 } = snapshot;
  return {
    input: inputTokens - cachedInputTokens - cacheWriteInputTokens,
    output: activeContextTokens - inputTokens,
    cacheRead: cachedInputTokens,
    cacheWrite: cacheWriteInputTokens,
  };
}
