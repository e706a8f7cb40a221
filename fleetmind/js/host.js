// The host's types, and the small questions that many modules ask of it.
import { parseSession } from "./keys.js";

/**
 * Packing puts the bridge's loader beside index.js.
 * @typedef {import("../loader.js").Api} Api
 * @typedef {import("../loader.js").Kit} Kit
 */

/**
 * Returns the host's config as it is now.
 * @param {Api} api
 * @returns {any}
 */
export const configOf = (api) => api.runtime.config.current() ?? api.config;

/**
 * Says whether the host has a session in a sandbox, and what that sandbox may do in its folder.
 * @param {Api} api
 * @param {string} sessionKey
 */
export function sandboxOf(api, sessionKey) {
  const { agentId } = parseSession(sessionKey);
  return api.runtime.sandbox.resolveWorkspaceAuthority({ config: configOf(api), agentId, sessionKey });
}

/**
 * Returns the backend of an agent's sandbox, if it has one.
 * @param {any} agents The `agents` part of the host's config.
 * @param {string} agentId
 * @returns {string | undefined}
 */
export function sandboxBackend(agents, agentId) {
  const settings = { ...agents?.defaults?.sandbox, ...agents?.entries?.[agentId]?.sandbox };
  const { mode = "off", backend = "docker" } = settings;
  return mode === "off" ? undefined : backend;
}

/**
 * Returns the key of the session that spawned another.
 * @param {Api} api
 * @param {string} sessionKey
 */
export const parentOf = (api, sessionKey) => api.runtime.agent.session.getSessionEntry({ sessionKey })?.spawnedBy;

/**
 * Tells a model's answer from a failure, and from a message that the host has made up under its own name.
 * @param {{stopReason?: string, provider?: string}} message
 */
export function isAnswer({ stopReason, provider }) {
  const failed = stopReason === "error" || stopReason === "aborted";
  return !failed && provider !== "openclaw";
}

/**
 * Waits, without keeping the gateway from exiting.
 * @param {number} ms
 */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms).unref());
