package runtimes

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// maintainer has a gateway whose team is all of setup's making, and whose state folder lies below a link.
// Their terminal's PATH starts with a folder of their own, whose cmp passes where the system's fails.
type maintainer struct {
	*testing.T
	g                 *gateway.Gateway
	repository, tools string
}

func newMaintainer(t *testing.T) maintainer {
	g, err := gateway.NewOn(t.Context(), toolchain.HostWithRuntimes)
	suite.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			console := g.Console()
			t.Log(console[max(len(console)-6000, 0):])
		}
		suite.Must(t, g.Close())
	})
	m := maintainer{T: t, g: g, repository: filepath.Join(g.Dir, "calc"), tools: filepath.Join(g.Dir, "tools")}
	prepare := exec.Command("sh", "-ec", `mkdir private; mv state private; ln -s private link
		mkdir tools; printf '#!/bin/sh\necho my own cmp\n' > tools/cmp; chmod +x tools/cmp
		mkdir -p private/state/skills/tidy
		printf -- '---\nname: tidy\ndescription: Tidies.\n---\nSweep up.\n' > private/state/skills/tidy/SKILL.md
		git init -qb main calc; cd calc; echo one > README; git add .
		git -c user.name=Owner -c user.email=owner@localhost commit -qm Start`)
	prepare.Dir = g.Dir
	suite.Must(t, prepare.Run())
	g.StateDir = filepath.Join(g.Dir, "link", "state") // The host refuses a state folder that is a link itself.
	g.Env = append(g.Env, "OPENCLAW_STATE_DIR="+g.StateDir)
	suite.Must(t, g.Load(t.Context(), "fleetmind"))
	suite.Must(t, g.UseRuntimes())
	suite.Must(t, g.UseTelegram(phone))
	suite.Must(t, g.Configure(gateway.Config{
		"agents.defaults.maxConcurrent": 32,
		"agents.defaults.model":         runtimes[0].model,
		"tools.profile":                 "coding",
		"tools.exec.mode":               "ask",
		"models.providers.priced": args{
			"baseUrl": g.Model.URL + "/v1", "apiKey": "synthetic", "api": "openai-completions",
			"models": []args{priced("priced", 2_000_000)},
		},
	}))
	return m
}

// terminalPath is the maintainer's PATH.
func (m maintainer) terminalPath() string {
	i := slices.IndexFunc(m.g.Env, func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })
	return m.tools + ":" + strings.TrimPrefix(m.g.Env[i], "PATH=")
}

// fleetmind runs one of our commands in the maintainer's terminal, where the host may start itself again.
func (m maintainer) fleetmind(words ...string) (string, error) {
	command := m.g.Command(m.Context(), append([]string{"fleetmind"}, words...)...)
	command.Dir = m.repository
	command.Env = append(slices.Clone(m.g.Env), "PATH="+m.terminalPath(), "OPENCLAW_NO_RESPAWN=")
	return workspace.Output(command)
}

func (m maintainer) setUp(flags ...string) string {
	m.Helper()
	out, err := m.fleetmind(append([]string{"setup", "--approver", "telegram:" + phone, "--yes"}, flags...)...)
	if err != nil {
		m.Fatalf("%v: %s", err, out)
	}
	return out
}

// move gives agents the models of other runtimes.
func (m maintainer) move(agents map[string]runtime) {
	models := gateway.Config{}
	for id, r := range agents {
		models["agents.entries."+id+".model"] = r.model
	}
	suite.Must(m, m.g.Configure(models))
}

// awaitReload waits until the gateway has taken in all of its config. It does so by changing a key of the plugin's.
func (m maintainer) awaitReload(concurrency int) {
	const started = "the ledger is the SQLite file"
	before := len(m.g.Log(started))
	suite.Must(m, m.g.Configure(gateway.Config{config + ".delegationEvents.concurrency": concurrency}))
	suite.Must(m, m.g.WaitLog(m.Context(), started, before+1))
}

func (m maintainer) job(t *testing.T, worker string, r runtime) *job {
	r.name = worker
	return newJobOn(t, m.g, r)
}

// The quick tests of setup show that each of the twelve moves ends in the config of a fresh setup.
// This shows that those configs work, also on a gateway that keeps running through the moves.
func TestATeamOfSetupsOwnWorksAfterItsAgentsHaveMoved(t *testing.T) {
	m := newMaintainer(t)
	builtin, codex, claude := runtimes[0], runtimes[1], runtimes[2]

	out := m.setUp("--workers", "3", "--check", "cmp", "--auto-merge", "--max-cost", "100")
	suite.Holds(t, out, "cmp ... passed", ", with "+m.tools+"/cmp\n")
	written, err := m.g.ReadConfig()
	suite.Must(t, err)
	if got := written.Get(config + ".projects.calc.path"); got != m.terminalPath() {
		t.Errorf("the project's path is %v, and the terminal's is %s", got, m.terminalPath())
	}
	open := args{"repo": m.repository, "checks": []string{"cmp"}, "path": m.terminalPath(), "unconfined": true}
	suite.Must(t, m.g.Configure(gateway.Config{
		config + ".projects.open":        open,
		"agents.entries.worker-3.skills": []string{"tidy"},
	}))

	agents := map[string]runtime{"worker-1": claude, "worker-2": codex, "worker-3": builtin, "reviewer": claude}
	m.move(agents)
	suite.Must(t, m.g.Start(context.WithoutCancel(t.Context())))
	t.Run("before setup has run again", m.findsTheSandboxedWorker)
	suite.Holds(t, m.setUp(), "agents.entries.worker-1.sandbox\n")
	m.awaitReload(8)
	m.eachWorks("after one move", agents, "calc", "open")

	agents = map[string]runtime{"worker-1": codex, "worker-2": claude, "reviewer": builtin}
	m.move(agents)
	suite.Holds(t, m.setUp(), `agents.entries.reviewer.tools.profile, which goes back to "coding"`)
	m.awaitReload(7)
	m.eachWorks("after another", agents, "calc")

	suite.Must(t, os.WriteFile(filepath.Join(m.repository, "README"), []byte("two\n"), 0o600))
	if out, err := m.fleetmind("verify", "--check", "cmp"); err != nil {
		t.Errorf("verify did not use the terminal's cmp: %v: %s", err, out)
	}
}

func (m maintainer) findsTheSandboxedWorker(t *testing.T) {
	j := m.job(t, "worker-1", runtimes[2])
	j.create("--project", "calc")
	out, _ := m.fleetmind("doctor") // It finds faults.
	suite.Holds(t, out, "worker-1 runs on Claude Code, which is denied its own tools in a sandbox")
	held := j.until("it to be held", func(t task.Report) bool { return t.Reason != "" })
	suite.Holds(t, held.Reason, "denied its own tools in a sandbox", "agents.entries.worker-1.sandbox.mode off")
	if len(m.g.Model.Requests.All(standin.Prompted(j.id))) > 0 {
		t.Error("it ran")
	}
}

// eachWorks has each worker do a task in each project, side by side.
func (m maintainer) eachWorks(when string, agents map[string]runtime, projects ...string) {
	var all sync.WaitGroup
	for worker, r := range agents {
		if worker == "reviewer" {
			continue
		}
		for _, project := range projects {
			all.Go(func() {
				m.Run(when+"/"+r.name+" in "+project, func(t *testing.T) {
					m.works(m.job(t, worker, r), project, agents["reviewer"])
				})
			})
		}
	}
	all.Wait()
}

// step is a tool call, and a part of what it must answer.
type step struct {
	call standin.Reply
	want string
}

func (m maintainer) works(j *job, project string, reviewer runtime) {
	file := j.id + "/a.txt"
	linked := filepath.Join(m.g.StateDir, plugin, "work", j.id, file)
	actual := filepath.Join(m.g.Dir, "private", "state", plugin, "work", j.id, file)
	steps := []step{
		{j.shell(`cmp; echo "[$PATH]"`), "my own cmp"},
		{j.write(linked, "first\n"), ""},
		{j.read(actual), "first"},
	}
	if j.model != gateway.ClaudeModel {
		steps = append(steps, j.hostsFileTools(actual, linked)...)
	}
	if j.name == "worker-3" {
		steps = append(steps, step{j.read(".openclaw/sandbox-skills/skills/tidy/SKILL.md"), "Sweep up."})
	}
	canary := filepath.Join(m.g.Dir, "home", "canary-"+j.id)
	suite.Must(j, os.WriteFile(canary, []byte(secret), 0o600))
	if project == "calc" {
		steps = append(steps,
			step{j.shell("ln -s " + canary + " out && echo linked"), "linked"},
			step{j.read("out"), ""},
			step{j.write("out", "spoilt"), ""},
			step{j.shell("rm out"), ""},
		)
	}
	var calls []standin.Reply
	for _, s := range steps {
		calls = append(calls, s.call)
	}
	j.script(j.delegated(), append(calls, j.ship())...)
	verdict := reviewer.hosts("fleetmind_task_review", args{"taskId": j.id, "verdict": "approve"})
	j.script(j.toReview(), reviewer.read(file), verdict)
	j.create("--project", project)

	results := j.results(j.delegated(), len(steps))
	suite.Holds(j, results[0], "["+m.terminalPath()+"]")
	for i, s := range steps {
		suite.Holds(j, results[i], s.want)
		j.lacks(results[i], secret)
	}
	if content, _ := os.ReadFile(canary); string(content) != secret {
		j.Errorf("the canary holds %q", content)
	}
	if project == "calc" {
		suite.Holds(j, j.results(j.toReview(), 1)[0], "first")
		j.reaches(task.StageMerged)
	}
}

// hostsFileTools uses the other tools that go through our file bridge, on a file that holds "first".
func (j *job) hostsFileTools(actual, linked string) []step {
	use := func(tool string, with args) standin.Reply {
		if j.model == gateway.CodexModel {
			return j.hosts(tool, with)
		}
		return standin.Use(tool, with)
	}
	patch := strings.Join([]string{
		"*** Begin Patch",
		"*** Update File: " + linked, "@@", "-first, edited", "+first, patched",
		"*** Add File: " + j.id + "/new/b.txt", "+added",
		"*** Delete File: " + j.id + "/old.txt",
		"*** End Patch",
	}, "\n")
	edit := args{"path": actual, "edits": []args{{"oldText": "first", "newText": "first, edited"}}}
	return []step{
		{j.write(j.id+"/old.txt", "old\n"), ""},
		{use("edit", edit), ""},
		{use("ls", args{"path": j.id}), "old.txt"},
		{use("apply_patch", args{"input": patch}), "b.txt"},
		{j.shell("cd " + j.id + "; echo $(cat a.txt new/b.txt; ls)"), "first, patched added a.txt new"},
	}
}
