// Reads the keys of sessions and the ids of runs. The binary builds ours, in the Go package core/session.

const SESSION = /^agent:([^:]+):(?:fleetmind:([0-9a-f]{8})(:review:|:|$))?/;
const ISSUE_SESSION = /^agent:[^:]+:fleetmind-issue:/;
const WAKE_SESSION = /^agent:[^:]+:fleetmind-wake:/;
/** Matches the run of a task's step, and a run that wakes the PM. */
const OUR_RUN = /^fleetmind(-pm)?:/;

/**
 * @typedef {object} Session
 * @property {string} [agentId]
 * @property {string} [taskId] The task that has the session to itself, for its work or its review.
 * @property {boolean} review Whether the session is for that review.
 * @property {boolean} child Whether another session spawned it.
 */

/**
 * @param {string} sessionKey
 * @returns {Session}
 */
export function parseSession(sessionKey) {
  const [, agentId, taskId, suffix] = SESSION.exec(sessionKey) ?? [];
  return { agentId, taskId, review: suffix === ":review:", child: sessionKey.includes(":subagent:") };
}

/** Says whether a session is one in which an issue is planned. */
export const isIssueSession = (sessionKey = "") => ISSUE_SESSION.test(sessionKey);

/** Says whether a session is one in which the PM is woken, once. */
export const isWakeSession = (sessionKey = "") => WAKE_SESSION.test(sessionKey);

/** Says whether a session is that of a group or a channel, where the host may limit an agent's tools. */
export const isGroupSession = (sessionKey = "") => /:(group|channel):/.test(sessionKey);

/**
 * Says whether the binary named a run. It also takes the key of a run's prompt, which starts with the run's id.
 * @param {string} runId
 */
export const isOurRun = (runId) => OUR_RUN.test(runId);

/**
 * Says whether a run wakes the PM.
 * @param {string} runId
 */
export const isPMRun = (runId) => runId.startsWith("fleetmind-pm:");

/**
 * Says whether the host started a run to bring a child's result back.
 * @param {string} runId
 */
export const isResult = (runId) => runId.startsWith("announce:");

/**
 * Says whether a run brings back the result of one child's run.
 * @param {string} runId
 * @param {string} childRunId
 */
export const isResultOf = (runId, childRunId) => runId !== childRunId && runId.includes(childRunId);

/**
 * Says whether the host started a run to shorten a session's history.
 * @param {string} runId
 */
export const isCompaction = (runId) => runId.includes(":compaction:");

/**
 * Says whether the host started a run to look for new skills in an agent's recent work.
 * @param {string} runId
 */
export const isSkillReview = (runId) => runId.startsWith("skill-workshop-review:");
