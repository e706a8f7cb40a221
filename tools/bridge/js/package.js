// Knows the package that it is part of: the generated declaration, and where the binary is.
import { readFileSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {true | {[key: string]: Shape}} Shape Which parts of a host value the binary wants.
 * @typedef {{name: string, id: string, options?: object, sessions?: string, fallback?: unknown,
 *   deadlineMs: number, event: Shape, context: Shape}} HookDeclaration
 * @typedef {{name: string, label: string, description: string, optional?: boolean, direct?: boolean,
 *   when?: string[], deadlineMs: number, parameters: any, context: Shape}} ToolDeclaration
 * @typedef {{id: string, when?: string[]}} ServiceDeclaration
 * @typedef {{name: string, description: string, when?: string[], buttons?: string[]}} ChatDeclaration
 */

/**
 * @type {{id: string, name: string, description: string, version: string, binary: string, command: string,
 *   private?: boolean, liveConfig?: boolean, hooks?: HookDeclaration[], tools?: ToolDeclaration[], services?: ServiceDeclaration[],
 *   chatCommands?: ChatDeclaration[], chatRequest: Shape, hostConfig: Shape}}
 */
export const declaration = JSON.parse(readFileSync(new URL("./declaration.json", import.meta.url), "utf8"));

/** @param {string} packageDir */
export const binaryIn = (packageDir) =>
  join(packageDir, "bin", declaration.binary + (process.platform === "win32" ? ".exe" : ""));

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
