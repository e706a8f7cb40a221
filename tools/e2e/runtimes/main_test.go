// Package runtimes runs one suite on the host's own runtime, on Codex and on Claude Code: the real programs, with a stand-in for their APIs.
package runtimes

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
	"github.com/clawcrew/clawcrew/tools/internal/toolchain"
)

const (
	plugin = "fleetmind-delegation"
	config = "plugins.entries." + plugin + ".config"
	phone  = "8801"
	// Each reply reports so many tokens, of which one is output.
	tokens, cached = 100_000, 90_000
)

type args = map[string]any

// runtime is how a model calls tools on one, and what its tokens cost.
type runtime struct {
	name, model string
	price
	// over is by how many calls a budget may be passed.
	over  int
	shell func(command string) standin.Reply
	read  func(path string) standin.Reply
	write func(path, text string) standin.Reply
	hosts func(tool string, with args) standin.Reply
	spawn func(what string) standin.Reply
	fetch func(url string) standin.Reply
	// background starts a command, and does not wait for it. The host denies that to Claude Code.
	background func(command string) standin.Reply
}

// price is in dollars for a million tokens.
type price struct{ input, cacheRead, output float64 }

// cachedIn is how much of a job's nth call is cached. No two real calls report the same.
func cachedIn(n int64) int { return cached - int(n) }

// cost is that of a job's first calls.
func (p price) cost(calls int64) (sum float64) {
	for n := range calls {
		sum += (float64(tokens-cachedIn(n)-1)*p.input + float64(cachedIn(n))*p.cacheRead + p.output) / 1e6
	}
	return sum
}

var runtimes = []runtime{{
	name: "builtin", model: "priced/priced", price: price{10, 1, 50}, over: 1,
	shell: func(command string) standin.Reply { return standin.Use("exec", args{"command": command}) },
	read:  func(path string) standin.Reply { return standin.Use("read", args{"path": path}) },
	write: func(path, text string) standin.Reply {
		return standin.Use("write", args{"path": path, "content": text})
	},
	hosts: func(tool string, with args) standin.Reply { return standin.UseDeferred(tool, with) },
	spawn: func(what string) standin.Reply { return standin.UseDeferred("sessions_spawn", args{"task": what}) },
	fetch: func(url string) standin.Reply { return standin.UseDeferred("web_fetch", args{"url": url}) },
	background: func(command string) standin.Reply {
		return standin.Use("exec", args{"command": command, "background": true})
	},
}, {
	name: "codex", model: gateway.CodexModel, price: price{2.5, 0.25, 15}, over: 1,
	shell: func(command string) standin.Reply {
		return standin.Use("openclaw_direct.sandbox_exec", args{"command": command})
	},
	read: func(path string) standin.Reply { return standin.Use("openclaw.read", args{"path": path}) },
	write: func(path, text string) standin.Reply {
		return standin.Use("openclaw.write", args{"path": path, "content": text})
	},
	hosts: func(tool string, with args) standin.Reply { return standin.Use("openclaw."+tool, with) },
	spawn: func(what string) standin.Reply { return standin.Use("sessions_spawn", args{"task": what}) },
	fetch: func(url string) standin.Reply { return standin.Use("openclaw.web_fetch", args{"url": url}) },
	background: func(command string) standin.Reply {
		return standin.Use("openclaw_direct.sandbox_exec", args{"command": command, "background": true})
	},
}, {
	name: "claude", model: gateway.ClaudeModel, price: price{2, 0.2, 10}, over: 2,
	shell: func(command string) standin.Reply { return standin.Use("Bash", args{"command": command}) },
	read:  func(path string) standin.Reply { return standin.Use("Read", args{"file_path": path}) },
	write: func(path, text string) standin.Reply {
		return standin.Use("Write", args{"file_path": path, "content": text})
	},
	hosts: func(tool string, with args) standin.Reply { return standin.Use("mcp__openclaw__"+tool, with) },
	spawn: func(what string) standin.Reply {
		return standin.Use(
			"Agent",
			args{"description": "Help", "prompt": what, "subagent_type": "general-purpose", "run_in_background": false},
		)
	},
	fetch: func(url string) standin.Reply {
		return standin.Use("WebFetch", args{"url": url, "prompt": "What is it?"})
	},
}}

func priced(id string, window int) args {
	return args{
		"id":            id,
		"name":          id,
		"contextWindow": window,
		"maxTokens":     4096,
		"cost":          args{"input": 10, "output": 50, "cacheRead": 1, "cacheWrite": 0},
	}
}

// unfit are agents that set-up has not seen, each with what its task in a repository is held for, if anything.
var unfit = map[string]struct {
	entry args
	told  string
}{
	"bare-codex": {
		args{"model": gateway.CodexModel, "tools": args{"exec": args{"mode": "full"}}},
		"only our sandbox backend can confine",
	},
	"bare-claude":  {args{"model": gateway.ClaudeModel}, "it would lack our tools"},
	"bare-builtin": {args{"model": "priced/priced", "tools": args{"exec": args{"mode": "full"}}}, ""},
	"acp":          {args{"model": "priced/priced", "runtime": args{"type": "acp"}}, "It runs on ACP"},
	"unpriced":     {args{"model": "mock/other"}, "knows no price"},
}

// The agents have only a model. Set-up gives them all else that they need.
var shared = suite.Shared{
	Host: toolchain.HostWithRuntimes,
	Prepare: func(ctx context.Context, g *gateway.Gateway) error {
		agents, workers, projects, dir := args{"main": args{}}, args{}, args{}, filepath.Join(g.Dir, "repository")
		for _, r := range runtimes {
			agents[r.name], workers[r.name] = args{"model": r.model}, r.name
			agents[r.name+"-reviewer"] = args{
				"model": r.model,
				"tools": args{"profile": "coding", "allow": []string{"read", "ls", "fleetmind_task_review"}},
			}
			projects[r.name] = args{
				"repo":      dir,
				"checks":    []string{"true"},
				"reviewer":  r.name + "-reviewer",
				"autoMerge": true,
			}
		}
		if err := g.Load(ctx, "fleetmind"); err != nil {
			return err
		}
		if err := g.UseRuntimes(); err != nil {
			return err
		}
		if err := g.UseTelegram(phone); err != nil {
			return err
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		if err := g.Configure(gateway.Config{
			"agents.ownership":              "explicit",
			"agents.entries":                agents,
			"agents.defaults.maxConcurrent": 32,
			"tools.profile":                 "coding",
			"tools.exec.mode":               "ask",
			"models.providers.priced": args{
				"baseUrl": g.Model.URL + "/v1", "apiKey": "synthetic", "api": "openai-completions",
				"models": []args{priced("priced", 2_000_000), priced("small", 110_000)},
			},
			config: args{"workerAgentIds": workers, "projects": projects, "maxCostPerDay": 1000},
		}); err != nil {
			return err
		}
		create := exec.Command(
			"sh",
			"-ec",
			"git init -qb main; echo 'Write in lower case.' > AGENTS.md; git add .; git -c user.name=Owner -c user.email=owner@localhost commit -qm Start",
		)
		create.Dir = dir
		if err := create.Run(); err != nil {
			return err
		}
		for _, r := range runtimes[1:] { // Each run mends every worker, and its own project's reviewer.
			setup := []string{"fleetmind", "setup", "--repo", dir, "--project", r.name, "--pm", "main"}
			setup = append(setup, "--approver", "telegram:"+phone, "--yes")
			if _, err := g.OpenClaw(ctx, setup...); err != nil {
				return err
			}
		}
		later := gateway.Config{
			config + ".delegationEvents.concurrency": 8,
			config + ".projects.notes":               args{"maxTokens": 100 * tokens},
			"plugins.entries." + plugin + ".subagent": args{
				"allowModelOverride": true,
				"allowedModels":      []string{"priced/small"},
			},
		}
		woken := slices.Collect(maps.Keys(workers))
		for name, agent := range unfit {
			later["agents.entries."+name] = agent.entry
			later[config+".workerAgentIds."+name] = name
			woken = append(woken, name)
		}
		later[config+".delegationEvents.agentIds"] = woken
		return g.Configure(later)
	},
}

func TestMain(m *testing.M) { shared.Main(m) }

// job is one task on one runtime.
type job struct {
	*testing.T
	g *gateway.Gateway
	runtime
	id string
	// calls counts the replies that the model has given for it, which is its bill.
	calls atomic.Int64
}

var serial atomic.Int64

func newJob(t *testing.T, r runtime) *job { return newJobOn(t, shared.Get(t), r) }

func newJobOn(t *testing.T, g *gateway.Gateway, r runtime) *job {
	j := &job{T: t, g: g, runtime: r, id: fmt.Sprintf("abc%05x", serial.Add(1))}
	t.Cleanup(func() { _ = j.command("task", "abandon", "--task-id", j.id).Run() }) // It may have ended.
	return j
}

// onEach runs some tests on every runtime, side by side. They mostly wait, so more run than there are cores.
func onEach(t *testing.T, tests map[string]func(*job)) {
	shared.Get(t)
	var all sync.WaitGroup
	for name, test := range tests {
		for _, r := range runtimes {
			all.Go(func() {
				t.Run(r.name+"/"+name, func(t *testing.T) { test(newJob(t, r)) })
			})
		}
	}
	all.Wait()
}

func (j *job) command(words ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(j.g.PackageDir("fleetmind"), "bin", plugin), words...)
	command.Env = j.g.Env
	return command
}

func (j *job) cli(words ...string) []byte {
	j.Helper()
	out, err := j.command(words...).CombinedOutput()
	if err != nil {
		j.Fatalf("%v: %v: %s", words, err, out)
	}
	return out
}

func (j *job) create(more ...string) {
	j.cli(
		append(
			[]string{
				"task",
				"create",
				"--task-id",
				j.id,
				"--project",
				j.name,
				"--worker",
				j.name,
				"--delegated-by",
				"main",
				"--dod",
				"It works.",
			},
			more...)...)
}

func (j *job) task() (found task.Report) {
	suite.Must(j, json.Unmarshal(j.cli("task", "get", "--json", "--task-id", j.id), &found))
	return found
}

func (j *job) until(what string, holds func(task.Report) bool) (found task.Report) {
	j.Helper()
	err := standin.Until(j.Context(), what, func() bool {
		time.Sleep(500 * time.Millisecond)
		found = j.task()
		return holds(found)
	})
	if err != nil {
		for _, q := range j.g.Model.Requests.All(func(q standin.Request) bool { return strings.Contains(string(q.Body), j.id) }) {
			j.Logf(
				"step %d with %d tools: …%q gave %.200q",
				q.Step(),
				len(q.Tools),
				text.Tail(q.Prompt(), 150),
				q.Results()[max(len(q.Results())-1, 0):],
			)
		}
		j.Fatalf("%v, after %d calls: %s", err, j.calls.Load(), j.cli("task", "get", "--task-id", j.id))
	}
	return found
}

func (j *job) reaches(stage task.Stage) task.Report {
	j.Helper()
	return j.until("it to be "+string(stage), func(t task.Report) bool { return t.Stage == stage })
}

// on has the model answer some requests, and bills each answer that is still wanted.
func (j *job) on(match func(standin.Request) bool, reply func(standin.Request) standin.Reply) {
	j.g.Model.On(match, func(q standin.Request) standin.Reply {
		r := reply(q)
		select {
		case <-q.Gone:
		default:
			r.Cached = cachedIn(j.calls.Add(1) - 1)
		}
		r.Tokens = tokens
		return r
	})
}

func (j *job) script(marker string, steps ...standin.Reply) {
	j.on(standin.Prompted(marker), func(q standin.Request) standin.Reply {
		return append(steps[:len(steps):len(steps)], standin.Say("done"))[min(q.Step(), len(steps))]
	})
}

// results waits for a turn to have taken so many steps, and returns what its tools answered.
func (j *job) results(marker string, steps int) []string {
	j.Helper()
	q, err := j.g.Model.Requests.Wait(
		j.Context(),
		"the steps of "+marker,
		func(q standin.Request) bool { return standin.Prompted(marker)(q) && q.Step() == steps },
	)
	if err != nil {
		j.Fatalf("%v: %s", err, j.cli("task", "get", "--task-id", j.id))
	}
	return q.Results()
}

func (j *job) delegated() string { return j.id + " has been delegated" }
func (j *job) toReview() string  { return j.id + " is ready for your review" }

func (j *job) ship() standin.Reply {
	return j.hosts("fleetmind_task_ship", args{"taskId": j.id, "worker": j.name, "summary": "Done."})
}

func (j *job) approve() standin.Reply {
	return j.hosts("fleetmind_task_review", args{"taskId": j.id, "verdict": "approve"})
}

// billed waits for the task's count to be what the model has billed, in tokens and in money.
func (j *job) billed() {
	j.Helper()
	got := j.until("the count to be the bill", func(t task.Report) bool { return t.Tokens == tokens*j.calls.Load() })
	want := j.cost(j.calls.Load())
	if math.Abs(got.Cost-want) > 1e-5 { // On Codex, a stopped call counts as the one before.
		j.Errorf("it is said to cost %v, and the bill is %v", got.Cost, want)
	}
}

func (j *job) lacks(text, part string) {
	j.Helper()
	if i := strings.Index(text, part); i >= 0 {
		j.Errorf("%q is in: %.600s", part, text[max(i-300, 0):])
	}
}
