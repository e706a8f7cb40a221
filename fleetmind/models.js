// Says which models an agent runs on, which runtime takes each, and what the host charges for it.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** @typedef {import("./loader.js").Api} Api @typedef {{input?: number, output?: number, cacheRead?: number, cacheWrite?: number, cacheWrite1h?: number}} Tokens */

/** Returns the host's config as it is now. @param {Api} api @returns {any} */
export const configOf = (api) => api.runtime.config.current() ?? api.config;

/** Splits provider/model. @param {string} ref */
export const split = (ref) => ({
  provider: ref.slice(0, Math.max(ref.indexOf("/"), 0)),
  modelId: ref.slice(ref.indexOf("/") + 1),
});

/** Returns an agent's model as provider/model, and then its fallbacks. @param {Api} api @param {any} cfg @param {string} agentId @returns {string[]} */
export function modelsOf(api, cfg, agentId) {
  const { provider, model } = api.runtime.modelConfig.resolveDefaultModelForAgent({ cfg, agentId });
  const fallbacks = (cfg.agents?.entries?.[agentId]?.model ?? cfg.agents?.defaults?.model)?.fallbacks ?? [];
  return [`${provider}/${model}`, ...fallbacks.filter((/** @type {string} */ ref) => ref.includes("/"))];
}

/** Loads the part of the host's SDK that knows when a model goes to Codex unasked. */
export const loadRuntimePolicy = async () =>
  (await import("openclaw/plugin-sdk/command-auth-native")).resolveEffectiveAgentRuntime;

/** @param {Api} api @param {any} cfg @param {string} agentId @param {string} ref @param {Awaited<ReturnType<typeof loadRuntimePolicy>>} effective @returns {string} */
export function runtimeOf(api, cfg, agentId, ref, effective) {
  if (cfg.agents?.entries?.[agentId]?.runtime?.type === "acp") return "acp";
  const model = split(ref);
  const named = api.runtime.modelConfig.resolveModelRuntimePolicy({ config: cfg, ...model, agentId }).policy?.id;
  if (named?.endsWith("-cli")) return named;
  return model.provider.endsWith("-cli") ? model.provider : effective({ cfg, ...model, agentId });
}

/** @type {Map<string, any> | undefined} */
let listed;

/** The host's SDK gives no price. Its own are in the manifests of the plugins that it comes with. */
function listedPrices() {
  if (listed) return listed;
  listed = new Map();
  let root = dirname(realpathSync(process.argv[1]));
  while (root !== dirname(root) && !existsSync(join(root, "dist", "extensions"))) root = dirname(root);
  const plugins = join(root, "dist", "extensions");
  for (const name of existsSync(plugins) ? readdirSync(plugins) : []) {
    const manifest = join(plugins, name, "openclaw.plugin.json");
    const providers = existsSync(manifest) && JSON.parse(readFileSync(manifest, "utf8")).modelCatalog?.providers;
    for (const [provider, { models = [] }] of Object.entries(/** @type {Record<string, any>} */ (providers || {}))) {
      for (const { id, cost } of models) listed.set(`${provider}/${id}`, cost);
    }
  }
  return listed;
}

/** Returns a model's dollars for a million tokens of each kind, if they are known. @param {any} cfg @param {string} ref @returns {any} */
export function priceOf(cfg, ref) {
  const { provider, modelId } = split(ref.replace(/^claude-cli\//, "anthropic/").replace(/\[1m\]$/, ""));
  const known = (/** @type {any} */ price) => (price?.input > 0 || price?.output > 0 ? price : undefined);
  const configured = cfg.models?.providers?.[provider]?.models?.find(
    (/** @type {any} */ model) => model.id === modelId,
  )?.cost;
  const undated = modelId.replace(/-\d{8}$/, "");
  return (
    known(configured) ??
    known(listedPrices().get(`${provider}/${modelId}`) ?? listedPrices().get(`${provider}/${undated}`))
  );
}

/** Returns what one call costs, as the host would work it out. @param {any} price @param {Tokens} tokens */
export function costOf(price, { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cacheWrite1h = 0 }) {
  if (!price) return 0;
  const prompt = input + cacheRead + cacheWrite;
  const rate = price.tieredPricing?.findLast((/** @type {any} */ { range }) => prompt >= range[0]) ?? price;
  const cached =
    cacheRead * (rate.cacheRead ?? rate.input) +
    (cacheWrite - cacheWrite1h) * (rate.cacheWrite ?? rate.input) +
    cacheWrite1h * 2 * rate.input;
  return (input * rate.input + output * rate.output + cached) / 1e6;
}
