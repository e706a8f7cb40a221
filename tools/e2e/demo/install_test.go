package demo

import (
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
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/pack"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// installFromRepository installs a module from the git repository that pack makes.
func (j *journey) installFromRepository(t *testing.T, module string) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), module)
	plugins, err := workspace.Plugins(module)
	suite.Must(t, err)
	suite.Must(t, pack.Folder(t.Context(), plugins[0], pack.Native, folder))
	suite.Must(t, pack.Repository(t.Context(), folder, module))
	suite.Must(t, j.Install(t.Context(), "git:file://"+folder+".git"))
}

// replaces checks that an upgrade leaves one process of a binary, and a new one.
func (j *journey) replaces(t *testing.T, binary string, upgrade func()) {
	t.Helper()
	before, err := j.Processes(binary)
	suite.Must(t, err)
	upgrade()
	after, err := j.Processes(binary)
	if err != nil || len(before) != 1 || len(after) != 1 || slices.Equal(before, after) {
		t.Errorf("the processes of %s, %v, became %v (%v); want one, then another", binary, before, after, err)
	}
}

func (j *journey) spawnAgentWorksAlone(t *testing.T) {
	preset := filepath.Join(j.StateDir, "subagents", "reader.md")
	suite.Must(t, os.MkdirAll(filepath.Dir(preset), 0o755))
	suite.Must(
		t,
		os.WriteFile(preset, []byte("---\nname: reader\ncleanup: keep\ntools: [read]\n---\nYou only read.\n"), 0o644),
	)
	j.installFromRepository(t, "spawnagent")

	parent, err := j.Play(
		t.Context(),
		session,
		"start a reader",
		standin.Use("spawn_agent", gateway.Config{"agent": "reader", "task": "look around"}),
	)
	suite.Must(t, err)
	var child struct{ ChildSessionKey string }
	err = json.Unmarshal([]byte(strings.Join(parent.Results(), "")), &child)
	if err != nil || child.ChildSessionKey == "" {
		t.Fatal(err, parent.Results())
	}
	j.child = child.ChildSessionKey
	// The host will not replace a plugin while a turn is using it.
	_, err = j.Model.Requests.Wait(t.Context(), "the parent to hear back", standin.Announced("look around"))
	suite.Must(t, err)
	suite.Must(t, os.Remove(preset))
}

func (j *journey) installerKeepsConfigAndBindings(t *testing.T) {
	plugins, err := workspace.Plugins()
	suite.Must(t, err)
	var out strings.Builder
	installer := demo.Installer(t.Context(), j.Gateway, &out)
	installer.Yes, installer.In = false, strings.NewReader("y\n")
	j.replaces(t, "spawn-agent", func() {
		if err := installer.Run(t.Context(), plugins); err != nil {
			t.Fatal(err, &out)
		}
		t.Log(&out)
		j.Model.Script("now write", standin.Use("write", gateway.Config{"path": "escaped", "content": "x"}))
		_, err := j.Invoke(
			t.Context(),
			session,
			"sessions_send",
			gateway.Config{"sessionKey": j.child, "message": "now write"},
		)
		suite.Must(t, err)
		turn, err := j.Model.Requests.Wait(
			t.Context(),
			"the child's try",
			func(r standin.Request) bool { return standin.Prompted("now write")(r) && r.Step() == 1 },
		)
		suite.Must(t, err)
		suite.Holds(t, turn.System(), "You only read.")
		if _, err := os.Stat(filepath.Join(j.Workspace, "escaped")); err == nil || turn.Tools["read"] == "" {
			t.Errorf("the child wrote, or cannot read: %q", turn.Results())
		}
	})
	suite.Holds(
		t,
		out.String(),
		"Go ahead?",
		"SET     grant: "+headcrab+".hooks.allowConversationAccess = true",
		"SET     scope: "+headcrab+`.config.scope[1] = "session:main"`,
		"Turning headcrab on.",
		"OK      grant",
		"OK      scope",
		"OK      ledger",
	)
	want := map[string]any{"scope": []any{"dm:*", "session:main"}, "agents": []any{"main"}}
	if diff := cmp.Diff(want, j.config(t).Get(headcrab+".config")); diff != "" {
		t.Errorf("Headcrab's config (-want +got):\n%s", diff)
	}

	npm := exec.CommandContext(t.Context(), "sh", "-c", "npm run --silent healthcheck")
	npm.Dir, npm.Env = filepath.Join(j.StateDir, "extensions", "delegate-mode-enforcer"), j.Env
	report, err := workspace.Output(npm)
	suite.Must(t, err)
	suite.Holds(t, report, " passed, 0 failed")
}

func (j *journey) upgradeOfFleetMindKeepsTheLedger(t *testing.T) {
	j.replaces(t, "fleetmind-delegation", func() {
		j.installFromRepository(t, "fleetmind")
		result, err := j.Invoke(t.Context(), session, "fleetmind_task_list_active", gateway.Config{"finished": true})
		suite.Must(t, err)
		suite.Holds(t, result.Text, "Add summary", `"merged"`)
	})
}

func (j *journey) upgradeOfHeadcrabKeepsItReminding(t *testing.T) {
	j.replaces(t, "headcrab", func() {
		j.installFromRepository(t, "headcrab")
		turn, err := j.Play(t.Context(), "agent:main:direct:7", "after the upgrade")
		suite.Must(t, err)
		suite.Holds(t, turn.System(), handoff.Reminder)
	})
}
