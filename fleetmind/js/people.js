// Finds the people whom the gateway already knows, so that setup can offer them in place of a typed id.

/** @import { Api } from "./host.js" */

/**
 * @typedef {object} Mention One place where the host names a person. It becomes a Mention of the Go package propose.
 * @property {string} channel Empty if the id must name it.
 * @property {string} id As the host has it, perhaps with a prefix.
 * @property {"owner" | "allowed" | "paired" | "wrote"} source
 * @property {string} [name]
 */

/** The most that one list adds. All of them must fit into an environment variable. */
const MAX_OF_A_KIND = 50;

/**
 * @param {Api} api
 * @param {Record<string, string[]>} accounts The accounts of each channel that is turned on.
 * @returns {Promise<Mention[]>}
 */
export async function mentionsOfPeople(api, accounts) {
  const config = /** @type {any} */ (api.config);
  const lists = [
    mentions("owner", "", config.commands?.ownerAllowFrom),
    allowedSenders(config, accounts),
    // Without either store, setup still takes a typed id.
    await pairedSenders(api, accounts).catch((error) => noneBecause(api, error)),
    await recentSenders(api).catch((error) => noneBecause(api, error)),
  ];
  return lists.flatMap((list) => list.slice(0, MAX_OF_A_KIND));
}

/**
 * @param {Api} api
 * @param {unknown} error
 * @returns {Mention[]}
 */
function noneBecause(api, error) {
  api.logger.warn(`fleetmind-delegation: some of the gateway's chats could not be listed: ${error}`);
  return [];
}

/**
 * @param {Mention["source"]} source
 * @param {string} channel
 * @param {unknown} ids
 * @returns {Mention[]}
 */
function mentions(source, channel, ids) {
  return Array.isArray(ids) ? ids.map((id) => ({ channel, id: String(id), source })) : [];
}

/**
 * Returns those whom the config lets write to a channel's bot, or to that of one of its accounts.
 * @param {any} config
 * @param {Record<string, string[]>} accounts
 */
function allowedSenders(config, accounts) {
  return Object.entries(accounts).flatMap(([channel, ids]) => {
    const settings = config.channels[channel];
    const blocks = [settings, ...ids.map((id) => settings?.accounts?.[id])];
    return blocks.flatMap((block) => mentions("allowed", channel, block?.allowFrom ?? block?.dm?.allowFrom));
  });
}

/**
 * Returns those whom the operator has approved with `openclaw pairing approve`.
 * @param {Api} api
 * @param {Record<string, string[]>} accounts
 */
async function pairedSenders(api, accounts) {
  const found = [];
  for (const [channel, ids] of Object.entries(accounts)) {
    for (const accountId of ids) {
      const paired = await api.runtime.channel.pairing.readAllowFromStore({ channel, accountId });
      found.push(...mentions("paired", channel, paired));
    }
  }
  return found;
}

/**
 * Returns the last sender in each session of direct messages, the latest first. Only a session knows a name.
 * @param {Api} api
 * @returns {Promise<Mention[]>}
 */
async function recentSenders(api) {
  const configured = Object.keys(/** @type {any} */ (api.config).agents?.entries ?? {});
  const agentIds = configured.length > 0 ? configured : ["main"];
  const entries = agentIds
    .flatMap((agentId) => api.runtime.agent.session.listSessionEntries({ agentId, readOnly: true }))
    .map(({ entry }) => entry)
    .sort((a, b) => b.updatedAt - a.updatedAt);
  return entries.flatMap(({ delivery }) => {
    if (delivery?.kind !== "external") return [];
    const { provider, chatType, from, label } = delivery.origin;
    if (chatType !== "direct" || !provider || !from) return [];
    return [{ channel: provider, id: from, source: "wrote", name: label?.slice(0, 100) }];
  });
}
