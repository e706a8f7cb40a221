import { definePlugin } from "./loader.js";

/**
 * A child that is shown in the Control UI has a key like that of a session which a person opened there.
 * @param {any} context @param {import("./loader.js").Api} api
 */
function withSpawned(context, api) {
  const { sessionKey } = context;
  if (!sessionKey?.includes(":dashboard:")) return context;
  return { ...context, spawned: Boolean(api.runtime.agent.session.getSessionEntry({ sessionKey })?.spawnedBy) };
}

export default definePlugin({
  hooks: {
    before_prompt_build: (event, context, { api, ask }) => ask(event, withSpawned(context, api)),
    // The task is joined to its frame here, so that it never passes through a decoder.
    async before_tool_call(event, context, { api, ask }) {
      const frame = await ask(event, withSpawned(context, api));
      return frame && { params: { ...event.params, task: frame.before + event.params.task + frame.after } };
    },
  },
});
