// The binary's calls that put text in a chat, or in a session's next prompt.

/** @import { Kit } from "./host.js" */

/**
 * @typedef {object} Post
 * @property {string} provider
 * @property {string} [accountId]
 * @property {string} conversationId
 * @property {string} [threadId]
 * @property {string} text
 * @property {{label: string, command: string}[]} [buttons]
 */

/**
 * Posts text, with any buttons under it, and returns the message's id.
 * @param {Post} post
 * @param {Kit & {context: any}} kit
 */
export async function send({ provider, accountId, conversationId, threadId, text, buttons }, { api, context }) {
  const adapter = await api.runtime.channel.outbound.loadAdapter(provider);
  if (!adapter?.sendText) throw new Error(`this gateway has no ${provider} channel to send through`);

  // The calling service outlives changes to other parts of the config, so its own copy may be stale.
  const cfg = api.runtime.config.current() ?? context.config;
  const message = { cfg: /** @type {any} */ (cfg), to: conversationId, text, threadId, accountId };
  if (!buttons || !adapter.sendPayload) {
    const sent = await adapter.sendText(message);
    return String(sent.messageId ?? "");
  }
  const sent = await adapter.sendPayload({ ...message, payload: { text, presentation: rowOf(buttons) } });
  return String(sent.messageId ?? "");
}

/**
 * @param {NonNullable<Post["buttons"]>} buttons
 * @returns {any}
 */
function rowOf(buttons) {
  const row = buttons.map(({ label, command }) => ({
    label,
    action: { type: "callback", value: `fleetmind:${command}` },
  }));
  return { blocks: [{ type: "buttons", buttons: row }] };
}

/**
 * Returns the length of the longest message that a channel takes, or 0 if that is not known.
 * @param {{provider: string}} channel
 * @param {Kit} kit
 */
export async function textLimit({ provider }, { api }) {
  const adapter = await api.runtime.channel.outbound.loadAdapter(provider);
  return adapter?.textChunkLimit ?? 0;
}

/**
 * Adds text to a session's next prompt.
 * @param {{session: string, text: string, key: string}} reminder
 * @param {Kit} kit
 */
export async function remind({ session, text, key }, { api }) {
  const injection = { sessionKey: session, text, idempotencyKey: key };
  const { enqueued } = await api.session.workflow.enqueueNextTurnInjection(injection);
  // The first queue outlasts a restart, but once it is full it refuses the newest. The second drops the oldest.
  if (!enqueued) api.runtime.system.enqueueSystemEvent(text, { sessionKey: session });
}
