package relay

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Wake asks for one turn of a worker agent.
type Wake struct {
	// ClaimID is the same for every wake of one claim. A wake whose claim has a
	// run in flight must join that run.
	ClaimID    string
	TaskID     string
	AgentID    string
	SessionKey string
	Prompt     string
	// Thread is the Slack thread that the turn belongs to, if any.
	Thread  *task.Route
	Timeout time.Duration
}

// WorkerHost is what the worker service needs of the gateway.
type WorkerHost interface {
	Sender
	// Wake runs the turn and returns its final reply, or an error if it failed or timed out.
	Wake(ctx context.Context, w Wake) (reply string, err error)
	// LastToolCall returns when a session, or any child of it, last called a tool.
	LastToolCall(ctx context.Context, sessionKey string) (time.Time, error)
}

// Worker claims one worker's tasks and wakes its agent for each. Change its
// fields before Run, if at all.
type Worker struct {
	// Home is a Slack channel to open a thread in for each task.
	Home        *task.Route
	Concurrency int
	PostReplies bool
	// Idle is how long a worker may be quiet after a run; 0 is for ever.
	Idle        time.Duration
	SweepEvery  time.Duration
	Lease       time.Duration
	Backoff     task.Backoff
	RunTimeout  time.Duration
	SendTimeout time.Duration

	doorbell
	ledger        *ledger.Ledger
	host          WorkerHost
	log           *slog.Logger
	outage        outage
	agent, worker string
	// watched holds the tasks whose last run was here, where their tool calls are seen.
	watched sync.Map
}

// NewWorker returns the service for an agent and the worker id that it is bound to.
func NewWorker(l *ledger.Ledger, host WorkerHost, agent, worker string) *Worker {
	log := l.Log.With("worker", worker)
	return &Worker{
		Concurrency: 4, SweepEvery: 30 * time.Second, Lease: 30 * time.Second,
		Backoff:    task.Backoff{First: 5 * time.Second, Max: 5 * time.Minute},
		RunTimeout: 10 * time.Minute, SendTimeout: 10 * time.Second,
		ledger: l, host: host, log: log, outage: outage{log: log}, agent: agent, worker: worker,
	}
}

// Run serves until ctx ends. Runs in flight then go on in the host, and whoever
// finds their leases lapsed joins or repeats them.
func (w *Worker) Run(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { w.reportStale(ctx) })
	tick := time.NewTicker(w.SweepEvery)
	defer tick.Stop()

	var queue []string // tasks to look at, as soon as there is room
	busy, done := map[string]bool{}, make(chan string, w.Concurrency)
	backlog := false // the last sweep left some behind
	for w.Sweep(); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			w.Sweep()
			continue
		case id := <-done:
			delete(busy, id)
		case <-w.stirred():
		}
		events, sweep := w.answer()
		for _, e := range events {
			queue = enqueue(queue, e.TaskID)
		}
		if sweep || backlog && len(queue) == 0 {
			var due []string
			due, backlog = w.sweep(ctx)
			queue = enqueue(queue, slices.DeleteFunc(due, func(id string) bool { return busy[id] })...)
		}
		queue = slices.DeleteFunc(queue, func(id string) bool {
			if busy[id] || len(busy) >= w.Concurrency {
				return false
			}
			busy[id] = true
			all.Go(func() {
				w.attend(ctx, id)
				done <- id
			})
			return true
		})
	}
}

func enqueue(queue []string, ids ...string) []string {
	for _, id := range ids {
		if len(queue) < maxRung && !slices.Contains(queue, id) {
			queue = append(queue, id)
		}
	}
	return queue
}

// sweep returns the tasks that are due, and whether there may be more.
func (w *Worker) sweep(ctx context.Context) (ids []string, more bool) {
	limit := w.Concurrency + 32
	due, _, err := w.ledger.Due(ctx, ledger.Query{
		Statuses: []task.Status{task.Delegated, task.Accepted}, DueBy: w.ledger.Now(), Limit: limit,
		Serves: func(name string) bool { return name == w.worker },
	})
	w.outage.note(ctx, err)
	for i := range due {
		if !w.leaveToOthers(&due[i]) {
			ids = append(ids, due[i].ID)
		}
	}
	return ids, len(ids) >= limit
}

// leaveToOthers gives the gateway that ran a quiet worker the first say, since
// only it sees that worker's tool calls.
func (w *Worker) leaveToOthers(t *task.Task) bool {
	c := t.LiveClaim()
	_, ranHere := w.watched.Load(t.ID)
	return c != nil && c.Settled() && !ranHere && w.ledger.Now().Sub(t.Due()) < 2*w.SweepEvery
}

// reportStale names, once each, the tasks that are too old to start.
func (w *Worker) reportStale(ctx context.Context) {
	told := map[string]bool{}
	for {
		waiting, err := w.ledger.List(ctx, ledger.Query{Statuses: []task.Status{task.Delegated, task.Accepted}, Worker: w.worker})
		for i := range waiting {
			if t := &waiting[i]; w.tooOld(t) && !told[t.ID] {
				told[t.ID] = true
				w.tellStale(t)
			}
		}
		wait := time.Hour
		if err != nil {
			wait = w.SweepEvery
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

func (w *Worker) tooOld(t *task.Task) bool {
	return t.Worker == w.worker && !t.Due().IsZero() && w.ledger.Now().Sub(t.Due()) > task.StaleAfter
}

func (w *Worker) tellStale(t *task.Task) {
	w.log.Warn("not starting a stale task, which nobody has touched for 7 days; reassign it to start it, or abandon it", "task", t.ID)
}
