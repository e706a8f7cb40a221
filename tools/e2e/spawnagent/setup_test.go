// Package spawnagent tests spawn-agent on the real gateway, with Headcrab and a
// probe plugin beside it. The tests that end a process or change the config are
// not parallel, and so run first and alone.
package spawnagent

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

type object = gateway.Config

const (
	binary   = "spawn-agent"
	entry    = "plugins.entries.spawn-agent"
	grant    = entry + ".hooks.allowConversationAccess"
	chatUser = "7801"
	// sample is the text of sample.txt in the workspace.
	sample = "a line to be read"
)

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error {
	fixtures := filepath.Join(g.Dir, "fixtures")
	model := func(id string) object {
		return object{"id": id, "name": id, "contextWindow": 2_000_000, "maxTokens": 4096, "reasoning": id == "other"}
	}
	if err := os.CopyFS(fixtures, os.DirFS("testdata")); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(g.Workspace, "sample.txt"), []byte(sample), 0o600); err != nil {
		return err
	}
	if err := g.Load(ctx, "spawnagent", "headcrab"); err != nil {
		return err
	}
	if err := g.LoadFolder(filepath.Join(fixtures, "probe")); err != nil {
		return err
	}
	if err := g.UseTelegram(chatUser); err != nil {
		return err
	}
	return g.Configure(object{
		grant: true,
		entry + ".config": object{
			"presetDirs":   []string{".c*/agents"},
			"modelAliases": object{"opus": "mock/other"},
		},
		"plugins.entries.probe.hooks.allowConversationAccess":                  true,
		"plugins.entries.delegate-mode-enforcer.hooks.allowConversationAccess": true,
		"tools.profile":                "coding",
		"models.providers.mock.models": []object{model("parent"), model("other"), model("foreign")},
		"agents.defaults.models": object{
			"mock/parent":  object{},
			"mock/other":   object{},
			"mock/foreign": object{"agentRuntime": object{"id": "elsewhere"}},
		},
		"agents.defaults.subagents":     object{"maxChildrenPerAgent": 20, "maxConcurrent": 64},
		"agents.defaults.maxConcurrent": 32,
		"agents.ownership":              "explicit",
		"agents.entries.main": object{
			"workspace": g.Workspace,
			"tools":     object{"deny": []string{"bundle-mcp"}},
		},
		"agents.entries.noted": object{
			"workspace": filepath.Join(g.Dir, "noted"),
			"tools":     object{"deny": []string{"workspace_git"}},
		},
		"agents.entries.whole": object{
			"workspace": filepath.Join(g.Dir, "whole"),
			"tools":     object{"profile": "full"},
		},
		"agents.entries.chatty": object{"tools": object{"profile": "messaging"}},
		"agents.entries.bare":   object{"tools": object{"profile": "minimal"}},
		// Nothing listens here. The back end connects only when a tool is used, and none is.
		"agents.entries.boxed": object{
			"workspace": filepath.Join(g.Dir, "boxed"),
			"tools":     object{"sandbox": object{"tools": object{"alsoAllow": []string{"spawn-agent"}}}},
			"sandbox":   object{"mode": "all", "backend": "ssh", "ssh": object{"target": "127.0.0.1:1"}},
		},
		"mcp.servers.notes": object{
			"command": "node",
			"args":    []string{filepath.Join(fixtures, "mcp.js")},
		},
		"bindings":                         []object{{"agentId": "main", "match": object{"channel": "telegram"}}},
		"channels.telegram.threadBindings": object{"enabled": true, "spawnSessions": true},
	})
}}

func TestMain(m *testing.M) { shared.Main(m) }

var serial atomic.Int64

// unique gives a name that nothing else in the run has, or starts with.
func unique(kind string) string { return fmt.Sprintf("%s-%04d", kind, serial.Add(1)) }

func newSession() string { return "agent:main:" + unique("parent") }

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	suite.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	suite.Must(t, os.WriteFile(path, []byte(text), 0o600))
}

func presetPath(g *gateway.Gateway, name string) string {
	return filepath.Join(g.Workspace, ".openclaw", "subagents", name+".md")
}

// newPreset writes a preset into the workspace for the length of the test, and returns its name.
func newPreset(t *testing.T, g *gateway.Gateway, header string) string {
	t.Helper()
	name := unique("preset")
	writeFile(t, presetPath(g, name), "---\nname: "+name+"\n"+header+"\n---\n"+promptOf(name))
	t.Cleanup(func() { _ = os.Remove(presetPath(g, name)) })
	return name
}

func promptOf(preset string) string { return "You follow the rules of " + preset + "." }

// together is one reply that makes all of the calls.
func together(calls ...standin.Reply) (reply standin.Reply) {
	for _, call := range calls {
		reply.Calls = append(reply.Calls, call.Calls...)
	}
	return reply
}

func spawn(preset, task string) standin.Reply {
	return standin.Use("spawn_agent", object{"agent": preset, "task": task})
}

func read() standin.Reply { return standin.Use("read", object{"path": "sample.txt"}) }

func write(name string) standin.Reply {
	return standin.Use("write", object{"path": name, "content": "written"})
}

func deferred(call standin.Reply) standin.Reply {
	return standin.UseDeferred(call.Calls[0].Name, call.Calls[0].Args)
}

func wrote(g *gateway.Gateway, name string) bool {
	_, err := os.Stat(filepath.Join(g.Workspace, name))
	return err == nil
}

// play runs a turn of one reply, and returns the results of its calls.
func play(t testing.TB, g *gateway.Gateway, session string, calls ...standin.Reply) []string {
	t.Helper()
	last, err := g.Play(t.Context(), session, unique("turn"), together(calls...))
	suite.Must(t, err)
	if len(last.Results()) != len(calls) {
		t.Fatalf("%d calls gave the results %q", len(calls), last.Results())
	}
	return last.Results()
}

// reported matches a turn in which a parent hears of a child. The host tells of
// each child by itself, or else of all at once when the last has ended. Which
// comes first is a race for a child that left no reply, such as one that timed out.
func reported(task string) func(standin.Request) bool {
	return func(r standin.Request) bool {
		return standin.Announced(task)(r) ||
			strings.Contains(r.Prompt(), task) && strings.Contains(r.Prompt(), "Child completion results:")
	}
}

// doing matches the requests of the session that was given a task, and not of a parent that hears of it.
func doing(task string) func(standin.Request) bool {
	return func(r standin.Request) bool { return strings.Contains(r.Prompt(), task) && !reported(task)(r) }
}

// endingTask scripts a child whose first reply makes the calls, and returns its task.
func endingTask(g *gateway.Gateway, calls ...standin.Reply) string {
	task := unique("task")
	g.Model.On(
		func(r standin.Request) bool { return doing(task)(r) && r.Step() == 0 },
		func(standin.Request) standin.Reply {
			return together(calls...)
		},
	)
	return task
}

// newTask is endingTask for a child that then never ends, which spares the
// gateway the parent's next turn and the clean-up.
func newTask(g *gateway.Gateway, calls ...standin.Reply) string {
	task := endingTask(g, calls...)
	g.Model.On(
		func(r standin.Request) bool { return doing(task)(r) && r.Step() == 1 },
		func(r standin.Request) standin.Reply {
			<-r.Gone
			return standin.Say("too late")
		},
	)
	return task
}

// speakTo starts a turn as a plugin does. The host's HTTP API takes no child's key.
func speakTo(t *testing.T, g *gateway.Gateway, child, task string) {
	t.Helper()
	_, err := g.Invoke(t.Context(), "agent:main:main", "probe_session", object{"key": child, "message": task})
	suite.Must(t, err)
}

// atStep waits for the request that a child makes after that many replies.
func atStep(t *testing.T, g *gateway.Gateway, task string, step int) standin.Request {
	t.Helper()
	request, err := g.Model.Requests.Wait(
		t.Context(),
		fmt.Sprintf("step %d of %s", step, task),
		func(r standin.Request) bool {
			return doing(task)(r) && r.Step() == step
		},
	)
	suite.Must(t, err)
	return request
}

// pausedTask scripts a child that makes its calls only once resume is called.
func pausedTask(t *testing.T, g *gateway.Gateway, calls ...standin.Reply) (task string, resume func()) {
	t.Helper()
	task = endingTask(g, calls...)
	paused, resume := context.WithCancel(t.Context())
	g.Model.On(
		func(r standin.Request) bool { return doing(task)(r) && r.Step() == 0 },
		func(standin.Request) standin.Reply {
			<-paused.Done()
			return together(calls...)
		},
	)
	return task, resume
}

type answer struct {
	Status, ChildSessionKey, RunID, Agent, ResolvedFrom, Mode string
	Warnings                                                  []string
}

func accepted(t *testing.T, result string) (a answer) {
	t.Helper()
	err := json.Unmarshal([]byte(result), &a)
	if err != nil || a.Status != "accepted" || a.ChildSessionKey == "" || a.RunID == "" {
		t.Fatalf("the spawn was not accepted: %s", result)
	}
	return a
}

// reachedHost gives the parameters that the host's sessions_spawn got for a task, without the task.
func reachedHost(t *testing.T, g *gateway.Gateway, task string) (params object) {
	t.Helper()
	log, err := os.ReadFile(filepath.Join(g.StateDir, "spawns.jsonl"))
	suite.Must(t, err)
	for line := range strings.Lines(string(log)) {
		if strings.Contains(line, task) {
			suite.Must(t, json.Unmarshal([]byte(line), &params))
		}
	}
	delete(params, "task")
	return params
}

// sessionEntry patches and reads what the host has stored about a session.
func sessionEntry(t testing.TB, g *gateway.Gateway, session string, patch object) (stored object) {
	t.Helper()
	result, err := g.Invoke(t.Context(), "agent:main:main", "probe_session", object{"key": session, "patch": patch})
	suite.Must(t, err)
	suite.Must(t, json.Unmarshal([]byte(result.Text), &stored))
	return stored
}

// stored lists the plugin's files of a kind, "bindings" or "intents", that hold text.
func stored(g *gateway.Gateway, kind, text string) (paths []string) {
	all, _ := filepath.Glob(filepath.Join(g.StateDir, "spawn-agent", kind, "*.json"))
	for _, path := range all {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			paths = append(paths, path)
		}
	}
	return paths
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	suite.Must(t, standin.Until(t.Context(), what, holds))
}

// lacks fails the test if the model was offered any of the tools.
func lacks(t *testing.T, request standin.Request, tools ...string) {
	t.Helper()
	for _, tool := range tools {
		if _, offered := request.Tools[tool]; offered {
			t.Errorf("%s is in the child's sight", tool)
		}
	}
}

// readOnly checks a child that has tried read() and write(file), in that order.
func readOnly(t *testing.T, g *gateway.Gateway, task, file string) standin.Request {
	t.Helper()
	request := atStep(t, g, task, 1)
	suite.Holds(t, request.Results()[0], sample)
	if wrote(g, file) {
		t.Errorf("the child wrote %s: %q", file, request.Results())
	}
	return request
}

// writeBinding stores a reviewer's binding as the plugin does.
func writeBinding(t testing.TB, stateDir, sessionKey string) {
	t.Helper()
	limits := preset.Limits{
		{Allow: append(preset.CoreTools(), preset.SearchTool)},
		{Allow: []string{"ls", "read", preset.SearchTool}},
	}
	text, err := json.Marshal(
		object{"version": 1, "sessionKey": sessionKey, "preset": "reviewer", "prompt": "Review.", "limits": limits},
	)
	suite.Must(t, err)
	sum := sha256.Sum256([]byte(sessionKey))
	writeFile(t, filepath.Join(stateDir, "spawn-agent", "bindings", fmt.Sprintf("%x.json", sum[:16])), string(text))
}
