// Says what the host charges for a model's tokens.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { downloadedPrice, pricesIn } from "./catalog.js";
import { splitModel } from "./models.js";
import { runtimeNamed } from "./runtimes/index.js";

/** @import { Api } from "./host.js" */
/** @import { Tokens } from "./tokens.js" */

/**
 * @typedef {{input: number, output: number, cacheRead?: number, cacheWrite?: number}} Rates Dollars for a million tokens.
 * @typedef {Rates & {tieredPricing?: (Rates & {range: number[]})[]}} Price A tier holds from a length of prompt on.
 */

/** @type {Map<string, Price> | undefined} */
let listedPrices;

/**
 * Returns the host's own price of a model.
 * @param {string} name
 */
function listedPrice(name) {
  listedPrices ??= readListedPrices();
  return listedPrices.get(name);
}

/** The host's SDK gives no prices. They are in the manifests of the plugins that the host comes with. */
function readListedPrices() {
  /** @type {Map<string, Price>} */
  const prices = new Map();
  for (const manifest of bundledManifests()) {
    const catalog = JSON.parse(readFileSync(manifest, "utf8")).modelCatalog ?? {};
    for (const [name, price] of pricesIn({ providers: catalog.providers })) prices.set(name, price);
  }
  return prices;
}

/** Finds the host's plugins in a folder above its running script. */
function bundledManifests() {
  let folder = dirname(realpathSync(process.argv[1]));
  while (!existsSync(join(folder, "dist", "extensions"))) {
    if (folder === dirname(folder)) return [];
    folder = dirname(folder);
  }
  const plugins = join(folder, "dist", "extensions");
  const manifests = readdirSync(plugins).map((name) => join(plugins, name, "openclaw.plugin.json"));
  return manifests.filter((manifest) => existsSync(manifest));
}

/**
 * The host writes zeros where it knows no price.
 * @param {Price | undefined} price
 */
const isKnown = (price) => price !== undefined && (price?.input > 0 || price?.output > 0);

/**
 * Returns a model's price, if it is known: the one in the config, or else the one that the host comes with, or else
 * the one that it has downloaded.
 * @param {Api} api
 * @param {any} cfg
 * @param {string} name
 * @returns {Price | undefined}
 */
export function priceOf(api, cfg, name) {
  const { provider, modelId } = splitModel(billedName(name));

  /** @type {{id: string, cost?: Price}[]} */
  const configuredModels = cfg.models?.providers?.[provider]?.models ?? [];
  const configured = configuredModels.find((model) => model.id === modelId)?.cost;
  if (isKnown(configured)) return configured;

  const undated = modelId.replace(/-\d{8}$/, "");
  const listed = listedPrice(`${provider}/${modelId}`) ?? listedPrice(`${provider}/${undated}`);
  if (isKnown(listed)) return listed;

  const stateDir = api.runtime.state.resolveStateDir();
  const downloaded =
    downloadedPrice(stateDir, `${provider}/${modelId}`) ?? downloadedPrice(stateDir, `${provider}/${undated}`);
  return isKnown(downloaded) ? downloaded : undefined;
}

/**
 * Returns the name under which a model's price is listed.
 * @param {string} name
 */
export function billedName(name) {
  // The suffix asks for a longer context, at the same price.
  const { provider, modelId } = splitModel(name.replace(/\[1m\]$/, ""));
  return `${runtimeNamed(provider)?.billedAs ?? provider}/${modelId}`;
}

/**
 * Returns what one call costs in dollars, as the host would work it out.
 * @param {Price | undefined} price
 * @param {Tokens} tokens
 */
export function costOf(price, { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cacheWrite1h = 0 }) {
  if (!price) return 0;
  const promptLength = input + cacheRead + cacheWrite;
  const rates = price.tieredPricing?.findLast((tier) => promptLength >= tier.range[0]) ?? price;
  const cached =
    cacheRead * (rates.cacheRead ?? rates.input) +
    (cacheWrite - cacheWrite1h) * (rates.cacheWrite ?? rates.input) +
    cacheWrite1h * 2 * rates.input;
  return (input * rates.input + output * rates.output + cached) / 1e6;
}
