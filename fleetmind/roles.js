// Decides which of our tools an agent has in plain sight. The host keeps all others behind tool_call, where a direct call gets "not found".
import { isIssues, parseSession } from "./keys.js";

/** @param {string} verbs */
const taskTools = (verbs) => verbs.split(" ").map((verb) => `fleetmind_task_${verb}`);

const CODE = "fleetmind_code_read";
const WORKERS = taskTools("ship block");
const REVIEWERS = [CODE, ...taskTools("review")];
const PMS = [
  CODE,
  "fleetmind_plan_create",
  ...taskTools("create update get list_active unblock rework reassign abandon"),
];
const APPROVERS = taskTools("signoff merge rework");
/** All that the session of an issue has. It reads a stranger's words, so it may only read the branch and propose. */
export const ISSUES = [CODE, "fleetmind_plan_create", ...taskTools("update abandon")];

/** @param {{agentId?: string, sessionKey?: string}} caller @param {any} config */
function ownTools({ agentId = "", sessionKey = "" }, config) {
  const { taskId, review } = parseSession(sessionKey);
  if (isIssues(sessionKey)) return ISSUES;
  if (taskId) return review ? REVIEWERS : WORKERS;
  const [isPM, isWorker] = [config.pmAgentIds?.includes(agentId), config.workerAgentIds?.[agentId]];
  return [
    ...(isPM ? PMS : []),
    ...(isWorker ? WORKERS : []),
    ...(config.reviewerAgentIds?.includes(agentId) ? APPROVERS : []),
  ];
}

/** Gives a tool as a caller is to have it, or null if it is of no use to them. @param {any} tool @param {any} caller @param {import("./loader.js").Kit} kit */
export function forRole(tool, caller, { config }) {
  if (ownTools(caller, config()).includes(tool.name)) return { ...tool, catalogMode: "direct-only" };
  return tool.name === CODE || isIssues(caller.sessionKey) ? null : tool;
}

/** Refuses any other tool there, whatever the host has offered. @param {string} toolName @param {string | undefined} sessionKey */
export function guardIssue(toolName, sessionKey) {
  if (!isIssues(sessionKey) || ISSUES.includes(toolName)) return undefined;
  return { block: true, blockReason: `This session plans an issue, and has only ${ISSUES.join(", ")}.` };
}
