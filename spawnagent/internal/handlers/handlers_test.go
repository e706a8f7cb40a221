package handlers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/spawnagent/internal/search"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// fixture is the handlers, with a host that gives canned answers. What the real host does is shown in tools/e2e.
type fixture struct {
	*Handlers
	answers   map[string]string
	spawnCall spawnCall
}

func newFixture(t *testing.T, presets map[string]string) *fixture {
	t.Helper()
	f := &fixture{answers: map[string]string{
		"turn":    `{"has": {"read": true, "exec": false, "write": true, "spawn_agent": true, "sessions_spawn": true}, "usual": ["read", "tool_call"]}`,
		"model":   `{}`,
		"session": `{}`,
		"folders": `{}`,
		"spawn":   `{"status": "accepted", "childSessionKey": "child", "runId": "run"}`,
	}}
	setup := &bridge.Setup{
		StateDir: t.TempDir(),
		Config:   []byte(`{"modelAliases": {"haiku": "inherit", "opus": "a/big"}}`),
	}
	dir := filepath.Join(setup.StateDir, "subagents")
	err := errors.Join(
		os.Mkdir(dir, 0o700),
		json.Unmarshal(
			[]byte(`{"plugins": {"entries": {"spawn-agent": {"hooks": {"allowConversationAccess": true}}}}}`),
			&setup.HostConfig,
		),
	)
	for name, header := range presets {
		err = errors.Join(
			err,
			os.WriteFile(filepath.Join(dir, name+".md"), []byte("---\nname: "+name+"\n"+header+"\n---\nWork."), 0o600),
		)
	}
	call := func(_ context.Context, name string, params, result any) error {
		if sent, ok := params.(spawnCall); ok {
			f.spawnCall = sent
		}
		return json.Unmarshal([]byte(f.answers[name]), result)
	}
	var startErr error
	f.Handlers, startErr = Start(
		t.Context(),
		&bridge.Host{Setup: setup, Log: slog.New(slog.DiscardHandler), Call: call},
	)
	if err := errors.Join(err, startErr); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) spawn(t *testing.T, params SpawnParams) string {
	caller := Caller{AgentID: "main", SessionKey: "parent"}
	caller.ActiveModel.Ref = "a/parent"
	result, err := f.Spawn(t.Context(), caller, params)
	return fmt.Sprint(result.Text, err)
}

func TestModelChoice(t *testing.T) {
	for _, c := range []struct {
		model, host, want string
		warns             bool
	}{
		{"", `{"preferred": true}`, "", false},
		{"", `{"runtime": "one that the parent is not in"}`, "", false},
		{"inherit", `{}`, "", false},
		{"haiku", `{"preferred": true}`, "a/parent", false},
		{"opus", `{}`, "a/big", false},
		{"b/exact", `{}`, "b/exact", false},
		{"known", `{"listed": true}`, "known", false},
		{"sonnet", `{}`, "", true},
		{"GPT-5 (copilot/preview)", `{"preferred": true}`, "a/parent", true},
	} {
		f := newFixture(t, map[string]string{"p": "model: " + c.model})
		f.answers["model"] = c.host
		answer := f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
		if !strings.Contains(answer, "accepted") || f.spawnCall.Request.Model != c.want ||
			strings.Contains(answer, "modelAliases") != c.warns {
			t.Errorf("%q: asked for %q, want %q: %s", c.model, f.spawnCall.Request.Model, c.want, answer)
		}
	}
}

func TestTheDefaultLabelIsOneShortLine(t *testing.T) {
	f := newFixture(t, map[string]string{"p": ""})
	task := "  first\nline " + strings.Repeat("é", 100)
	f.spawn(t, SpawnParams{Agent: "p", Task: task})
	if got, want := f.spawnCall.Request.Label, "p: first line "+strings.Repeat(
		"é",
		48,
	)+"…"; got != want ||
		f.spawnCall.Request.Task != task {
		t.Errorf("got %+v, want the label %q", f.spawnCall.Request, want)
	}
}

func TestARefusedSpawnLeavesNothingStored(t *testing.T) {
	f := newFixture(t, map[string]string{"p": ""})
	f.answers["spawn"] = `{"status": "error", "error": "too many", "childSessionKey": "removed"}`
	answer := f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
	if left, _ := filepath.Glob(
		filepath.Join(f.host.StateDir, "spawn-agent", "*", "*"),
	); !strings.Contains(answer, "too many") ||
		left != nil {
		t.Errorf("got %q, and left %q", answer, left)
	}
}

func TestANarrowedParentIsToldOfLostMCPTools(t *testing.T) {
	f := newFixture(t, map[string]string{"open": "", "server": "tools: mcp__notes", "closed": "tools: Read"})
	f.answers["turn"] = strings.Replace(f.answers["turn"], "tool_call", "exec", 1)
	for name, want := range map[string]bool{"open": true, "server": true, "closed": false} {
		if answer := f.spawn(t, SpawnParams{Agent: name, Task: "t"}); strings.Contains(answer, "MCP tools") != want {
			t.Errorf("%s: %s", name, answer)
		}
	}
}

func TestAThreadOfAChildHasItsLimits(t *testing.T) {
	f := newFixture(t, map[string]string{"p": "tools: Read"})
	f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
	if refusal, err := f.Guard(
		t.Context(),
		ToolCall{Tool: "write"},
		Session{Key: "child:thread:7"},
	); refusal == nil ||
		err != nil {
		t.Errorf("got %v, %v", refusal, err)
	}
}

func TestOnlyDeletionReleasesAChild(t *testing.T) {
	f := newFixture(t, map[string]string{"p": "tools: Read"})
	f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
	for _, reason := range []string{"shutdown", "restart", "reset", "deleted"} {
		_, err := f.DropBinding(t.Context(), SessionEnd{"child", reason}, struct{}{})
		if count, _ := f.bindings.Check(); err != nil || (count == 0) != (reason == "deleted") {
			t.Errorf("after %s there are %d bindings: %v", reason, count, err)
		}
	}
}

func TestHundredsOfPresetsDoNotFloodTheModel(t *testing.T) {
	presets := map[string]string{}
	for i := range 400 {
		presets[fmt.Sprintf("agent-%03d", i)] = "description: " + strings.Repeat("word ", 300)
		presets[fmt.Sprintf("broken-%03d", i)] = "tools:"
	}
	f := newFixture(t, presets)
	overview, err := f.BuildOverview(t.Context(), Folders{}, struct{}{})
	if err != nil || len(overview.Description) > descriptionBudget ||
		!strings.Contains(overview.Description, "agent-000, ") ||
		!strings.HasSuffix(overview.Description, " more") {
		t.Errorf("%d bytes, %v: %s", len(overview.Description), err, overview.Description)
	}
	for params, want := range map[ListParams]string{
		{Limit: 25}:                      "25 of 400, 375 omitted, next 25",
		{Limit: 25, Offset: 390}:         "10 of 400, 390 omitted, next 0",
		{Limit: 25, Offset: 900}:         "0 of 400, 400 omitted, next 0",
		{Limit: 25, Query: "WORD nt-39"}: "10 of 10, 0 omitted, next 0",
		{Limit: 25, Query: "wørd nt-39"}: "10 of 10, 0 omitted, next 0",
	} {
		result, err := f.List(t.Context(), struct{}{}, params)
		page := result.Details.(Listing)
		got := fmt.Sprintf("%d of %d, %d omitted, next %d", len(page.Agents), page.Total, page.Omitted, page.NextOffset)
		if err != nil || got != want || page.ErrorsOmitted != 380 || len(result.Text) > 30_000 {
			t.Errorf("%+v: got %s in %d bytes, want %s; %v", params, got, len(result.Text), want, err)
		}
	}
}

func TestAChildsFolderIsNeverWiderThanItsParentsRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(
		os.Mkdir(filepath.Join(root, "sub"), 0o700),
		os.Symlink(outside, filepath.Join(root, "link")),
	); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ agent, root, cwd, want string }{
		{"confined", "", outside, outside},
		{"confined", root, "sub", filepath.Join(root, "sub")},
		{"confined", root, "link", root},
		{"confined", root, outside, root},
		{"free", "", outside, root},
	} {
		f := newFixture(t, map[string]string{"confined": "sandbox_mode: workspace-write", "free": ""})
		f.answers["folders"] = fmt.Sprintf(`{"workspace": %q, "root": %q}`, root, c.root)
		answer := f.spawn(t, SpawnParams{Agent: c.agent, Task: "t", Cwd: c.cwd})
		if f.spawnCall.Workspace != c.want || f.spawnCall.Confine != (c.agent == "confined") {
			t.Errorf("%+v: got %+v: %s", c, f.spawnCall, answer)
		}
	}
}

func TestAConfinedChildIsNotLeftToTheHostsOwnSpawn(t *testing.T) {
	f := newFixture(t, map[string]string{"p": "sandbox_mode: workspace-write"})
	f.answers["spawn"] = `{"status": "error", "error": "Thread bind failed: runtime not initialized"}`
	answer := f.spawn(t, SpawnParams{Agent: "p", Task: "t", Mode: "session"})
	if left, _ := filepath.Glob(
		filepath.Join(f.host.StateDir, "spawn-agent", "*", "*"),
	); !strings.Contains(answer, "cannot be held to its folder") ||
		left != nil {
		t.Errorf("got %q, and left %q", answer, left)
	}
}

func TestWorkspaceToolsShowNothingThatReadCouldNot(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "a.txt"), nil, 0o600),
		os.Symlink("..", filepath.Join(dir, "up")),
	); err != nil {
		t.Fatal(err)
	}
	child, sandboxed, rooted := Caller{
		SessionKey: "child",
	}, Caller{
		SessionKey: "child",
		Sandboxed:  true,
	}, Caller{
		SessionKey: "child",
	}
	rooted.FSPolicy.WorkspaceOnly = true
	for _, c := range []struct {
		caller              Caller
		hasRead, path, want string
	}{
		{child, "true", "", "a.txt"},
		{child, "true", filepath.Join(dir, "a.txt"), "a.txt"},
		{child, "true", "../", "outside the working folder"},
		{child, "true", "up", "goes through a link"},
		{child, "false", "", "only for a preset's child"},
		{Caller{SessionKey: "parent"}, "true", "", "only for a preset's child"},
		{sandboxed, "true", "", "cannot see into a sandbox"},
		{rooted, "true", "", "may read only in"},
	} {
		f := newFixture(t, map[string]string{"p": ""})
		f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
		f.answers["hasRead"], f.answers["folders"] = c.hasRead, fmt.Sprintf(`{"cwd": %q, "root": %q}`, dir, t.TempDir())
		result, err := f.Search(t.Context(), c.caller, search.Query{Path: c.path, Limit: 9})
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, c.want) || (err == nil) != (c.want == "a.txt") {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAChildThatTheHostLetsNotReadGetsNoWorkspaceTools(t *testing.T) {
	f := newFixture(t, map[string]string{"p": ""})
	f.answers["turn"] = strings.Replace(f.answers["turn"], "{", `{"forChildren": {"deny": ["group:fs"]}, `, 1)
	f.spawn(t, SpawnParams{Agent: "p", Task: "t"})
	if got := fmt.Sprint(
		f.spawnCall.ParentTools,
	); strings.Contains(got, "workspace_") ||
		!strings.Contains(got, "spawn_agent") {
		t.Errorf("the child may have %s", got)
	}
}
