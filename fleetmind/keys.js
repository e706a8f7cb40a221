// Reads the keys of sessions and runs. The binary builds ours, in the Go package core/session.

const SESSION = /^agent:([^:]+):(?:fleetmind:([0-9a-f]{8})(:review:|:|$))?/;
/** The run of a task's step, or one that wakes the PM. */
const OUR_RUN = /^fleetmind(-pm)?:/;

/**
 * @typedef {object} Session
 * @property {string} [agentId]
 * @property {string} [taskId] The task that has the session to itself, for its work or its review.
 * @property {boolean} review Whether it is for that review.
 * @property {boolean} child Whether another session spawned it.
 */

/** @param {string} sessionKey @returns {Session} */
export function parseSession(sessionKey) {
  const [, agentId, taskId, after] = SESSION.exec(sessionKey) ?? [];
  return { agentId, taskId, review: after === ":review:", child: sessionKey.includes(":subagent:") };
}

/** Whether it is the session in which an issue is planned. @param {string} sessionKey */
export const isIssues = (sessionKey = "") => /^agent:[^:]+:fleetmind-issue:/.test(sessionKey);

/** Also takes a key that starts with a run's id, as that of its prompt does. @param {string} runId */
export const isOurRun = (runId) => OUR_RUN.test(runId);

/** @param {string} runId */
export const isPMsRun = (runId) => runId.startsWith("fleetmind-pm:");

/** Whether the host started a run to bring a child's result back. @param {string} runId */
export const isResult = (runId) => runId.startsWith("announce:");

/** Whether a run brings back the result of one child's run. @param {string} runId @param {string} childRunId */
export const isResultOf = (runId, childRunId) => runId !== childRunId && runId.includes(childRunId);
