// Package fleetmind tests FleetMind delegation on the real gateway, with its own
// Slack and Telegram channels. The tests share one gateway, and each gives the
// plugin the config that it needs: the original's on DynamoDB and NATS, or a team on SQLite.
package fleetmind

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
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
)

const (
	binary = "fleetmind-delegation"
	config = "plugins.entries.fleetmind-delegation.config"
	// Telegram users. The host lets the first two in, and the first is a reviewer.
	approver, onlooker, outsider = "8801", "8802", "8803"
	// Slack users, likewise.
	slackApprover, slackOnlooker, slackOutsider = "U0APPROVER", "U0ONLOOKER", "U0OUTSIDER"
)

// phones are more reviewers, so that tests which count a chat's messages can each have one.
var phones = []string{"8811", "8812", "8813", "8814", "8815", "8816", "8817", "8818"}

type args = map[string]any

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error {
	agent := gateway.Config{}
	released, err := filepath.Abs("testdata/released")
	if err != nil {
		return err
	}
	// The host holds a failure against a whole provider, so each agent that meets one has its own.
	provider := func(model string) gateway.Config {
		return gateway.Config{
			"baseUrl": g.Model.URL + "/v1",
			"apiKey":  "synthetic",
			"api":     "openai-completions",
			"models": []gateway.Config{
				{
					"id":            model,
					"name":          model,
					"contextWindow": 2_000_000,
					"maxTokens":     4096,
					"cost":          gateway.Config{"input": 10, "output": 10, "cacheRead": 0, "cacheWrite": 0},
				},
			},
		}
	}
	if err := startServers(ctx, g); err != nil {
		return err
	}
	if err := g.UseSlack(slackApprover, slackOnlooker); err != nil {
		return err
	}
	if err := g.Load(ctx, "fleetmind", "spawnagent"); err != nil {
		return err
	}
	if err := g.LoadFolder(released); err != nil {
		return err
	}
	if err := g.UseTelegram(append([]string{approver, onlooker}, phones...)...); err != nil {
		return err
	}
	return g.Configure(gateway.Config{
		"agents.ownership": "explicit",
		"agents.entries": gateway.Config{
			"main":     agent,
			"reviewer": agent,
			"stranger": agent,
			"forge-agent": gateway.Config{
				"model": "mock/other",
			},
			"anvil-agent": gateway.Config{"model": "priced/priced"},
			"spare-agent": gateway.Config{
				"model": gateway.Config{"primary": "down/down", "fallbacks": []string{"mock/other"}},
			},
			"listed-agent":   gateway.Config{"model": "novel/listed"},
			"unlisted-agent": gateway.Config{"model": "novel/unlisted"},
			"poor-agent":     gateway.Config{"model": "poor/poor"},
			"shaky-agent":    gateway.Config{"model": "shaky/shaky"},
			"walled-agent": gateway.Config{
				"sandbox": gateway.Config{
					"mode":            "all",
					"backend":         "fleetmind",
					"scope":           "session",
					"workspaceAccess": "rw",
				},
				"tools": gateway.Config{
					"sandbox": gateway.Config{"tools": gateway.Config{"alsoAllow": []string{binary}}},
				},
			},
			"orphan-agent": gateway.Config{"sandbox": gateway.Config{"mode": "all", "backend": "absent"}},
			"shut-agent": gateway.Config{
				"sandbox": gateway.Config{"mode": "all", "backend": "fleetmind", "workspaceAccess": "ro"},
			},
			"boxed-agent": gateway.Config{
				"sandbox": gateway.Config{
					"mode":    "all",
					"backend": "ssh",
					"ssh":     gateway.Config{"target": "127.0.0.1:1"},
				},
			},
		},
		"agents.defaults.maxConcurrent": 32,
		"models.providers.down":         provider("down"), "models.providers.poor": provider("poor"),
		"models.providers.shaky": provider("shaky"), "models.providers.priced": provider("priced"),
		"models.providers.novel": gateway.Config{
			"baseUrl": g.Model.URL + "/v1", "apiKey": "synthetic", "api": "openai-completions",
			"models": []gateway.Config{{"id": "listed", "name": "listed"}, {"id": "unlisted", "name": "unlisted"}},
		},
		"bindings": []gateway.Config{
			{"agentId": "main", "match": gateway.Config{"channel": "telegram"}},
			{"agentId": "main", "match": gateway.Config{"channel": "slack"}},
		},
		"tools.profile": "full", "plugins.entries.spawn-agent.hooks.allowConversationAccess": true,
		config: originalConfig(),
	})
}}

func TestMain(m *testing.M) { shared.Main(m) }

// rig is the gateway, and the flags that lead the binary to its ledger.
type rig struct {
	*gateway.Gateway
	t     testing.TB
	flags []string
}

// cli runs the binary alone, as a script would, and returns what it printed.
func (r rig) cli(words ...string) string {
	r.t.Helper()
	out, err := r.command(words...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%v: %v: %s", words, err, out)
	}
	return string(out)
}

func (r rig) command(words ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(r.PackageDir("fleetmind"), "bin", binary), append(words, r.flags...)...)
	command.Env = r.Env
	return command
}

var serial atomic.Int64

// newID returns an id that no other task has, and a Slack thread for it.
func newID() (id, thread string) {
	n := serial.Add(1)
	return fmt.Sprintf("abc%05x", n), fmt.Sprintf("1700000000.%06d", n)
}

func permalink(thread string) string {
	return "https://example.slack.com/archives/C0PLAN/p" + strings.ReplaceAll(thread, ".", "")
}

// ownChannel returns a thread in a Slack channel of the task's own, whose posts wait for no other test's.
func ownChannel(id string) string {
	return fmt.Sprintf("https://example.slack.com/archives/C%s/p1700000000000100", strings.ToUpper(id))
}

func (r rig) create(id, worker string, more ...string) {
	r.t.Helper()
	r.cli(
		append(
			[]string{
				"task",
				"create",
				"--task-id",
				id,
				"--project",
				"demo",
				"--worker",
				worker,
				"--delegated-by",
				"main",
				"--dod",
				"It works.",
			},
			more...)...)
}

// load imports a task that the command line could not create.
func (r rig) load(d task.Draft, at time.Time) {
	r.t.Helper()
	d.Project, d.DelegatedBy, d.DefinitionOfDone = "demo", "me", "It works."
	made, err := task.New(d, "create", at)
	suite.Must(r.t, err)
	command := r.command("task", "import")
	command.Stdin = bytes.NewReader(text.JSON(args{"v": 2, "task": made}, ""))
	suite.Must(r.t, command.Run())
}

// task reads a task as a script would.
func (r rig) task(id string) (found task.Report) {
	r.t.Helper()
	suite.Must(r.t, json.Unmarshal([]byte(r.cli("task", "get", "--json", "--task-id", id)), &found))
	return found
}

// reaches waits for a task to be in a stage. Each look is a process, so they are far apart.
func (r rig) reaches(id string, stage task.Stage) (found task.Report) {
	r.t.Helper()
	r.until(fmt.Sprintf("task %s to be %s", id, stage), func() bool {
		found = r.task(id)
		if found.Stage != stage {
			time.Sleep(500 * time.Millisecond)
		}
		return found.Stage == stage
	})
	return found
}

func (r rig) until(what string, holds func() bool) {
	r.t.Helper()
	suite.Must(r.t, standin.Until(r.t.Context(), what, holds))
}

// invoke calls a tool as an agent, and fails unless it is refused or not, as wanted.
func (r rig) invoke(agent, verb string, params args, refused bool) string {
	r.t.Helper()
	result, err := r.Invoke(r.t.Context(), "agent:"+agent+":main", "fleetmind_task_"+verb, params)
	suite.Must(r.t, err)
	if result.IsError != refused {
		r.t.Errorf("%s by %s: refused is %v: %s", verb, agent, result.IsError, result.Text)
	}
	return result.Text
}

func (r rig) post(journal *standin.Journal[standin.Post], words ...string) standin.Post {
	r.t.Helper()
	post, err := journal.Wait(r.t.Context(), fmt.Sprint("a post saying ", words), standin.Saying(words...))
	suite.Must(r.t, err)
	return post
}

// woken returns the first request of a turn whose prompt has the marker.
func (r rig) woken(marker string) standin.Request {
	r.t.Helper()
	request, err := r.Model.Requests.Wait(r.t.Context(), "a wake saying "+marker, standin.Prompted(marker))
	suite.Must(r.t, err)
	return request
}

func (r rig) wakes(marker string) int {
	return len(
		r.Model.Requests.All(func(q standin.Request) bool { return standin.Prompted(marker)(q) && q.Step() == 0 }),
	)
}

// hang has the model never answer the turns of a prompt. The function that it returns counts those that the gateway has given up.
func (r rig) hang(marker string) (ended func() int) {
	var count atomic.Int64
	r.Model.On(standin.Prompted(marker), func(q standin.Request) standin.Reply {
		<-q.Gone
		count.Add(1)
		return standin.Say("Too late.")
	})
	return func() int { return int(count.Load()) }
}

// hold has the model wait for the function that it returns, and then play the steps.
func (r rig) hold(marker string, steps ...standin.Reply) (release func()) {
	released := make(chan struct{})
	r.Model.On(standin.Prompted(marker), func(q standin.Request) standin.Reply {
		select {
		case <-released:
		case <-q.Gone:
		}
		return append(steps, standin.Say("done"))[min(q.Step(), len(steps))]
	})
	return sync.OnceFunc(func() { close(released) })
}

func (r rig) posted(journal *standin.Journal[standin.Post], words ...string) int {
	return len(journal.All(standin.Saying(words...)))
}

func delegated(id string) string { return id + " has been delegated" }

func use(verb string, params args) standin.Reply {
	return standin.UseDeferred("fleetmind_task_"+verb, params)
}

func ship(id string) standin.Reply { return shipAs("forge", id) }

func shipAs(worker, id string) standin.Reply {
	return use("ship", args{"taskId": id, "worker": worker, "summary": "All done."})
}

// together runs tests side by side, and waits for them all. They mostly wait, so more run than there are cores.
func together(t *testing.T, base rig, tests map[string]func(*testing.T, rig)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, rig{base.Gateway, t, base.flags}) }) })
	}
	all.Wait()
}
