// Offers a declared tool to the host, and shapes the binary's answer for the model.
import { explain } from "./child.js";
import { isWanted, pick } from "./package.js";

/** @import { Call, Extensions, Kit } from "./loader.js" */
/** @import { ToolDeclaration } from "./package.js" */

/**
 * @param {ToolDeclaration} tool
 * @param {Call} call
 * @param {Kit} kit
 * @param {NonNullable<Extensions["tools"]>[string] | undefined} adjust
 */
export function registerTool(tool, call, kit, adjust) {
  const { name, label, description, parameters, optional } = tool;
  /** @param {object} caller */
  function build(caller) {
    if (!isWanted(tool, kit.config())) return null;
    const built = {
      name,
      label,
      description,
      parameters,
      ...(tool.direct && { catalogMode: "direct-only" }),
      /** @type {(toolCallId: string, input: unknown, signal?: AbortSignal) => Promise<unknown>} */
      execute: (toolCallId, input, signal) => runTool(tool, call, input, { ...caller, toolCallId }, signal),
    };
    return adjust ? adjust(built, caller, kit) : built;
  }
  kit.api.registerTool(build, { name, optional });
}

/** @param {string} text */
const textBlock = (text) => ({ type: "text", text });

/**
 * Has the binary run a tool. A failure is a result too, which the model reads.
 * @param {ToolDeclaration} tool
 * @param {Call} call
 * @param {unknown} input
 * @param {object} context
 * @param {AbortSignal | undefined} signal
 */
async function runTool(tool, call, input, context, signal) {
  // Each note is a block of its own, so that a program can still parse the first.
  const ignored = ignoredNotes(input, tool.parameters);
  try {
    const params = { input, context: pick(context, tool.context) };
    const answer = await call(`tool/${tool.name}`, params, context, { deadlineMs: tool.deadlineMs, signal });
    const { text, note, details, terminate } = answer;
    const texts = note ? [text, note, ...ignored] : [text, ...ignored];
    return { content: texts.map(textBlock), details: details ?? {}, ...(terminate && { terminate }) };
  } catch (error) {
    signal?.throwIfAborted();
    const text = explain(error);
    return { content: [text, ...ignored].map(textBlock), details: { status: "error", error: text }, isError: true };
  }
}

/** How many ignored arguments are named. */
const MAX_NAMED = 20;

/**
 * Tells the model which of its arguments had no effect.
 * @param {unknown} input
 * @param {any} schema
 */
function ignoredNotes(input, schema) {
  const unknown = unknownKeys(input, schema).map((key) => JSON.stringify(key.slice(0, 80)));
  if (unknown.length === 0) return [];
  let named = unknown.slice(0, MAX_NAMED).join(", ");
  if (unknown.length > MAX_NAMED) named += ` and ${unknown.length - MAX_NAMED} more`;
  const known = Object.keys(schema.properties).join(", ") || "none";
  return [`Ignored, because this tool has no such parameter: ${named}. Its parameters are: ${known}.`];
}

/**
 * Lists the paths of the keys that a schema does not name.
 * @param {any} value
 * @param {any} schema
 * @returns {string[]}
 */
function unknownKeys(value, schema, prefix = "") {
  if (Array.isArray(value)) return value.flatMap((item, i) => unknownKeys(item, schema?.items, `${prefix}${i}.`));
  if (!schema?.properties || typeof value !== "object") return [];
  return Object.keys(value ?? {}).flatMap((key) =>
    Object.hasOwn(schema.properties, key)
      ? unknownKeys(value[key], schema.properties[key], `${prefix}${key}.`)
      : prefix + key,
  );
}
