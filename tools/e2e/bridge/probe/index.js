import { definePlugin } from "./loader.js";

export default definePlugin({
  host: {
    whose: (said, { context }) => `Go said ${said}; the host said ${context.sessionKey ?? context.stateDir}`,
  },
  tools: {
    // No request to the gateway may be this large, so the excess is made here.
    probe: (tool) => ({
      ...tool,
      execute: (/** @type {string} */ id, /** @type {{do: string}} */ input, /** @type {AbortSignal} */ signal) =>
        tool.execute(id, input.do === "gorge" ? { ...input, padding: "x".repeat(17 << 20) } : input, signal),
    }),
  },
});
