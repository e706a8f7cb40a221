// Decides which of our tools an agent has in plain sight.
// The host keeps all others behind tool_call, where a direct call gets "not found".
import { isGroupSession, isIssueSession, parseSession } from "./keys.js";

/** @typedef {{agentId?: string, sessionKey?: string}} Caller */

/** @param {string[]} verbs */
const taskTools = (...verbs) => verbs.map((verb) => `fleetmind_task_${verb}`);

const CODE_READ = "fleetmind_code_read";
const PLAN_CREATE = "fleetmind_plan_create";

const WORKER_TOOLS = taskTools("ship", "block");
const REVIEWER_TOOLS = [CODE_READ, ...taskTools("review")];
const APPROVER_TOOLS = taskTools("signoff", "merge", "rework");
const PM_TOOLS = [
  CODE_READ,
  PLAN_CREATE,
  "fleetmind_rule_add",
  ...taskTools("create", "update", "get", "list_active", "unblock", "rework", "reassign", "abandon"),
];

/** The session of an issue reads a stranger's words, so it may only read the branch and propose a plan. */
export const ISSUE_TOOLS = [CODE_READ, PLAN_CREATE, ...taskTools("update", "abandon")];

/**
 * @param {Caller} caller
 * @param {any} config The plugin's config.
 */
function toolsOfRole({ agentId = "", sessionKey = "" }, config) {
  if (isIssueSession(sessionKey)) return ISSUE_TOOLS;
  const { taskId, review } = parseSession(sessionKey);
  if (taskId) return review ? REVIEWER_TOOLS : WORKER_TOOLS;

  const tools = [];
  if (config.pmAgentIds?.includes(agentId)) tools.push(...PM_TOOLS);
  if (config.workerAgentIds?.[agentId]) tools.push(...WORKER_TOOLS);
  if (config.reviewerAgentIds?.includes(agentId)) tools.push(...APPROVER_TOOLS);
  return tools;
}

/**
 * Returns a tool as a caller is to have it, or null if the caller is not to have it at all.
 * @param {any} tool
 * @param {Caller} caller
 * @param {any} config The plugin's config.
 */
export function forRole(tool, caller, config) {
  if (toolsOfRole(caller, config).includes(tool.name)) return { ...tool, catalogMode: "direct-only" };
  if (tool.name === CODE_READ || isIssueSession(caller.sessionKey)) return null;
  return tool;
}

/**
 * Refuses any other tool in the session of an issue, whatever the host has offered there.
 * @param {string} toolName
 * @param {string | undefined} sessionKey
 */
export function guardIssueSession(toolName, sessionKey) {
  if (!isIssueSession(sessionKey) || ISSUE_TOOLS.includes(toolName)) return undefined;
  return { block: true, blockReason: `This session plans an issue, and has only ${ISSUE_TOOLS.join(", ")}.` };
}

/**
 * The host's limits on tools in a group go by the session, so they would not hold in a wake's own. A wake that
 * speaks for a group therefore has only our tools.
 * @param {string} toolName
 * @param {string | undefined} origin The session that the turn speaks for, if any.
 */
export function guardWake(toolName, origin) {
  if (!isGroupSession(origin) || PM_TOOLS.includes(toolName)) return undefined;
  if (toolName === "tool_call") return undefined; // It only makes another call, which comes here next.
  return { block: true, blockReason: `This turn has only ${PM_TOOLS.join(", ")}.` };
}
