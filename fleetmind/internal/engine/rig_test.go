// The tests here run the engine and the PM service together, around a played host.
package engine_test

import (
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/forgetest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/hosttest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

const second = time.Second

type (
	post = hosttest.Post
	turn = hosttest.Turn
)

var (
	must    = ledgertest.Must
	planned = task.Route{Provider: "slack", Conversation: "C0PLAN", Thread: "1700000000.000100"}
	phone   = task.Route{Provider: "telegram", Conversation: "7"}
	person  = task.Actor{Name: "telegram:7", Roles: []task.Role{task.AsApprover}}
	pmAgent = task.Actor{Name: "pm", Agent: true, Roles: []task.Role{task.AsPM}}
)

// played are the programs that this binary stands for, when a test starts it with their variable set.
var played = map[string]func(setting string){}

func TestMain(m *testing.M) {
	sandbox.RunIfLauncher()
	for variable, play := range played {
		if setting := os.Getenv(variable); setting != "" {
			play(setting)
		}
	}
	// The tests' repositories are not to depend on the git config of whoever runs them.
	if err := errors.Join(
		os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull),
		os.Setenv("GIT_CONFIG_NOSYSTEM", "1"),
	); err != nil {
		panic(err)
	}
	status := ledgertest.Run(m)
	forgetest.Stop()
	os.Exit(status)
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// runsFor returns a turn that takes so long.
func runsFor(d time.Duration) func(context.Context, *turn) (string, error) {
	return func(ctx context.Context, _ *turn) (string, error) {
		select {
		case <-time.After(d):
			return "", nil
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

// flaky is a store that can be down.
type flaky struct {
	ledger.Store
	down atomic.Bool
}

var errDown = errors.New("the store is down")

func (s *flaky) Task(ctx context.Context, id string) (task.Task, error) {
	if s.down.Load() {
		return task.Task{}, errDown
	}
	return s.Store.Task(ctx, id)
}

func (s *flaky) Tasks(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	if s.down.Load() {
		return func(yield func(task.Task, error) bool) { yield(task.Task{}, errDown) }
	}
	return s.Store.Tasks(ctx, q)
}

func (s *flaky) Write(ctx context.Context, w ledger.Write) error {
	if s.down.Load() {
		return errDown
	}
	return s.Store.Write(ctx, w)
}

// rig is a ledger and one gateway. The services that it starts see the store
// through flaky, and hear of the fixture's moves only by an event or a sweep.
type rig struct {
	*ledgertest.Fixture
	*hosttest.Host
	dir   local.Dir
	store *flaky
	t     testing.TB
	// perDay is maxTokensPerDay.
	perDay int64
}

func newRig(t testing.TB, f *ledgertest.Fixture) *rig {
	return &rig{
		Fixture: f,
		Host:    hosttest.New(t.Context()),
		dir:     local.In(t.TempDir()),
		store:   &flaky{Store: f.Store},
		t:       t,
	}
}

// elsewhere returns another gateway on the same ledger.
func (r *rig) elsewhere() *rig { return newRig(r.t, r.Fixture) }

// simulated runs a test on SQLite with the services' real settings, on a clock that jumps ahead whenever all is idle.
func simulated(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, ledgertest.SQLite(t))) })
}

// pass lets time go by, and then lets everything come to rest.
func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// run runs a service until the test ends, or until the function that it returns stops it.
func (r *rig) run(service func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() { service(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) ownLedger() *ledger.Ledger {
	l := ledger.New(r.store, r.Log)
	l.Team = r.Team
	l.Home = string(r.dir)
	l.Capture = taskgit.Capturer(l.Home, &l.Team)
	return l
}

func (r *rig) runner() *agent.Runner {
	meter, err := r.dir.Meter()
	must(r.t, err)
	return &agent.Runner{Host: r.Host, Dir: r.dir, Meter: meter, PerDay: budget.Budget{Tokens: r.perDay}, Log: r.Log}
}

// service is a running engine, and the ledger of its process.
type service struct {
	*engine.Engine
	ledger *ledger.Ledger
	stop   func()
}

func (r *rig) worker(adjust ...func(*engine.Engine)) service {
	l := r.ownLedger()
	e := engine.New(l, r.runner(), notify.NewChat(r.Host))
	e.Agents, l.Changed = map[string]string{"forge": "forge-agent"}, e.Changed
	for _, change := range adjust {
		change(e)
	}
	return service{e, l, r.run(func(ctx context.Context) {
		if err := e.Serve(ctx); err != nil {
			r.t.Error(err)
		}
	})}
}

func (r *rig) newPM() *notify.Service { return notify.New(r.ownLedger(), notify.NewChat(r.Host)) }

func (r *rig) pm(adjust ...func(*notify.Service)) *notify.Service {
	p := r.newPM()
	for _, change := range adjust {
		change(p)
	}
	r.run(p.Serve)
	return p
}

// as makes a move through the one door, and ends the test if it is refused.
func (r *rig) as(actor task.Actor, id string, m task.Move) {
	r.t.Helper()
	_, err := r.Ledger.Do(r.t.Context(), actor, id, m)
	must(r.t, err)
}

// gaps returns the time between each turn and the next.
func (r *rig) gaps() (gaps []time.Duration) {
	turns := r.Turns()
	for i := 1; i < len(turns); i++ {
		gaps = append(gaps, turns[i].At.Sub(turns[i-1].At))
	}
	return gaps
}

// saying returns the posts that hold some words.
func (r *rig) saying(words string) []post {
	return slices.DeleteFunc(r.Posts(), func(p post) bool { return !strings.Contains(p.Text, words) })
}

func delegation(id string) outbox.BusEvent {
	return outbox.BusEvent{Kind: outbox.Delegation, TaskID: id}
}

func inContext(route task.Route) func(*task.Draft) {
	return func(d *task.Draft) { d.Context = &task.DeliveryContext{Route: route} }
}

func unrouted(d *task.Draft) { d.Permalink = "" }

func withPixel(e *engine.Engine) { e.Agents["pixel"] = "pixel-agent" }
