package dispatch

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// ErrMoved is the cause that ends a step whose task no longer wants it.
var ErrMoved = errors.New("the task has moved on")

// Panic is the error of a step that panicked.
type Panic struct{ Value any }

func (p Panic) Error() string { return fmt.Sprint("panic: ", p.Value) }

// Job is one run of one step.
type Job struct {
	Run task.Run
	// Task is the task as it was when the step was called.
	Task  task.Task
	Began time.Time
	// Service is the context of the whole service, for what should be finished although the task has moved.
	Service context.Context
	// Recorded, if the step sets it, is called once its outcome is stored.
	Recorded func()

	dispatcher *Dispatcher
	slot       slot
	lane       string
	leased     bool

	mu      sync.Mutex
	latest  task.Task
	reading budget.Reading
	trail   []task.Deed
	cancel  context.CancelCauseFunc // set while the step runs under a lease
}

// Latest returns the task as it was last seen, with what the step has spent since.
func (j *Job) Latest() task.Task {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.latest.WithReading(j.reading)
}

// Note notes what the step has spent and done. That is stored with the next write, so it seldom costs one of its own.
func (j *Job) Note(r budget.Reading, trail []task.Deed) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reading, j.trail = r, trail
}

// noted returns the event of what has been noted.
func (j *Job) noted() (spent, done task.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return task.RecordSpend(j.reading), task.RecordTrail(j.trail)
}

// Report stores something that happens in the middle of a step, trying until the ledger answers or the service
// stops. It returns the task as it then is, and whether the job still has it.
func (j *Job) Report(e task.Event) (t task.Task, held bool) {
	op := j.dispatcher.ledger.NewID()
	err := inbox.Retry(j.Service, j.Run.Lease/10, func(ctx context.Context) (err error) {
		t, err = j.update(ctx, op, e)
		return err
	})
	if err != nil {
		j.dispatcher.ledger.Log.Warn("could not record a step", "task", j.slot.taskID, "step", j.Run.Step, "error", err)
	}
	return t, err == nil && j.Run.Holds(&t)
}

func (j *Job) update(ctx context.Context, op string, e task.Event) (task.Task, error) {
	l := j.dispatcher.ledger
	spent, done := j.noted()
	t, err := l.UpdateAs(ctx, op, j.slot.taskID, task.All(spent, done, e))
	if j.dispatcher.outage.Note(ctx, l.Log, err); err == nil {
		j.see(t)
	}
	return t, err
}

// see ends the step if the task no longer wants it.
func (j *Job) see(t task.Task) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t.Revision < j.latest.Revision {
		return
	}
	if j.latest = t; j.cancel != nil && !j.Run.Wanted(&t, j.dispatcher.ledger.Now()) {
		j.cancel(ErrMoved)
	}
}

func (j *Job) serve(ctx context.Context, h Handler) {
	j.Service = ctx
	if h.Unleased {
		j.Task = j.Latest()
		j.run(ctx, h)
		return
	}
	if j.leased = j.lease(ctx, h); !j.leased {
		j.dispatcher.Saw(&j.Task)
		return
	}
	step, cancel := context.WithCancelCause(ctx)
	j.mu.Lock()
	j.cancel = cancel
	j.mu.Unlock()
	j.see(j.Latest())
	keeping, stopKeeping := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { j.keep(keeping) })
	j.run(step, h)
	cancel(nil)
	stopKeeping()
	keeper.Wait()
	if ctx.Err() != nil {
		j.Report(j.Run.Leave())
	} else {
		j.Report(j.Run.End())
	}
}

// run calls the step, and records each outcome, for as long as it has more to do.
func (j *Job) run(ctx context.Context, h Handler) {
	for again := true; again; {
		outcome, err := j.call(ctx, h)
		held, revision := true, j.Task.Revision
		if !outcome.Empty() {
			j.Task, held = j.Report(j.Run.Record(outcome))
		}
		if err != nil && held && ctx.Err() == nil {
			j.Report(j.Run.Record(j.dispatcher.Trouble(j, err)))
		}
		if j.Recorded != nil {
			j.Recorded()
		}
		again, j.Recorded = outcome.Again && held && err == nil && j.Task.Revision != revision, nil
	}
}

// call keeps a step's panic to its own task.
func (j *Job) call(ctx context.Context, h Handler) (_ task.Outcome, err error) {
	defer func() {
		if value := recover(); value != nil {
			j.dispatcher.ledger.Log.Error(
				"a step panicked",
				"task",
				j.slot.taskID,
				"step",
				j.Run.Step,
				"panic",
				value,
				"stack",
				string(debug.Stack()),
			)
			err = Panic{value}
		}
	}()
	return h.Do(ctx, j)
}

func (j *Job) lease(ctx context.Context, h Handler) bool {
	log, seen := j.dispatcher.ledger.Log, j.Latest()
	var lastActive time.Time
	if c := seen.State.Claim; c != nil && c.Settled() && h.LastActive != nil {
		lastActive = h.LastActive(ctx, &seen)
	}
	t, err := j.update(ctx, j.Run.ID, j.Run.Take(lastActive))
	switch {
	case err == nil && t.BlockCause() == task.ByFailure:
		log.Warn("blocked a task", "task", t.ID, "reason", t.BlockedReason)
	case err != nil && ctx.Err() == nil:
		log.Warn("could not claim a task", "task", j.slot.taskID, "error", err)
		if !ledger.Final(err) {
			inbox.Sleep(ctx, j.Run.Backoff.First) // Keep the slot, so that a failing ledger is not hammered.
		}
	}
	j.Task = t
	return err == nil && j.Run.Holds(&t)
}

// keep renews the lease, sooner if there are deeds to store. Between renewals it looks whether another process has moved the task.
func (j *Job) keep(ctx context.Context) {
	l, renewEvery := j.dispatcher.ledger, j.Run.Lease/3
	for renewed := time.Now(); inbox.Sleep(ctx, min(j.dispatcher.WatchEvery, renewEvery)); {
		if _, done := j.noted(); time.Since(renewed) < renewEvery && !done.Changes(new(j.Latest()), l.Now()) {
			if t, err := l.Get(ctx, j.slot.taskID); err == nil {
				j.see(t)
			}
			continue
		}
		renewed = time.Now()
		if _, err := j.update(ctx, l.NewID(), j.Run.Renew()); ledger.Final(err) {
			j.cancel(ErrMoved)
		}
	}
}
