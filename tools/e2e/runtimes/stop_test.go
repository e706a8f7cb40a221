package runtimes

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// startAndHang starts a task whose third call is never answered. It returns a function that waits for the runtime to hang up.
func (j *job) startAndHang() (stops func()) {
	var gone atomic.Bool
	j.on(standin.Prompted(j.id), func(q standin.Request) standin.Reply {
		if j.calls.Load() >= 2 {
			<-q.Gone
			gone.Store(true)
		}
		return j.shell(fmt.Sprint("echo ", q.Step()))
	})
	j.create()
	j.results(j.delegated(), 2)
	return func() {
		j.Helper()
		j.until("it to hang up", func(task.Report) bool { return gone.Load() })
		j.billed()
	}
}

func TestStop(t *testing.T) {
	onEach(t, map[string]func(*job){
		"ByAbandon": func(j *job) {
			stops := j.startAndHang()
			j.cli("task", "abandon", "--task-id", j.id)
			stops()
		},
		"ByABudgetInMoney": func(j *job) {
			j.on(
				standin.Prompted(j.delegated()),
				func(q standin.Request) standin.Reply { return j.shell(fmt.Sprint("echo ", q.Step())) },
			)
			j.create("--max-cost", fmt.Sprint(2.5*j.cost(1)))
			suite.Holds(j, j.reaches(task.StageBlocked).Reason, "Its budget is spent")
			if j.billed(); j.calls.Load() > int64(2+j.over) {
				j.Errorf("a budget of two calls and a half got %d", j.calls.Load())
			}
		},
	})
}

func TestStopByPause(t *testing.T) {
	var hanging, stopped sync.WaitGroup
	hanging.Add(len(runtimes))
	stopped.Add(len(runtimes))
	onEach(t, map[string]func(*job){"Pause": func(j *job) {
		defer func() { stopped.Done(); stopped.Wait(); j.cli("task", "abandon", "--task-id", j.id); j.cli("resume") }()
		stops := func() func() { defer hanging.Done(); return j.startAndHang() }()
		hanging.Wait()
		j.cli("pause")
		stops()
	}})
}

func TestUnfitAgentsAreHeldAndDoctorNamesThem(t *testing.T) {
	for name, agent := range unfit {
		if j := newJob(t, runtimes[0]); agent.told != "" {
			j.create("--worker", name)
			suite.Holds(
				t,
				j.until("it to be held", func(t task.Report) bool { return t.Reason != "" }).Reason,
				agent.told,
			)
			if len(j.g.Model.Requests.All(standin.Prompted(j.id))) > 0 {
				t.Errorf("%s ran", name)
			}
		}
	}
	out, _ := shared.Get(t).OpenClaw(t.Context(), "fleetmind", "doctor") // It finds faults.
	suite.Holds(
		t,
		out,
		"is in the tested range",
		"bare-codex runs on Codex",
		"bare-claude runs on Claude Code",
		"acp runs on acp",
		"no price for mock/other",
		"nobody can be asked",
	)
	for _, r := range runtimes {
		if strings.Contains(out, "runtimes: "+r.name+" ") {
			t.Errorf("set-up has left a fault in %s: %s", r.name, out)
		}
	}
}

func TestStopByTheTimeLimit(t *testing.T) {
	const started = "the ledger is the SQLite file"
	g := shared.Get(t)
	limit := func(minutes any) {
		before := len(g.Log(started))
		suite.Must(t, g.Configure(gateway.Config{config + ".delegationEvents.runTimeoutMinutes": minutes}))
		suite.Must(t, g.WaitLog(t.Context(), started, before+1))
	}
	limit(0.3)
	defer limit(nil)
	onEach(t, map[string]func(*job){"TimeLimit": func(j *job) { j.startAndHang()() }})
}

// It comes last, since the gateway then takes no more tasks on Claude Code.
func TestStopOfAClaudeCodeThatKeepsNoRecords(t *testing.T) {
	t.Parallel()
	j := newJob(t, runtimes[2])
	file, settings := filepath.Join(j.g.Dir, "home", ".claude", "settings.json"), map[string]any{}
	words, err := os.ReadFile(file)
	suite.Must(t, err)
	suite.Must(t, json.Unmarshal(words, &settings))
	settings["env"].(map[string]any)["CLAUDE_CODE_SKIP_PROMPT_HISTORY"] = "1"
	suite.Must(t, os.WriteFile(file, text.JSON(settings, ""), 0o600))
	j.on(
		standin.Prompted(j.id),
		func(q standin.Request) standin.Reply { return j.shell(fmt.Sprint("sleep 1; echo ", q.Step())) },
	)
	j.create()
	suite.Holds(
		t,
		j.until("it to be held", func(t task.Report) bool { return t.Reason != "" }).Reason,
		"we can no longer read",
	)
}
