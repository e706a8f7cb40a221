package relay_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/internal/relay"
)

var (
	must    = ledgertest.Must
	planned = task.Route{Provider: "slack", Conversation: "C0PLAN", Thread: "1700000000.000100"}
)

func TestMain(m *testing.M) { ledgertest.Main(m) }

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type post struct {
	To   task.Route
	Text string
}

// host is a gateway that a test scripts. Set its functions before a service starts.
type host struct {
	onSend func(context.Context, post) error
	onWake func(context.Context, relay.Wake) (string, error)

	mu     sync.Mutex
	posts  []post
	wakes  []relay.Wake
	times  []time.Time // of the wakes
	active time.Time
}

const openedThread = "1767225999.000900"

func (h *host) Send(ctx context.Context, to task.Route, text string) (string, error) {
	if h.onSend != nil {
		if err := h.onSend(ctx, post{to, text}); err != nil {
			return "", err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.posts = append(h.posts, post{to, text})
	return openedThread, nil
}

func (h *host) Wake(ctx context.Context, w relay.Wake) (string, error) {
	h.mu.Lock()
	h.wakes, h.times = append(h.wakes, w), append(h.times, time.Now())
	h.mu.Unlock()
	if h.onWake == nil {
		return "", nil
	}
	return h.onWake(ctx, w)
}

func (h *host) LastToolCall(context.Context, string) (time.Time, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.active, nil
}

func (h *host) callTool() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.active = time.Now()
}

func (h *host) sent() []post {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.posts)
}

func (h *host) woken() []relay.Wake {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.wakes)
}

// gaps returns the time between each wake and the next.
func (h *host) gaps() (gaps []time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for i := 1; i < len(h.times); i++ {
		gaps = append(gaps, h.times[i].Sub(h.times[i-1]))
	}
	return gaps
}

// runsFor returns a run that takes so long.
func runsFor(d time.Duration) func(context.Context, relay.Wake) (string, error) {
	return func(ctx context.Context, _ relay.Wake) (string, error) {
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

// rig is a ledger and a host. The services that it starts see the store through flaky.
type rig struct {
	*ledgertest.Fixture
	*host
	store *flaky
	t     testing.TB
}

func newRig(t testing.TB, f *ledgertest.Fixture) *rig {
	return &rig{f, &host{}, &flaky{Store: f.Store}, t}
}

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

func (r *rig) ownLedger() *ledger.Ledger { return ledger.New(r.store, r.Log) }

func (r *rig) newWorker() *relay.Worker {
	return relay.NewWorker(r.ownLedger(), r.host, "forge-agent", "forge")
}

func (r *rig) worker(adjust ...func(*relay.Worker)) *relay.Worker {
	w := r.newWorker()
	for _, change := range adjust {
		change(w)
	}
	r.run(w.Run)
	return w
}

func (r *rig) pm() *relay.PM {
	p := relay.NewPM(r.ownLedger(), r.host)
	r.run(p.Run)
	return p
}

func delegation(id string) task.Event { return task.Event{Kind: task.Delegation, TaskID: id} }

func inContext(route task.Route) func(*task.Draft) {
	return func(d *task.Draft) { d.Context = &task.DeliveryContext{Route: route} }
}

func unrouted(d *task.Draft) { d.Permalink = "" }
