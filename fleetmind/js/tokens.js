// Arithmetic on counts of tokens.

/**
 * @typedef {object} Tokens
 * @property {number} [input] The part of the prompt that was neither read from the cache nor written to it.
 * @property {number} [output]
 * @property {number} [cacheRead]
 * @property {number} [cacheWrite]
 * @property {number} [cacheWrite1h] The part of `cacheWrite` that is kept for an hour, and costs more.
 *
 * @typedef {(tokens: Tokens, model?: string, cost?: number) => void} Spend Counts tokens against a task.
 */

const KINDS = /** @type {const} */ (["input", "output", "cacheRead", "cacheWrite", "cacheWrite1h"]);

/** @param {Tokens} tokens */
export const total = ({ input = 0, output = 0, cacheRead = 0, cacheWrite = 0 }) =>
  input + output + cacheRead + cacheWrite;

/**
 * Returns how far each kind has grown. A kind that has shrunk gives 0.
 * @param {Tokens} now
 * @param {Tokens} before
 * @returns {Tokens}
 */
export const growth = (now, before) =>
  Object.fromEntries(KINDS.map((kind) => [kind, Math.max((now[kind] ?? 0) - (before[kind] ?? 0), 0)]));

/**
 * @param {Tokens} a
 * @param {Tokens} b
 * @returns {Tokens}
 */
const sum = (a, b) => Object.fromEntries(KINDS.map((kind) => [kind, (a[kind] ?? 0) + (b[kind] ?? 0)]));

/**
 * Reads the host's report of a call. Some providers give only a total, and what it leaves unexplained counts as input.
 * @param {Tokens & {totalTokens?: number}} [usage]
 * @returns {Tokens}
 */
export function tokensOf(usage = {}) {
  const unexplained = (usage.totalTokens ?? 0) - total({ ...usage, input: 0 });
  return { ...usage, input: Math.max(usage.input ?? 0, unexplained) };
}

/**
 * Returns two ways to report the same calls, each of which may miss some. Whichever is ahead counts.
 * @param {Spend} spend
 * @returns {[Spend, Spend]}
 */
export function twoSources(spend) {
  let counted = {};

  /** @returns {Spend} */
  function newSource() {
    let reported = {};
    return (tokens, model, cost) => {
      reported = sum(reported, tokens);
      const uncounted = growth(reported, counted);
      counted = sum(counted, uncounted);
      // The cost that came with a call is right only for the whole of that call.
      const isWholeCall = total(uncounted) === total(tokens);
      spend(uncounted, model, isWholeCall ? cost : undefined);
    };
  }

  return [newSource(), newSource()];
}
