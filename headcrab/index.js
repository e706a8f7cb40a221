import { definePlugin } from "./loader.js";

export default definePlugin({
  hooks: {
    // The task is joined to its frame here, so that it never passes through a decoder.
    async before_tool_call(event, context, { ask }) {
      const frame = await ask(event, context);
      return frame && { params: { ...event.params, task: frame.before + event.params.task + frame.after } };
    },
  },
});
