import * as confine from "./confine.js";
import { describeGateway } from "./gateway.js";
import { isIssues } from "./keys.js";
import { definePlugin } from "./loader.js";
import { forRole, guardIssue, ISSUES } from "./roles.js";
import * as runs from "./runs.js";
import * as runtimes from "./runtimes.js";
import { closeInterruptedTurns, startTurn } from "./sessions.js";
import * as steer from "./steer.js";

export default definePlugin({
  inspect: describeGateway,

  surfaces: [
    "runtime.subagent.run",
    "runtime.subagent.waitForRun",
    "runtime.events.onAgentEvent",
    "runtime.agent.session.patchSessionEntry",
    "runtime.channel.outbound.loadAdapter",
    "runtime.sandbox.resolveWorkspaceAuthority",
    "runtime.modelConfig.resolveModelRuntimePolicy",
    "registerAgentToolResultMiddleware",
    "agent-harness#abortAgentHarnessRun",
    "sandbox#registerSandboxBackend",
    "webhook-request-guards#runDetachedWebhookWork",
    "session-store-runtime#loadTranscriptEventsSync",
    "command-auth-native#resolveEffectiveAgentRuntime",
    "diagnostic-runtime#onInternalDiagnosticEvent",
  ],

  tools: { "*": (tool, caller, kit) => runtimes.forRuntime(forRole(tool, caller, kit), caller, kit) },

  host: {
    ...runs.calls,

    // What keeps a run from starting is looked for here, because each call of its own would wait for a busy gateway once more.
    begin: (turn, kit) =>
      runs.begin(kit, turn, async (next) => {
        const models = runtimes.modelsFor(kit, next);
        const error = runtimes.unfit(kit, next, next.session, models);
        const onClaude = models.some((model) => runtimes.runtimeFor(kit, next.agentId, model) === runtimes.CLAUDE);
        return error ? { status: "unfit", error } : startTurn(kit.api, next, onClaude);
      }),

    sandboxed: ({ session }, { api }) => runtimes.sandboxOf(api, session).sandboxed,

    inTurn: async ({ session }) =>
      Boolean((await import("openclaw/plugin-sdk/agent-harness")).resolveActiveEmbeddedRunSessionId(session)),

    /** Posts text, with any buttons under it, and gives the message's id. */
    async send({ provider, accountId, conversationId, threadId, text, buttons }, { api, context }) {
      const adapter = await api.runtime.channel.outbound.loadAdapter(provider);
      if (!adapter?.sendText) throw new Error(`this gateway has no ${provider} channel to send through`);
      const post = { cfg: currentConfig(api, context), to: conversationId, text, threadId, accountId };
      if (!buttons || !adapter.sendPayload) return String((await adapter.sendText(post)).messageId ?? "");
      const row = buttons.map((/** @type {any} */ { label, command }) => ({
        label,
        action: { type: "callback", value: `fleetmind:${command}` },
      }));
      const sent = await adapter.sendPayload({
        ...post,
        payload: { text, presentation: { blocks: [{ type: "buttons", buttons: row }] } },
      });
      return String(sent.messageId ?? "");
    },

    textLimit: async ({ provider }, { api }) =>
      (await api.runtime.channel.outbound.loadAdapter(provider))?.textChunkLimit ?? 0,

    /** Adds text to a session's next prompt. */
    async remind({ session, text, key }, { api }) {
      const { enqueued } = await api.session.workflow.enqueueNextTurnInjection({
        sessionKey: session,
        text,
        idempotencyKey: key,
      });
      // That queue outlasts a restart, but once it is full it refuses the newest. This one drops the oldest.
      if (!enqueued) api.runtime.system.enqueueSystemEvent(text, { sessionKey: session });
    },
  },

  register(kit) {
    const { api } = kit;
    api.on("before_message_write", (event, context) => runs.onMessage(kit, event.message, context.sessionKey));
    api.on("before_tool_call", ({ toolName }, context) => guardIssue(toolName, context.sessionKey), { priority: 110 });
    api.on("before_tool_call", (event, context) => runs.beforeTool(kit, context.sessionKey, event), { priority: 100 });
    api.on("before_tool_call", (_event, context) => steer.beforeMove(kit, context.sessionKey), {
      priority: 90,
      matcher: ["fleetmind_task_ship", "fleetmind_task_block"],
    });
    api.registerAgentToolResultMiddleware(({ result }, context) => steer.afterTool(kit, result, context.sessionKey), {
      runtimes: ["openclaw", "codex"],
    });
    api.on(
      "after_tool_call",
      (/** @type {any} */ { result }, context) => void runs.afterCommand(kit, context.sessionKey, result?.details),
      { matcher: ["exec", "sandbox_exec"] },
    );
    api.on("subagent_spawned", (_event, context) => runs.onChild(kit, context, false));
    api.on("subagent_ended", (_event, context) => runs.onChild(kit, context, true));
    api.registerHook("agent:bootstrap", (event) => confine.replaceInstructions(kit, event.context), {
      name: "fleetmind-instructions",
    });
    /** @type {(() => void)[]} */
    let undo = [];
    api.registerService({
      id: "fleetmind-delegation/runs",
      // The host waits for this before it resumes anything.
      async start({ config }) {
        await runtimes.prepare(kit);
        await runs.prepare(kit, runtimes.meterFor);
        const { onInternalDiagnosticEvent } = await import("openclaw/plugin-sdk/diagnostic-runtime");
        undo = [
          api.runtime.events.onAgentEvent((event) => runs.onAgentEvent(kit, event)),
          onInternalDiagnosticEvent((event) => runtimes.onCall(kit, event), { include: ["model.call.completed"] }),
          await confine.offerBackend(kit),
        ];
        await closeInterruptedTurns(kit, config);
      },
      stop: () => undo.forEach((step) => step()),
    });
  },

  hooks: {
    // Without the grant that this hook needs, the same turns are ended as they start.
    async before_agent_run({ prompt }, context, kit) {
      // The host would have a worker write notes on its task, which nobody ever reads, and a PM on an issue, which its other sessions would.
      if (
        context.trigger === "memory" &&
        (confine.isTasksFolder(kit.api, context.workspaceDir) || isIssues(context.sessionKey))
      )
        return { outcome: "block", reason: "a task keeps no memory" };
      const model = context.modelId && `${context.modelProviderId}/${context.modelId}`;
      const unfit = (/** @type {runs.Family} */ { turn }) =>
        turn && model && runtimes.unfit(kit, turn, context.sessionKey, [model], prompt);
      if (await runs.mayRun(kit, { ...context, prompt, model }, unfit)) return undefined;
      return { outcome: "block", reason: "stopped", message: "Work on this task has been stopped." };
    },

    async confine(event, context, kit) {
      const onClaude =
        event.toolName === "exec" && runs.turnIn(kit, context.sessionKey)?.meter?.runtime === runtimes.CLAUDE;
      const params = onClaude ? steer.inCommand(kit, event.params, context.sessionKey) : event.params;
      return (
        (await confine.beforeTool({ ...event, params }, context, kit)) ??
        (params === event.params ? undefined : { params })
      );
    },

    before_dispatch: (event, context, { ask }) =>
      event.channel === "slack" && /fleetmind/i.test(event.content) ? ask(event, context) : undefined,

    ask_user(event, context, kit) {
      const family = runs.speaking(kit, context.sessionKey);
      return (
        family && kit.ask({ ...event, taskId: family.taskId, own: context.sessionKey === family.session }, context)
      );
    },

    before_prompt_build(event, context, { ask, config }) {
      if (isIssues(context.sessionKey)) return { toolsAllow: ISSUES };
      return config().pmAgentIds?.includes(context.agentId) ? ask(event, context) : undefined;
    },
  },
});

/** A service outlives changes to other parts of the config. @param {import("./loader.js").Api} api @param {any} service @returns {any} */
const currentConfig = (api, service) => api.runtime.config.current() ?? service.config;
