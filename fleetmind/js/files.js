// The host's file tools, for a session in our sandbox. Each operation in the workspace is done by the binary's file
// tool inside the session's cell, so the mechanism decides what it may touch, whatever links its path has.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import { isWithin, Mounts } from "./mounts.js";

/** @import { Place, SandboxContext } from "./mounts.js" */
/** @typedef {{filePath: string, cwd?: string, signal?: AbortSignal}} Target */
/** @typedef {Target & {data: Buffer | string, encoding?: BufferEncoding, mkdir?: boolean}} Content */

/** The most that is read of one file, unless the host names a limit. The gateway holds all of it in memory. */
export const DEFAULT_MAX_BYTES = 64 << 20;

/**
 * Returns what the host's types call a SandboxFsBridge.
 * @param {SandboxContext} sandbox
 * @param {() => Promise<string[]>} fileTool Gives the command line of the file tool.
 */
export function createFileBridge(sandbox, fileTool) {
  const mounts = new Mounts(sandbox);

  /**
   * @param {string[]} args
   * @param {{input?: Buffer, maxBytes?: number, signal?: AbortSignal}} [options]
   */
  const run = async (args, options) => runFileTool(await fileTool(), args, options);

  /**
   * Returns the path for an operation that changes a file. Such an operation is not stopped once it has begun,
   * since the tool would take half of its input for the whole.
   * @param {Target} target
   */
  function pathToChange(target) {
    target.signal?.throwIfAborted();
    const place = mounts.locate(target);
    if (place.lent || sandbox.workspaceAccess === "ro") {
      throw failure("EROFS", `${place.containerPath} is read-only in this sandbox`);
    }
    return place.realPath;
  }

  /**
   * @param {"write" | "create"} operation
   * @param {Content} content
   */
  async function put(operation, content) {
    const path = pathToChange(content);
    const input = typeof content.data === "string" ? Buffer.from(content.data, content.encoding) : content.data;
    try {
      await run([operation, path], { input });
    } catch (error) {
      if (!hasCode(error, "ENOENT") || content.mkdir === false) throw error;
      await run(["mkdir", dirname(path)]);
      await run([operation, path], { input });
    }
  }

  return {
    pathMappings: mounts.mappings,

    /** @param {Target} target */
    resolvePath(target) {
      const { hostPath, relativePath, containerPath } = mounts.locate(target);
      return { hostPath, relativePath, containerPath };
    },

    /** @param {Target & {maxBytes?: number}} target */
    async readFile({ maxBytes = DEFAULT_MAX_BYTES, ...target }) {
      const place = mounts.locate(target);
      if (place.lent) return collect(createReadStream(await lentPath(place), { signal: target.signal }), maxBytes);
      return run(["read", place.realPath], { maxBytes, signal: target.signal });
    },

    /** @param {Target} target */
    async readDirectory(target) {
      const place = mounts.locate(target);
      if (place.lent) return listLent(place);
      return JSON.parse(String(await run(["list", place.realPath], { signal: target.signal })));
    },

    /** @param {Target} target */
    async stat(target) {
      const place = mounts.locate(target);
      try {
        if (place.lent) return await statLent(place);
        return JSON.parse(String(await run(["stat", place.realPath], { signal: target.signal })));
      } catch (error) {
        if (hasCode(error, "ENOENT") || hasCode(error, "ENOTDIR")) return null;
        throw error;
      }
    },

    /** @param {Content} content */
    writeFile: (content) => put("write", content),

    /** @param {Content} content */
    async createFileExclusive(content) {
      try {
        await put("create", content);
        return "created";
      } catch (error) {
        if (hasCode(error, "EEXIST")) return "exists";
        throw error;
      }
    },

    /** @param {Target} target */
    async mkdirp(target) {
      await run(["mkdir", pathToChange(target)]);
    },

    /** @param {Target & {recursive?: boolean, force?: boolean}} target */
    async remove({ recursive = false, force = true, ...target }) {
      try {
        await run([recursive ? "remove-all" : "remove", pathToChange(target)]);
      } catch (error) {
        if (!force || !hasCode(error, "ENOENT")) throw error;
      }
    },

    /** @param {{from: string, to: string, cwd?: string, signal?: AbortSignal}} move */
    async rename({ from, to, ...rest }) {
      const source = pathToChange({ filePath: from, ...rest });
      const destination = pathToChange({ filePath: to, ...rest });
      await run(["mkdir", dirname(destination)]);
      await run(["rename", source, destination]);
    },
  };
}

/**
 * @param {string | undefined} code
 * @param {string} message
 */
const failure = (code, message) => Object.assign(new Error(message), { code });

/**
 * @param {any} error
 * @param {string} code
 */
const hasCode = (error, code) => error?.code === code;

/**
 * Reads a stream to its end, and gives up as soon as it passes a limit.
 * @param {AsyncIterable<Buffer>} stream
 * @param {number} maxBytes
 */
async function collect(stream, maxBytes) {
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > maxBytes) throw failure("EFBIG", `the file exceeds ${maxBytes} bytes; read a part of it with a command`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/**
 * Runs one operation of the file tool, and returns what it prints.
 * @param {string[]} commandLine
 * @param {string[]} args
 * @param {{input?: Buffer, maxBytes?: number, signal?: AbortSignal}} [options]
 */
async function runFileTool([program, ...firstArgs], args, { input, maxBytes = DEFAULT_MAX_BYTES, signal } = {}) {
  const child = spawn(program, [...firstArgs, ...args], { cwd: "/", signal });
  child.stdin.on("error", () => {}); // An operation that fails reads none of its input.
  child.stdin.end(input);
  const [output, complaint, [status]] = await Promise.all([
    collect(child.stdout, maxBytes),
    text(child.stderr),
    once(child, "close"),
  ]);
  if (status !== 0) throw failureIn(complaint);
  return output;
}

/**
 * The file tool reports a failure as a line of JSON. Any other words are those of its launcher.
 * @param {string} complaint
 */
function failureIn(complaint) {
  const report = complaint.split("\n").find((line) => line.startsWith('{"code":'));
  if (!report) return failure(undefined, complaint.trim() || "the file tool was ended before it had answered");
  const { code, message } = JSON.parse(report);
  return failure(code || undefined, message);
}

/**
 * Returns where a path in a lent folder leads. No cell holds that folder, so the gateway reads it by itself,
 * and must follow no link out of it.
 * @param {Place} place
 */
async function lentPath({ hostRoot, hostPath, containerPath }) {
  const target = await realpath(hostPath);
  if (!isWithin(target, await realpath(hostRoot))) {
    throw failure("EACCES", `${containerPath} is a link that leads out of the sandbox`);
  }
  return target;
}

/** @param {Place} place */
async function listLent(place) {
  const entries = await readdir(await lentPath(place), { withFileTypes: true });
  return entries.map((entry) => ({ name: entry.name, isDirectory: entry.isDirectory() }));
}

/** @param {Place} place */
async function statLent(place) {
  const found = await stat(await lentPath(place));
  let type = "other";
  if (found.isFile()) type = "file";
  if (found.isDirectory()) type = "directory";
  return { type, size: found.size, mtimeMs: found.mtimeMs };
}
