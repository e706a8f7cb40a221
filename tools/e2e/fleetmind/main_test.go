// Package fleetmind tests FleetMind delegation on the real gateway, with its own
// Slack and Telegram channels. One gateway goes through two set-ups in turn:
// the original's config on DynamoDB and NATS, then a whole team on SQLite alone.
package fleetmind

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

const (
	binary = "fleetmind-delegation"
	config = "plugins.entries.fleetmind-delegation.config"
	// Telegram users. The host lets the first two in, and the first is a reviewer.
	approver, onlooker, outsider = "8801", "8802", "8803"
)

type args = map[string]any

var shared = suite.Shared{Prepare: func(ctx context.Context, g *gateway.Gateway) error {
	agent := gateway.Config{}
	return cmp.Or(startServers(ctx, g), g.Load(ctx, "fleetmind"), g.UseSlack(), g.UseTelegram(approver, onlooker), g.Configure(gateway.Config{
		"agents.ownership": "explicit",
		"agents.entries": gateway.Config{
			"main": agent, "reviewer": agent, "stranger": agent,
			"forge-agent": gateway.Config{"model": "mock/other"},
		},
		"bindings": []gateway.Config{
			{"agentId": "main", "match": gateway.Config{"channel": "telegram"}},
			{"agentId": "main", "match": gateway.Config{"channel": "slack"}},
		},
		"tools.profile": "full",
		config:          originalConfig(),
	}))
}}

func TestMain(m *testing.M) { shared.Main(m) }

// rig is the gateway, and the flags that lead the binary to its ledger.
type rig struct {
	*gateway.Gateway
	t     *testing.T
	flags []string
}

// cli runs the binary alone, as a script would, and returns what it printed.
func (r rig) cli(words ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), filepath.Join(r.PackageDir("fleetmind"), "bin", binary), append(words, r.flags...)...)
	command.Env = r.Env
	out, err := command.CombinedOutput()
	if err != nil {
		r.t.Fatalf("%v: %v: %s", words, err, out)
	}
	return string(out)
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

func (r rig) create(id, worker string, more ...string) {
	r.t.Helper()
	r.cli(append([]string{"task", "create", "--task-id", id, "--project", "demo", "--worker", worker, "--delegated-by", "main", "--dod", "It works."}, more...)...)
}

// task reads a task with its bookkeeping, from an export.
func (r rig) task(id string) (found task.Task) {
	r.t.Helper()
	for line := range strings.Lines(r.cli("task", "export")) {
		var record struct{ Task task.Task }
		if json.Unmarshal([]byte(line), &record) == nil && record.Task.ID == id {
			found = record.Task
		}
	}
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
	return len(r.Model.Requests.All(func(q standin.Request) bool { return standin.Prompted(marker)(q) && q.Step() == 0 }))
}

func use(verb string, params args) standin.Reply {
	return standin.UseDeferred("fleetmind_task_"+verb, params)
}

func ship(id string) standin.Reply {
	return use("ship", args{"taskId": id, "worker": "forge", "summary": "All done."})
}

// together runs tests side by side, and waits for them all. They mostly wait, so more run than there are cores.
func together(t *testing.T, base rig, tests map[string]func(*testing.T, rig)) {
	var all sync.WaitGroup
	for name, test := range tests {
		all.Go(func() { t.Run(name, func(t *testing.T) { test(t, rig{base.Gateway, t, base.flags}) }) })
	}
	all.Wait()
}
