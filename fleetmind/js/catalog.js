// Reads the prices in the catalogue that the host downloads, which has models that are newer than the host.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** @import { Price } from "./prices.js" */

/** How long a reading serves. */
const FRESH_MS = 60_000;

/** @type {{stateDir: string, at: number, prices: Map<string, Price>} | undefined} */
let reading;

/**
 * Returns a model's price in the downloaded catalogue.
 * @param {string} stateDir The host's state folder.
 * @param {string} name
 */
export function downloadedPrice(stateDir, name) {
  if (reading?.stateDir !== stateDir || Date.now() - reading.at > FRESH_MS) {
    reading = { stateDir, at: Date.now(), prices: pricesIn(readCatalog(stateDir)) };
  }
  return reading.prices.get(name);
}

/**
 * Returns the prices in a plugin's list of models, or in the catalogue, which has the same form and may add more.
 * @param {{providers?: Record<string, {models?: {id: string, cost?: Price}[]}>, pricing?: Record<string, Price>}} catalog
 */
export function pricesIn({ providers = {}, pricing = {} }) {
  const prices = new Map(Object.entries(pricing));
  for (const [provider, { models = [] }] of Object.entries(providers)) {
    for (const { id, cost } of models) {
      if (cost?.input || cost?.output) prices.set(`${provider}/${id}`, cost);
    }
  }
  return prices;
}

/**
 * The host's SDK does not give the catalogue, so it is read from the host's database.
 * @param {string} stateDir
 */
function readCatalog(stateDir) {
  const file = join(stateDir, "state", "openclaw.sqlite");
  if (!existsSync(file)) return {};
  let database;
  try {
    database = new DatabaseSync(file, { readOnly: true });
    const query = "SELECT value_json ->> 'bundle_json' AS catalog FROM config_machine_state WHERE state_key = ?";
    const row = database.prepare(query).get("modelCatalog.remote");
    return row ? JSON.parse(String(row.catalog)) : {};
  } catch {
    return {}; // Its models then have no price, and their tasks are held with the command that gives one.
  } finally {
    database?.close();
  }
}
