// The gateway's half of FleetMind. This file only connects the host's hooks and the binary's calls to the modules in js/.
import * as chat from "./js/chat.js";
import { confineToolCall, isTasksFolder } from "./js/confine.js";
import { describeGateway } from "./js/describe.js";
import { whyUnfit } from "./js/fitness.js";
import { sandboxOf } from "./js/host.js";
import { replaceInstructions } from "./js/instructions.js";
import { isIssueSession } from "./js/keys.js";
import { forRole, guardIssueSession, guardWake, ISSUE_TOOLS } from "./js/roles.js";
import { followBackgroundCommand } from "./js/runs/background.js";
import { begin } from "./js/runs/begin.js";
import { calls } from "./js/runs/calls.js";
import { onModelCall } from "./js/runs/meter.js";
import { activeFamily, lastRequestIn, runtimeIn } from "./js/runs/registry.js";
import { onMessage } from "./js/runs/replies.js";
import { loadAbort } from "./js/runs/stop.js";
import { beforeTool } from "./js/runs/tools.js";
import { mayRun, onAgentEvent, onChildEnded, onChildSpawned } from "./js/runs/turns.js";
import { loadRuntimes, runtimesThatEditResults } from "./js/runtimes/index.js";
import { offerBackend } from "./js/sandbox.js";
import { closeInterruptedTurns, isInTurn, recall, startTurn } from "./js/sessions.js";
import * as steer from "./js/steer.js";
import { skipNeedlessHeartbeat } from "./js/wakes.js";
import { definePlugin } from "./loader.js";

/** @import { Kit } from "./js/host.js" */
/** @import { Family } from "./js/runs/family.js" */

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
    "session-store-runtime#readRecentUserAssistantTextForSession",
    "command-auth-native#resolveEffectiveAgentRuntime",
    "diagnostic-runtime#onInternalDiagnosticEvent",
  ],

  tools: { "*": adjustTool },

  host: {
    ...calls,
    begin: (request, kit) => begin(kit, request, (next) => startTurn(kit, next)),
    sandboxed: ({ session }, { api }) => sandboxOf(api, session).sandboxed,
    inTurn: ({ session }, kit) => isInTurn(kit, session),
    recall,
    send: chat.send,
    textLimit: chat.textLimit,
    remind: chat.remind,
  },

  register(kit) {
    followTurns(kit);
    guardTools(kit);
    kit.api.registerHook("agent:bootstrap", (event) => replaceInstructions(kit, event.context), {
      name: "fleetmind-instructions",
    });
    registerRunService(kit);
  },

  hooks: {
    // Without the grant that this hook needs, the same turns are ended as they start.
    async before_agent_run({ prompt }, context, kit) {
      if (isUnwantedMemoryTurn(kit, context)) return { outcome: "block", reason: "a task keeps no memory" };

      const model = context.modelId && `${context.modelProviderId}/${context.modelId}`;
      /** @param {Family} family */
      const checkFitness = (family) => {
        if (!family.turn || !model) return undefined;
        return whyUnfit(kit, family.turn, context.sessionKey, [model], prompt);
      };
      const admitted = await mayRun(kit, { ...context, prompt, model }, checkFitness);
      if (admitted) return undefined;
      return { outcome: "block", reason: "stopped", message: "Work on this task has been stopped." };
    },

    async confine(event, context, kit) {
      const params = steer.inToolCall(kit, event, context.sessionKey);
      const verdict = await confineToolCall(kit, { toolName: event.toolName, params }, context);
      if (verdict) return verdict;
      return params === event.params ? undefined : { params };
    },

    before_dispatch(event, context, { ask, config }) {
      const isApprover = config().reviewerSenderIds?.includes(`${event.channel}:${event.senderId}`);
      return isApprover ? ask(event, context) : undefined;
    },

    ask_user(event, context, kit) {
      const family = activeFamily(kit, context.sessionKey);
      if (!family) return undefined;
      return kit.ask({ ...event, taskId: family.taskId, own: context.sessionKey === family.session }, context);
    },

    before_prompt_build(event, context, { ask, config }) {
      if (isIssueSession(context.sessionKey)) return { toolsAllow: ISSUE_TOOLS };
      const isPM = config().pmAgentIds?.includes(context.agentId);
      return isPM ? ask(event, context) : undefined;
    },
  },
});

/**
 * Fits one of our tools to its caller's role, and its results to the runtime that calls it.
 * @param {any} tool
 * @param {{agentId?: string, sessionKey?: string}} caller
 * @param {Kit} kit
 */
function adjustTool(tool, caller, kit) {
  const offered = forRole(tool, caller, kit.config());
  if (!offered) return null;
  return {
    ...offered,
    /** @param {unknown[]} args */
    async execute(...args) {
      const result = await offered.execute(...args);
      return runtimeIn(kit, caller.sessionKey)?.adjustToolResult?.(result) ?? result;
    },
  };
}

/**
 * The host would have a worker write notes on its task, which nobody ever reads. It would also have a PM write
 * notes on an issue, which the PM's other sessions would read.
 * @param {Kit} kit
 * @param {{trigger?: string, workspaceDir?: string, sessionKey?: string}} context
 */
function isUnwantedMemoryTurn(kit, { trigger, workspaceDir, sessionKey }) {
  if (trigger !== "memory") return false;
  return isTasksFolder(kit.api, workspaceDir) || isIssueSession(sessionKey);
}

/**
 * Subscribes to what a run says, spawns and leaves in the background.
 * @param {Kit} kit
 */
function followTurns(kit) {
  const { api } = kit;
  api.on("before_message_write", (event, context) => onMessage(kit, event.message, context.sessionKey));
  api.on("before_agent_reply", (_event, context) => skipNeedlessHeartbeat(kit, context), {
    eligibleTriggers: ["heartbeat"],
  });
  api.on("subagent_spawned", (_event, context) => onChildSpawned(kit, context));
  api.on("subagent_ended", (_event, context) => onChildEnded(kit, context));
  api.on(
    "after_tool_call",
    (/** @type {any} */ event, context) => {
      void followBackgroundCommand(kit, context.sessionKey, event.result?.details ?? {}, event.params?.command);
    },
    { matcher: ["exec", "sandbox_exec"] },
  );
}

/**
 * Stands before and after every tool call. The hook with the highest priority runs first.
 * @param {Kit} kit
 */
function guardTools(kit) {
  const { api } = kit;
  api.on("before_tool_call", (event, { sessionKey }) => guardIssueSession(event.toolName, sessionKey), {
    priority: 110,
  });
  api.on(
    "before_tool_call",
    (event, { sessionKey }) => guardWake(event.toolName, lastRequestIn(kit, sessionKey)?.origin),
    { priority: 110 },
  );
  api.on("before_tool_call", (event, { sessionKey }) => beforeTool(kit, sessionKey, event), { priority: 100 });
  api.on("before_tool_call", (_event, { sessionKey }) => steer.beforeMove(kit, sessionKey), {
    priority: 90,
    matcher: ["fleetmind_task_ship", "fleetmind_task_block"],
  });
  api.registerAgentToolResultMiddleware(({ result }, { sessionKey }) => steer.afterTool(kit, result, sessionKey), {
    runtimes: /** @type {any} */ (runtimesThatEditResults),
  });
}

/**
 * Registers what lasts from the gateway's start to its stop.
 * @param {Kit} kit
 */
function registerRunService(kit) {
  /** @type {(() => void)[]} */
  let cleanups = [];
  kit.api.registerService({
    id: "fleetmind-delegation/runs",
    // The host waits for this before it resumes anything.
    async start({ config }) {
      await loadRuntimes(kit);
      await loadAbort(kit);
      const { onInternalDiagnosticEvent } = await import("openclaw/plugin-sdk/diagnostic-runtime");
      cleanups = [
        kit.api.runtime.events.onAgentEvent((event) => onAgentEvent(kit, event)),
        onInternalDiagnosticEvent((event) => onModelCall(kit, event), { include: ["model.call.completed"] }),
        await offerBackend(kit),
      ];
      await closeInterruptedTurns(kit, config);
    },
    stop() {
      for (const cleanup of cleanups) cleanup();
    },
  });
}
