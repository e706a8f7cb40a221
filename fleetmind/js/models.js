// Says which models an agent runs on. A model is named as "provider/model".
import { configOf } from "./host.js";

/** @import { Api } from "./host.js" */

/**
 * Splits a model's name at its first slash. A name without one has no provider.
 * @param {string} name
 */
export function splitModel(name) {
  const slash = name.indexOf("/");
  if (slash < 0) return { provider: "", modelId: name };
  return { provider: name.slice(0, slash), modelId: name.slice(slash + 1) };
}

/**
 * Returns an agent's model, and then its fallbacks.
 * @param {Api} api
 * @param {any} cfg
 * @param {string} agentId
 * @returns {string[]}
 */
export function modelsOfAgent(api, cfg, agentId) {
  const { provider, model } = api.runtime.modelConfig.resolveDefaultModelForAgent({ cfg, agentId });
  const setting = cfg.agents?.entries?.[agentId]?.model ?? cfg.agents?.defaults?.model;
  /** @type {string[]} */
  const fallbacks = setting?.fallbacks ?? [];
  return [`${provider}/${model}`, ...fallbacks.filter((name) => name.includes("/"))];
}

/**
 * Returns the models that one of our turns may run on: the one that it names, or else its agent's.
 * @param {Api} api
 * @param {{agentId: string, model?: string}} turn
 */
export function modelsOfTurn(api, { agentId, model }) {
  return model ? [model] : modelsOfAgent(api, configOf(api), agentId);
}
