// Package dispatch leases the steps that the ledger says are due, renews the leases, records each outcome, and ends a
// step when its task moves. It does not know what a step does.
//
// An event makes it look at the ledger now; without events it looks soon anyway.
package dispatch

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// Handler is how one kind of step is done.
type Handler struct {
	// Lane says which steps take turns with this one, and how many of them may run at once.
	// With a width of 0 the step is not for here or not for now, and the next sweep asks again.
	Lane func(*task.Task) (name string, width int)
	// Do does the step, and says how it came out. It must be safe to repeat. Its context
	// ends with ErrMoved when the task no longer wants it, and plainly when the service stops.
	Do func(context.Context, *Job) (task.Outcome, error)
	// Unleased is for a step that is a single write, and so needs no lease.
	Unleased bool
	// LastActive says when a task's worker was last seen at work after its run.
	LastActive func(context.Context, *task.Task) time.Time
}

// Dispatcher serves all of one gateway's workers. Change its fields before Serve, if at all.
type Dispatcher struct {
	Handlers map[task.Step]Handler
	// Statuses are those in which a task can have a step for one of the handlers.
	Statuses []task.Status
	// Serves says whether a worker's tasks are this gateway's.
	Serves func(worker string) bool
	// Run is the pattern of every run: its gateway, lease, back-off and idle time.
	Run task.Run
	// SweepEvery is how often to look for due steps.
	SweepEvery time.Duration
	// WatchEvery is how often to see whether the task of a running step has moved.
	WatchEvery time.Duration
	// Batch is how many of one worker's tasks a sweep takes on.
	Batch int
	// Survived says whether the host still has the turn that an earlier process began for a task's claim.
	Survived func(*task.Task) bool
	// Trouble gives the outcome of a step that has returned an error, or panicked.
	Trouble func(*Job, error) task.Outcome
	// Saw is shown each task that an event names, or that could not be leased.
	Saw func(*task.Task)
	// Queued is shown the last task of a lane, when more have come to wait in it.
	Queued func(*task.Task)

	inbox.Inbox
	waiting atomic.Pointer[byLane]
	ledger  *ledger.Ledger
	outage  inbox.Outage
}

// byLane has the tasks that wait for room in each lane, in their order.
type byLane map[string][]task.Task

// New returns a dispatcher with no handlers.
func New(l *ledger.Ledger) *Dispatcher {
	return &Dispatcher{
		Run: task.Run{
			Lease:          30 * time.Second,
			Backoff:        task.Backoff{First: 5 * time.Second, Max: 5 * time.Minute},
			TakesOverLease: true,
		},
		SweepEvery: 30 * time.Second,
		WatchEvery: 10 * time.Second,
		Batch:      96,
		Survived:   func(*task.Task) bool { return false },
		Saw:        func(*task.Task) {},
		Queued:     func(*task.Task) {},
		ledger:     l,
	}
}

// Waiting returns the tasks that wait for room in a lane, in their order.
func (d *Dispatcher) Waiting(lane string) []task.Task {
	all := d.waiting.Load()
	if all == nil {
		return nil
	}
	return slices.Clone((*all)[lane])
}

// Serve serves until ctx ends. Turns in flight then go on in the host, for the next process to join.
func (d *Dispatcher) Serve(ctx context.Context) {
	l := newLoop(d)
	defer l.jobs.Wait()
	for l.inherit(ctx) != nil {
		if !inbox.Sleep(ctx, min(d.SweepEvery, d.Run.Backoff.First)) {
			return
		}
	}
	// The loop's state outlives a panic, so the jobs that are running are not started a second time.
	inbox.Supervise(ctx, d.ledger.Log, "the dispatcher", l.serve)
}
