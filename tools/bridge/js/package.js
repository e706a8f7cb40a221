// Knows the package that it is part of: the generated declaration, and package.json.
import { readFileSync } from "node:fs";

/**
 * @typedef {true | {[key: string]: Shape}} Shape Which parts of a host value the binary wants.
 * @typedef {{name: string, id: string, options?: object, sessions?: string, fallback?: unknown,
 *   deadlineMs: number, event: Shape, context: Shape}} HookDeclaration
 * @typedef {{name: string, label: string, description: string, optional?: boolean, direct?: boolean,
 *   when?: string[], deadlineMs: number, parameters: any, context: Shape}} ToolDeclaration
 * @typedef {{id: string, when?: string[]}} ServiceDeclaration
 * @typedef {{name: string, description: string, when?: string[], buttons?: string[]}} ChatDeclaration
 */

/** @param {string} path */
const readJSON = (path) => JSON.parse(readFileSync(new URL(path, import.meta.url), "utf8"));

/**
 * @type {{id: string, name: string, description: string, version: string, binary: string, command: string,
 *   private?: boolean, liveConfig?: boolean, hooks?: HookDeclaration[], tools?: ToolDeclaration[], services?: ServiceDeclaration[],
 *   chatCommands?: ChatDeclaration[], chatRequest: Shape, hostConfig: Shape}}
 */
export const declaration = readJSON("./declaration.json");

/** @type {{name: string, optionalDependencies?: Record<string, string>}} */
export const npmPackage = readJSON("./package.json");

/**
 * Says whether the plugin's config turns a tool, a service or a chat command on.
 * @param {{when?: string[]}} part
 * @param {any} config
 */
export const isWanted = ({ when }, config) => !when || when.some((key) => config[key] !== undefined);

/**
 * Keeps the parts of a value that a shape names.
 * @param {any} value
 * @param {Shape} shape
 * @returns {any}
 */
export function pick(value, shape) {
  if (shape === true || value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, shape));
  const shapeOfEvery = shape["*"];
  const keys = Object.keys(shapeOfEvery ? value : shape);
  return Object.fromEntries(keys.map((key) => [key, pick(value[key], shapeOfEvery ?? shape[key])]));
}
