// The bridge drives the binary's real file tool, with no cell. What a cell refuses is shown in tools/e2e.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { createFileBridge, DEFAULT_MAX_BYTES } from "../js/files.js";

const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "files-")));
const binary = join(root, "binary");
before(() => execFileSync("go", ["build", "-o", binary, "../cmd/fleetmind-delegation"], { cwd: import.meta.dirname }));
after(() => fs.rmSync(root, { recursive: true }));

/** Makes a workspace that has a real name and a linked one, and a bridge that knows it by one of them. */
function open({ knownBy = "linked", ...settings } = {}) {
  const dir = fs.mkdtempSync(join(root, "case-"));
  const names = { real: join(dir, "real", "work"), linked: join(dir, "link", "work") };
  fs.mkdirSync(names.real, { recursive: true });
  fs.symlinkSync("real", join(dir, "link"));
  const sandbox = {
    workspaceDir: names[knownBy],
    agentWorkspaceDir: join(dir, "own"),
    skillsWorkspaceDir: join(dir, "copied"),
    workspaceAccess: "rw",
    ...settings,
  };
  return { dir, ...names, bridge: createFileBridge(sandbox, async () => [binary, "--confine-files"]) };
}

function write(path, content) {
  fs.mkdirSync(join(path, ".."), { recursive: true });
  fs.writeFileSync(path, content);
}

test("a file is written with its folders, read, listed, moved and removed", async () => {
  const { bridge, real } = open();
  const data = Buffer.from([0, 255, 13, 10]);
  await bridge.writeFile({ filePath: "a b/-c", data });
  assert.deepEqual(await bridge.readFile({ filePath: "-c", cwd: join(real, "a b") }), data);
  assert.deepEqual(await bridge.readDirectory({ filePath: "." }), [{ name: "a b", isDirectory: true }]);
  assert.partialDeepStrictEqual(await bridge.stat({ filePath: "a b/-c" }), { type: "file", size: 4 });
  await bridge.rename({ from: "a b/-c", to: "d/e" });
  assert.deepEqual(fs.readFileSync(join(real, "d/e")), data);
  await bridge.remove({ filePath: "d", recursive: true });
  await bridge.remove({ filePath: "a b" });
  assert.deepEqual(fs.readdirSync(real), []);
});

test("what is missing is told apart from other failures", async () => {
  const { bridge, real } = open();
  write(join(real, "file"), "");
  assert.equal(await bridge.stat({ filePath: "absent" }), null);
  assert.equal(await bridge.stat({ filePath: "file/below" }), null);
  await bridge.remove({ filePath: "absent" });
  await assert.rejects(bridge.remove({ filePath: "absent", force: false }), { code: "ENOENT" });
  await assert.rejects(bridge.readFile({ filePath: "absent" }), { code: "ENOENT" });
  await assert.rejects(bridge.readFile({ filePath: "." }), { code: "EISDIR" });
  await assert.rejects(bridge.writeFile({ filePath: "new/file", data: "", mkdir: false }), { code: "ENOENT" });
});

test("a script that is rewritten can still run, and creating it again leaves it alone", async () => {
  const { bridge, real } = open();
  assert.equal(await bridge.createFileExclusive({ filePath: "bin/run", data: "first" }), "created");
  fs.chmodSync(join(real, "bin/run"), 0o755);
  await bridge.writeFile({ filePath: "bin/run", data: "second" });
  assert.equal(await bridge.createFileExclusive({ filePath: "bin/run", data: "third" }), "exists");
  assert.equal(fs.readFileSync(join(real, "bin/run"), "utf8"), "second");
  assert.equal(fs.statSync(join(real, "bin/run")).mode & 0o777, 0o755);
});

test("a file past the host's limit, or past the default one, is refused", async () => {
  const { bridge, real } = open();
  write(join(real, "file"), "four");
  assert.equal(String(await bridge.readFile({ filePath: "file", maxBytes: 4 })), "four");
  await assert.rejects(bridge.readFile({ filePath: "file", maxBytes: 3 }), { code: "EFBIG" });
  fs.truncateSync(join(real, "file"), DEFAULT_MAX_BYTES + 1);
  await assert.rejects(bridge.readFile({ filePath: "file" }), { code: "EFBIG" });
});

test("a path is taken by either name of the workspace, and none outside it is", async () => {
  for (const knownBy of ["real", "linked"]) {
    const { bridge, dir, ...names } = open({ knownBy });
    for (const name of Object.values(names)) {
      const filePath = join(name, "..new", "file");
      const known = join(names[knownBy], "..new", "file");
      const resolved = { hostPath: known, containerPath: known, relativePath: "..new/file" };
      assert.deepEqual(bridge.resolvePath({ filePath }), resolved);
      await bridge.writeFile({ filePath, data: name });
      assert.equal(fs.readFileSync(known, "utf8"), name);
    }
    for (const filePath of ["../beside", `${names.real}-2/file`, dir]) {
      await assert.rejects(bridge.writeFile({ filePath, data: "" }), /is outside/);
    }
  }
});

test("a read-only sandbox reads its copy and the agent's workspace, and changes nothing", async () => {
  const { bridge, real, dir } = open({ workspaceAccess: "ro" });
  write(join(real, "file"), "kept");
  write(join(dir, "own", "notes"), "own");
  const target = { filePath: "file", data: "changed", from: "file", to: "moved" };
  for (const change of ["writeFile", "createFileExclusive", "mkdirp", "remove", "rename"]) {
    await assert.rejects(bridge[change](target), { code: "EROFS" });
  }
  assert.equal(String(await bridge.readFile(target)), "kept");
  assert.equal(String(await bridge.readFile({ filePath: "/agent/notes" })), "own");
});

test("skills are read where the host's prompt names them, and no link leads out of them", async () => {
  const { bridge, dir } = open();
  const skill = ".openclaw/sandbox-skills/skills/tidy";
  write(join(dir, "copied/skills/tidy/SKILL.md"), "Tidy up.");
  const filePath = `${skill}/SKILL.md`;
  assert.equal(String(await bridge.readFile({ filePath })), "Tidy up.");
  assert.partialDeepStrictEqual(await bridge.stat({ filePath }), { type: "file", size: 8 });
  assert.deepEqual(await bridge.readDirectory({ filePath: skill }), [{ name: "SKILL.md", isDirectory: false }]);
  await assert.rejects(bridge.writeFile({ filePath, data: "" }), { code: "EROFS" });

  write(join(dir, "private"), "private");
  fs.symlinkSync(join(dir, "private"), join(dir, "copied/skills/tidy/link"));
  await assert.rejects(bridge.readFile({ filePath: `${skill}/link` }), { code: "EACCES" });
});

test("the launcher's own complaint reaches the model", async () => {
  const closed = async () => ["sh", "-c", "echo its run has ended >&2; exit 126"];
  const bridge = createFileBridge({ workspaceDir: root, agentWorkspaceDir: root, workspaceAccess: "rw" }, closed);
  await assert.rejects(bridge.stat({ filePath: "file" }), /its run has ended/);
});
