// Another plugin on the same gateway: it watches spawns, slows them, narrows some sessions, and has tools of its own.
import { randomUUID } from "node:crypto";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export default {
  id: "probe",
  /** @param {any} api */
  register(api) {
    const inState = (/** @type {string} */ name) => join(api.runtime.state.resolveStateDir(), name);
    const answer = (/** @type {string} */ text) => ({ content: [{ type: "text", text }], details: {} });

    api.on(
      "before_tool_call",
      (/** @type {any} */ { params }) => void appendFileSync(inState("spawns.jsonl"), `${JSON.stringify(params)}\n`),
      { matcher: ["sessions_spawn"] },
    );
    // The host has started the child by now, and has not yet returned its key.
    api.on("subagent_spawned", async (/** @type {any} */ { label }) => {
      while (label?.startsWith("held") && !existsSync(inState(label))) await sleep(25);
    });
    api.on("before_prompt_build", (/** @type {any} */ { prompt }, /** @type {any} */ { sessionKey }) => {
      if (sessionKey.endsWith(":narrowed"))
        return { toolsAllow: ["read", "spawn_agent", "sessions_spawn", "probe_session"] };
      if (sessionKey.endsWith(":childless")) return { toolsAllow: ["read", "spawn_agent"] };
      if (sessionKey.endsWith(":unread")) return { toolsAllow: ["ls", "spawn_agent", "sessions_spawn"] };
      if (prompt.includes(" without read")) return { toolsAllow: ["workspace_search"] };
    });

    const tool = { description: "For tests.", parameters: { type: "object", properties: {} } };
    api.registerTool({ ...tool, name: "probe_echo", label: "Echo", execute: async () => answer("echo answers") });
    api.registerTool({
      ...tool,
      name: "probe_session",
      label: "Session",
      async execute(/** @type {string} */ _id, /** @type {any} */ { key: sessionKey, patch, message }) {
        const { session } = api.runtime.agent;
        const entry = {
          sessionId: randomUUID(),
          updatedAt: Date.now(),
          ...session.getSessionEntry({ sessionKey }),
          ...patch,
        };
        if (patch) await session.upsertSessionEntry({ sessionKey, entry });
        if (message) await api.runtime.subagent.run({ sessionKey, message, deliver: false });
        return answer(JSON.stringify(session.getSessionEntry({ sessionKey }) ?? null));
      },
    });
  },
};
