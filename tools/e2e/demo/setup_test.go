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

	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/demo"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// leavesTheConfig checks that the config's file has the same bytes after an action.
func (j *journey) leavesTheConfig(t *testing.T, action func()) {
	t.Helper()
	read := func() string {
		text, err := os.ReadFile(filepath.Join(j.StateDir, "openclaw.json"))
		suite.Must(t, err)
		return string(text)
	}
	before := read()
	action()
	if diff := cmp.Diff(before, read()); diff != "" {
		t.Errorf("the config changed:\n%s", diff)
	}
}

// The failure comes as late as one can: the host refuses a project with more than 20 checks.
func (j *journey) failedSetupLeavesTheConfig(t *testing.T) {
	j.leavesTheConfig(t, func() {
		args := []string{
			"fleetmind",
			"setup",
			"--repo",
			demo.Repository(j.Gateway),
			"--approver",
			"telegram:" + demo.User,
			"--yes",
		}
		_, err := j.OpenClaw(t.Context(), append(args, slices.Repeat([]string{"--check=true"}, 21)...)...)
		if err == nil {
			t.Fatal("set-up passed")
		}
		suite.Holds(
			t,
			err.Error()[strings.LastIndex(err.Error(), "Writing the config.")+1:],
			"OpenClaw did not write the changes",
			"checks",
		)
	})
}

func (j *journey) setupMakesATeamOnce(t *testing.T) {
	var out strings.Builder
	err := demo.SetUp(t.Context(), &out, j.Gateway)
	t.Log(&out)
	suite.Must(t, err)
	suite.Holds(t, out.String(), "npm run test ... passed", "main plans the work for worker-1, worker-2")
	config := j.config(t)
	want := []any{
		[]any{map[string]any{"agentId": "main", "match": map[string]any{"channel": "telegram", "accountId": "*"}}},
		j.Workspace,
	}
	if diff := cmp.Diff(want, []any{config.Get("bindings"), config.Get("agents.entries.main.workspace")}); diff != "" {
		t.Errorf("the bindings, and the first agent's workspace (-want +got):\n%s", diff)
	}
	j.leavesTheConfig(t, func() {
		out.Reset()
		suite.Must(t, demo.SetUp(t.Context(), &out, j.Gateway))
		suite.Holds(t, out.String(), "Nothing was changed")
	})
	if faults := j.complaints(t); faults != nil {
		t.Errorf("doctor found %+v", faults)
	}
}

// The gateway is stopped from here on, since the host's commands are quicker without it.
func (j *journey) anotherRepositoryAddsAProject(t *testing.T) {
	j.Kill()
	dir, before := filepath.Join(j.Dir, "más stats.js"), j.config(t)
	suite.Must(t, demo.MakeRepository(t.Context(), j.Gateway, dir))
	const check = `test -n "${HOME}"`
	cmd := j.Command(t.Context(), "fleetmind", "setup", "--check", check)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader("y\n")
	_, err := workspace.Output(cmd)
	suite.Must(t, err)

	after := j.config(t)
	projects, _ := after.Get(fleetmind + ".config.projects").(map[string]any)
	added, _ := projects["más stats.js"].(map[string]any)
	// The host reads $${HOME} as the text ${HOME}.
	wantProject := []any{dir, "reviewer", []any{`test -n "$${HOME}"`}}
	gotProject := []any{added["repo"], added["reviewer"], added["checks"]}
	if diff := cmp.Diff(wantProject, gotProject); diff != "" {
		t.Errorf("the new project (-want +got):\n%s", diff)
	}
	delete(projects, "más stats.js")
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("more than the project changed:\n%s", diff)
	}
}

func (j *journey) removeTakesAwayWhatSetupAdded(t *testing.T) {
	out, err := j.OpenClaw(t.Context(), "fleetmind", "setup", "--remove", "--yes")
	t.Log(out)
	suite.Must(t, err)
	config := j.config(t)
	agents, _ := config.Get("agents.entries").(map[string]any)
	own, _ := config.Get(fleetmind + ".config").(map[string]any)
	bindings, _ := config.Get("bindings").([]any)
	stores, _ := filepath.Glob(filepath.Join(j.StateDir, "fleetmind-delegation", "stores", "*"))
	if len(agents) != 1 || len(own)+len(bindings)+len(stores) > 0 ||
		config.Get("agents.entries.main.subagents") != nil {
		t.Errorf("these are left: %v, %v, %v, %v", agents, own, bindings, stores)
	}
	out, err = j.OpenClaw(t.Context(), "fleetmind", "task", "list", "--status", "merged")
	suite.Must(t, err)
	suite.Holds(t, out, "Add summary")
}

// complaints runs doctor, checks its exit status, and returns its faults and warnings.
func (j *journey) complaints(t *testing.T) []doctor.Finding {
	t.Helper()
	out, err := j.OpenClaw(t.Context(), "fleetmind", "doctor", "--json")
	var report struct {
		OK       bool
		Findings []doctor.Finding
	}
	if json.Unmarshal([]byte(out), &report) != nil || report.OK != (err == nil) {
		t.Fatalf("doctor ended with %v, and printed %s", err, out)
	}
	found := slices.DeleteFunc(
		report.Findings,
		func(f doctor.Finding) bool { return f.Status == doctor.OK || f.Check == "host" && untestedHost() },
	)
	return append([]doctor.Finding(nil), found...)
}

// follow runs doctor, which must complain of the checks, and then the fix of each. The host's command refuses to write an invalid config.
func (j *journey) follow(t *testing.T, checks ...string) {
	t.Helper()
	var found []string
	for _, finding := range j.complaints(t) {
		found = append(found, finding.Check)
		fix := exec.CommandContext(t.Context(), "sh", "-c", finding.Fix)
		fix.Dir, fix.Env = j.Dir, j.Env
		if _, err := workspace.Output(fix); err != nil {
			t.Errorf("%s: %v", finding.Message, err)
		}
	}
	if diff := cmp.Diff(checks, found); diff != "" {
		t.Errorf("doctor's complaints (-want +got):\n%s", diff)
	}
}

// fixWritesOnlyWhatItPrints runs doctor --fix on a hand-made team, which has a fault that only a person can mend.
func (j *journey) fixWritesOnlyWhatItPrints(t *testing.T) {
	t.Helper()
	before := j.config(t)
	out, err := j.OpenClaw(t.Context(), "fleetmind", "doctor", "--fix")
	t.Log(out)
	if err == nil || strings.Count(out, "SET ") != 2 {
		t.Errorf("it ended with %v; want two changes, and a fault", err)
	}
	suite.Holds(
		t,
		out,
		"SET     grant: ",
		"SET     tools: ",
		"OK      grant",
		`FAULT   agents: workerAgentIds names "forge"`,
	)

	after := j.config(t)
	want := []any{true, []any{"${NO_COLOR}", "fleetmind-delegation"}}
	got := []any{after.Get(fleetmind + ".hooks.allowConversationAccess"), after.Get("tools.alsoAllow")}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the grant, and the list (-want +got):\n%s", diff)
	}
	for _, config := range []gateway.Config{before, after} {
		delete(config.Get(fleetmind).(map[string]any), "hooks")
		delete(config.Get("tools").(map[string]any), "alsoAllow")
	}
	if diff := cmp.Diff(before, after); diff != "" {
		t.Errorf("more changed:\n%s", diff)
	}
	j.leavesTheConfig(t, func() {
		out, _ := j.OpenClaw(t.Context(), "fleetmind", "doctor", "--fix", "--json") // The fault remains.
		suite.Holds(t, out, `"changes": []`)
	})
}

func (j *journey) doctorsFixesMendAHandMadeTeam(t *testing.T) {
	// The plugin's config names a worker, and nothing else has been done.
	suite.Must(t, j.Configure(gateway.Config{
		"agents.entries":              nil,
		"agents.ownership":            nil,
		"agents.defaults.systemAgent": nil,
		"bindings":                    nil,
		"tools.profile":               "coding",
		"tools.alsoAllow":             []string{"${NO_COLOR}"}, // The host shows plugins the variable's value.
		fleetmind + ".hooks":          nil,
		fleetmind + ".config": gateway.Config{
			"pmAgentIds":     []string{"main"},
			"workerAgentIds": gateway.Config{"forge": "forge"},
		},
	}))
	j.fixWritesOnlyWhatItPrints(t)
	j.follow(t, "agents", "workers")
	// An agent that is added by hand gets neither of these from the host.
	suite.Must(t, j.Configure(gateway.Config{"agents.defaults.systemAgent": nil, "bindings": nil}))
	j.follow(t, "chats")
	j.follow(t)
	_, err := j.OpenClaw(t.Context(), "config", "validate")
	suite.Must(t, err)
}
