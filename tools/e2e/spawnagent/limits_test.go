package spawnagent

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

func TestTwentySpawnsAtOnceEachGetTheirOwnLimits(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	type child struct{ preset, task, file string }
	var children []child
	var calls []standin.Reply
	for i := range 20 {
		c := child{preset: newPreset(t, g, []string{"tools: Read", "tools: Read, Write"}[i%2]), file: unique("file")}
		c.task = newTask(g, read(), write(c.file))
		children = append(children, c)
		// With one label for all, only the host's answer tells them apart.
		calls = append(
			calls,
			standin.Use("spawn_agent", object{"agent": c.preset, "task": c.task, "label": "one of twenty"}),
		)
	}
	for i, result := range play(t, g, newSession(), calls...) {
		accepted(t, result)
		c := children[i]
		request := atStep(t, g, c.task, 1)
		suite.Holds(t, request.Results()[0], sample)
		suite.Holds(t, atStep(t, g, c.task, 0).System(), promptOf(c.preset))
		if mayWrite := i%2 == 1; wrote(g, c.file) != mayWrite {
			t.Errorf("child %d may write: %t; results: %q", i, mayWrite, request.Results())
		}
	}
}

func TestDeniedToolsAreHiddenAndRefused(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	file := unique("file")
	// The host shows apply_patch wherever it shows write, so only the check on the call stops it.
	patch := standin.Use(
		"apply_patch",
		object{"input": "*** Begin Patch\n*** Add File: " + file + "\n+written\n*** End Patch"},
	)
	echo := standin.Use("probe_echo", object{})
	task := newTask(
		g,
		read(),
		patch,
		deferred(patch),
		deferred(echo),
		standin.Use("tool_search", object{"query": "probe"}),
	)
	name := newPreset(t, g, "cleanup: keep\ntools:\n  deny: [edit, bash, probe_e*]")
	got := accepted(t, play(t, g, newSession(), spawn(name, task))[0])

	child := readOnly(t, g, task, file)
	lacks(t, child, "edit", "exec", "process")
	results := child.Results()
	suite.Holds(t, results[1], "apply_patch is not permitted", name)
	suite.Holds(t, results[2], "apply_patch is not permitted")
	suite.Holds(t, results[4], "probe_session")
	if strings.Contains(results[3], "echo answers") || strings.Contains(results[4]+child.System(), "probe_echo") {
		t.Errorf("probe_echo was run or shown: %q", results[3:])
	}
	_, err := g.Invoke(t.Context(), got.ChildSessionKey, "probe_echo", object{})
	suite.Holds(t, fmt.Sprint(err), "probe_echo is not permitted")
}

func TestDescendantsKeepTheirAncestorsLimits(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	file := unique("file")
	plain, resumePlain := pausedTask(t, g, read(), write(file))
	wider, resumeWider := pausedTask(t, g, read(), write(file))
	escaped := unique("task")
	hostSpawn := func(args object) standin.Reply { return deferred(standin.Use("sessions_spawn", args)) }
	task := newTask(g,
		spawn("coder", wider), hostSpawn(object{"task": plain}),
		hostSpawn(object{"task": escaped, "visible": true}),
		hostSpawn(object{"task": escaped, "model": "mock/foreign"}),
		hostSpawn(object{"task": escaped, "runtime": "acp"}))
	name := newPreset(t, g, "tools: Read, Task, spawn_agent")
	parent := accepted(t, play(t, g, newSession(), spawn(name, task))[0]).ChildSessionKey

	results := atStep(t, g, task, 1).Results()
	accepted(t, results[0])
	suite.Holds(t, results[1], "accepted")
	suite.Holds(t, results[2], "cannot spawn with visible")
	suite.Holds(t, results[3], "elsewhere runtime")
	suite.Holds(t, results[4], "cannot spawn with runtime")
	lacks(t, atStep(t, g, plain, 0), "write", "edit", "exec")
	lacks(t, atStep(t, g, wider, 0), "write", "edit", "exec")
	eventually(t, "the intents to become bindings", func() bool { return stored(g, "intents", parent) == nil })
	if own := stored(g, "bindings", `"preset":"`+name); len(own) != 2 {
		t.Errorf("the child and its plain child have the bindings %q", own)
	}
	resumePlain()
	resumeWider()
	if strings.Contains(readOnly(t, g, plain, file).System(), promptOf(name)) {
		t.Error("the grandchild has its parent's prompt")
	}
	suite.Holds(t, readOnly(t, g, wider, file).System(), "You change code.")

	// The plain grandchild is kept, and is spoken to after its parent has been cleaned up.
	_, err := g.OpenClaw(
		t.Context(),
		"gateway",
		"call",
		"sessions.delete",
		"--timeout",
		"120000",
		"--params",
		`{"key":"`+parent+`"}`,
	)
	suite.Must(t, err)
	eventually(t, "the child to be deleted", func() bool { return stored(g, "bindings", parent) == nil })
	_, rest, _ := strings.Cut(results[1], "agent:main:subagent:")
	later := endingTask(g, read(), write(file))
	speakTo(t, g, "agent:main:subagent:"+rest[:len("01234567-89ab-cdef-0123-456789abcdef")], later)
	readOnly(t, g, later, file)
	if len(g.Model.Requests.All(standin.Prompted(escaped))) > 0 {
		t.Error("a child started out of reach")
	}
}

func TestChildLacksTheToolsThatItsParentLacks(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	file := unique("file")
	task := newTask(g, read(), write(file), deferred(standin.Use("probe_echo", object{})),
		deferred(standin.Use("probe_session", object{"key": "agent:main:nobody"})))
	accepted(t, play(t, g, newSession()+":narrowed", spawn(newPreset(t, g, ""), task))[0])
	child := readOnly(t, g, task, file)
	lacks(t, child, "write", "edit", "exec")
	if results := child.Results(); strings.Contains(results[2], "echo answers") ||
		!strings.Contains(results[3], "null") {
		t.Errorf("the child should lack probe_echo and have probe_session: %q", results[2:])
	}
	suite.Holds(
		t,
		play(t, g, newSession()+":childless", spawn("reviewer", unique("task")))[0],
		"may not call sessions_spawn",
	)
}

// Another plugin takes read from one child's parent, and from the other child itself.
func TestChildThatMayNotReadCannotSearch(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	search := standin.Use("workspace_search", object{"pattern": "line", "path": "sample.txt"})
	inherits, own := newTask(g, search), newTask(g, search)
	accepted(t, play(t, g, newSession()+":unread", spawn("reviewer", inherits))[0])
	accepted(t, play(t, g, newSession(), spawn("reviewer", own+" without read"))[0])
	lacks(t, atStep(t, g, inherits, 0), "read", "workspace_search", "workspace_git")
	suite.Holds(t, atStep(t, g, own, 1).Results()[0], "may call both it and read")
}

func TestChildSpawnsOnlyThePresetsThatItsFileNames(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	helper, refused := newPreset(t, g, ""), unique("task")
	task := newTask(
		g,
		spawn(helper, newTask(g, read())),
		spawn("coder", refused),
		standin.UseDeferred("sessions_spawn", object{"task": refused}),
	)
	accepted(t, play(t, g, newSession(), spawn(newPreset(t, g, "tools: Read, Agent\nagents: ["+helper+"]"), task))[0])
	results := atStep(t, g, task, 1).Results()
	accepted(t, results[0])
	suite.Holds(t, results[1], "only these presets: "+helper)
	suite.Holds(t, results[2], "only these presets: "+helper)
}

func TestHostWithholdsSessionsSendFromAChild(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	describe := standin.Use("tool_describe", object{"id": "sessions_send"})
	task := newTask(g, describe)
	results := play(t, g, newSession(), describe, spawn(newPreset(t, g, ""), task))
	suite.Holds(t, results[0], "sessionKey")
	accepted(t, results[1])
	suite.Holds(t, atStep(t, g, task, 1).Results()[0], "Unknown tool")
}

func TestReadOnlyParentsChildCannotWrite(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	session, file := newSession(), unique("file")
	sessionEntry(t, g, session, object{"permissionMode": "read-only"})
	task := newTask(g, read(), write(file), standin.Use("exec", object{"command": "touch " + file}))
	got := accepted(t, play(t, g, session, spawn(newPreset(t, g, "cleanup: keep"), task))[0])
	readOnly(t, g, task, file)
	if mode := sessionEntry(t, g, got.ChildSessionKey, nil)["permissionMode"]; mode != "read-only" {
		t.Errorf("the child's permission mode is %v", mode)
	}
}

func TestSandboxedParentsChildStaysSandboxed(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	// The preset lies in the agent's real workspace, of which the session has only a copy.
	name, task := unique("preset"), unique("task")
	writeFile(t, filepath.Join(g.Dir, "boxed", ".openclaw", "subagents", name+".md"), "---\nname: "+name+"\n---\n")
	results := play(t, g, "agent:boxed:"+unique("parent"), spawn(name, task),
		standin.Use("spawn_agent", object{"agent": name, "task": unique("task"), "cwd": g.Workspace}))
	accepted(t, results[0])
	suite.Holds(t, results[1], "cwd override is not supported for sandboxed")
	lacks(t, atStep(t, g, task, 0), "workspace_search", "workspace_git")
	if sandbox := reachedHost(t, g, task)["sandbox"]; sandbox != "require" {
		t.Errorf("sandbox is %v", sandbox)
	}
	suite.Holds(t, atStep(t, g, task, 0).System(), "## Sandbox")
}

func TestMCPToolsFollowThePresetUnderEitherProfile(t *testing.T) {
	t.Parallel()
	g := shared.Get(t)
	for _, agent := range []string{"noted", "whole"} {
		name := unique("preset")
		writeFile(
			t,
			filepath.Join(g.Dir, agent, ".openclaw", "subagents", name+".md"),
			"---\nname: "+name+"\ndisallowedTools: mcp__notes__erase\n---\n",
		)
		task := newTask(g, standin.UseDeferred("notes__get", object{}), standin.UseDeferred("notes__erase", object{}))
		// A yield that is refused would bring the model a third request.
		last, err := g.Play(
			t.Context(),
			"agent:"+agent+":"+unique("parent"),
			unique("turn"),
			spawn(name, task),
			standin.Use("sessions_yield", object{}),
		)
		suite.Must(t, err)
		if got := accepted(t, last.Results()[0]); got.Warnings != nil || last.Step() != 1 {
			t.Errorf("%s got %q", agent, last.Results())
		}
		child := atStep(t, g, task, 1)
		// The host's policy for one of the agents denies workspace_git.
		if child.Tools["workspace_search"] == "" || (child.Tools["workspace_git"] == "") != (agent == "noted") {
			t.Errorf("the child of %s has the tools %q", agent, slices.Sorted(maps.Keys(child.Tools)))
		}
		results := child.Results()
		suite.Holds(t, results[0], "notes ran get")
		suite.Holds(t, results[1], "notes__erase is not permitted")
	}
}
