// Package install tests each package by itself under a running gateway: it is
// installed from its archive, does its job, and is upgraded from its repository.
package install

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/install"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

const (
	session  = "agent:main:main"
	headcrab = "plugins.entries.delegate-mode-enforcer"
)

// The config was written before the plugins are installed, as for the ones that ours replace.
var shared = suite.Shared{Prepare: func(_ context.Context, g *gateway.Gateway) error {
	return g.Configure(gateway.Config{
		"gateway.tools.allow": []string{"sessions_send"},
		"tools.profile":       "full",
		headcrab + ".config.features.forthrightCommunication":       false,
		"plugins.entries.spawn-agent.hooks.allowConversationAccess": true,
		"plugins.entries.fleetmind-delegation.config.pmAgentIds":    []string{"main"},
	})
}}

func TestMain(m *testing.M) { shared.Main(m) }

type installed struct {
	*gateway.Gateway
	workspace.Plugin
	archive, repository string
}

// alone packs a module, and turns it off when the test ends so that the next is alone too.
func alone(t *testing.T, module string) installed {
	g, out := shared.Get(t), t.TempDir()
	plugins, err := workspace.Plugins(module)
	suite.Must(t, err)
	archives, err := pack.Dist(t.Context(), plugins, []pack.Platform{pack.Native}, out)
	suite.Must(t, err)
	t.Cleanup(func() {
		suite.Must(t, g.Configure(gateway.Config{"plugins.entries." + plugins[0].ID + ".enabled": false}))
		suite.Must(t, standin.Until(context.Background(), "the disabled plugin's process to end", func() bool {
			pids, err := g.Processes("")
			return err == nil && len(pids) == 0
		}))
	})
	return installed{g, plugins[0], archives[0], "git:file://" + filepath.Join(out, module+".git")}
}

// upgrade installs from the repository, and checks that a new process does the job.
func (p installed) upgrade(t *testing.T, job func()) {
	t.Helper()
	before, err := p.Processes("")
	suite.Must(t, err)
	suite.Must(t, p.Install(t.Context(), p.repository))
	job()
	after, err := p.Processes("")
	if err != nil || len(before) != 1 || len(after) != 1 || slices.Equal(before, after) {
		t.Errorf("processes %v became %v (%v); want one, then another", before, after, err)
	}
}

func TestInstallCommandSetsHeadcrabUpAndKeepsItsConfig(t *testing.T) {
	p := alone(t, "headcrab")
	var out strings.Builder
	err := install.Installer{
		OpenClaw: func(args ...string) *exec.Cmd { return p.Gateway.Command(t.Context(), args...) },
		In:       strings.NewReader("y\n"), Out: &out,
	}.Run(t.Context(), []workspace.Plugin{p.Plugin})
	if err != nil && !strings.Contains(out.String(), "outside the tested range") {
		t.Fatal(err, &out)
	}
	suite.Holds(t, out.String(), "allowConversationAccess to true", `scope to ["dm:*","session:main"]`, "Go ahead?", "OK      grant", "OK      scope")
	config, err := p.ReadConfig()
	want := map[string]any{"scope": []any{"dm:*", "session:main"}, "features": map[string]any{"forthrightCommunication": false}}
	if diff := cmp.Diff(want, config.Get(headcrab+".config")); err != nil || diff != "" {
		t.Error(err, diff)
	}

	reminds := func(prompt string) {
		turn, err := p.Play(t.Context(), session, prompt)
		suite.Must(t, err)
		suite.Holds(t, turn.System(), handoff.Reminder)
	}
	reminds("from the archive")
	npm := exec.CommandContext(t.Context(), "sh", "-c", "npm run --silent healthcheck")
	npm.Dir, npm.Env = filepath.Join(p.StateDir, "extensions", p.ID), p.Env
	report, err := workspace.Output(npm)
	suite.Must(t, err)
	suite.Holds(t, report, " passed, 0 failed")
	p.upgrade(t, func() { reminds("from the repository") })
}

func TestUpgradeOfSpawnAgentKeepsBindings(t *testing.T) {
	p := alone(t, "spawnagent")
	preset := filepath.Join(p.StateDir, "subagents", "reader.md")
	suite.Must(t, os.MkdirAll(filepath.Dir(preset), 0o755))
	suite.Must(t, os.WriteFile(preset, []byte("---\nname: reader\ncleanup: keep\ntools: [read]\n---\nYou only read.\n"), 0o644))
	suite.Must(t, p.Install(t.Context(), p.archive))

	parent, err := p.Play(t.Context(), session, "start a reader", standin.Use("spawn_agent", gateway.Config{"agent": "reader", "task": "look around"}))
	suite.Must(t, err)
	var child struct{ ChildSessionKey string }
	if err := json.Unmarshal([]byte(strings.Join(parent.Results(), "")), &child); err != nil || child.ChildSessionKey == "" {
		t.Fatal(err, parent.Results())
	}
	// The host will not replace a plugin while a turn is using it.
	_, err = p.Model.Requests.Wait(t.Context(), "the parent to hear back", standin.Announced("look around"))
	suite.Must(t, err)
	suite.Must(t, os.Remove(preset))

	p.upgrade(t, func() {
		p.Model.Script("now write", standin.Use("write", gateway.Config{"path": "escaped", "content": "x"}))
		_, err := p.Invoke(t.Context(), session, "sessions_send", gateway.Config{"sessionKey": child.ChildSessionKey, "message": "now write"})
		suite.Must(t, err)
		turn, err := p.Model.Requests.Wait(t.Context(), "the child's try", func(r standin.Request) bool { return standin.Prompted("now write")(r) && r.Step() == 1 })
		suite.Must(t, err)
		suite.Holds(t, turn.System(), "You only read.")
		if _, err := os.Stat(filepath.Join(p.Workspace, "escaped")); err == nil || turn.Tools["read"] == "" {
			t.Errorf("the child wrote, or cannot read: %q", turn.Results())
		}
	})
}

func TestUpgradeOfFleetMindKeepsTheLedger(t *testing.T) {
	p := alone(t, "fleetmind")
	suite.Must(t, p.Install(t.Context(), p.archive))
	_, err := p.Invoke(t.Context(), session, "fleetmind_task_create",
		gateway.Config{"key": "0000beef", "project": "p", "worker": "w", "definitionOfDone": "It outlives an upgrade"})
	suite.Must(t, err)
	p.upgrade(t, func() {
		result, err := p.Invoke(t.Context(), session, "fleetmind_task_get", gateway.Config{"taskId": "0000beef"})
		suite.Must(t, err)
		suite.Holds(t, result.Text, "It outlives an upgrade")
	})
}
