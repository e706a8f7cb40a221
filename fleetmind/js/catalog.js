// Reads the prices in the catalogue that the host downloads, which has models that are newer than the host.
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** @import { Price } from "./prices.js" */

const ROW = "FROM config_machine_state WHERE state_key = 'modelCatalog.remote'";

/** The prices that were read last, and when the host had stored them. */
let reading = { storedAt: 0, prices: pricesIn({}) };

/**
 * Returns a model's price in the downloaded catalogue. The host's SDK does not give that, so it is read from the
 * host's database.
 * @param {string} stateDir The host's state folder.
 * @param {string} name
 * @returns {Price | undefined}
 */
export function downloadedPrice(stateDir, name) {
  let database;
  try {
    database = new DatabaseSync(join(stateDir, "state", "openclaw.sqlite"), { readOnly: true, timeout: 200 });
    readIfNewer(database);
  } catch {
    // The last reading serves. Without one, a task is held with the command that gives its model a price.
  } finally {
    database?.close();
  }
  return reading.prices.get(name);
}

/** @param {DatabaseSync} database */
function readIfNewer(database) {
  const storedAt = Number(database.prepare(`SELECT updated_at_ms ${ROW}`).get()?.updated_at_ms ?? 0);
  if (storedAt === reading.storedAt) return;
  const row = database.prepare(`SELECT value_json ->> 'bundle_json' AS catalog ${ROW}`).get();
  reading = { storedAt, prices: pricesIn(JSON.parse(String(row?.catalog ?? "{}"))) };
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
