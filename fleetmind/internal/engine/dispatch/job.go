package dispatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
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
	secrets []string
	cancel  context.CancelCauseFunc // set while the step runs under a lease
}

// Latest returns the task as it was last seen, with what the step has spent since.
func (j *Job) Latest() task.Task {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.latest.WithReading(j.reading)
}

// Note notes what the step has spent and done. That is stored with the next write, so it seldom costs one of its own.
// The secrets are masked in the trail.
func (j *Job) Note(reading budget.Reading, trail []task.Deed, secrets ...string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reading = reading
	j.trail = trail
	j.secrets = secrets
}

// noted returns the events that store what has been noted.
func (j *Job) noted() (spent, trail task.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return task.RecordSpend(j.reading), j.Run.RecordTrail(j.trail, j.secrets...)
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
		j.log().Warn("could not record a step", "error", err)
		return t, false
	}
	return t, j.Run.Holds(&t)
}

func (j *Job) log() *slog.Logger {
	return j.dispatcher.ledger.Log.With("task", j.slot.taskID, "step", j.Run.Step)
}

func (j *Job) update(ctx context.Context, op string, e task.Event) (task.Task, error) {
	l := j.dispatcher.ledger
	spent, trail := j.noted()
	t, err := l.UpdateAs(ctx, op, j.slot.taskID, task.All(spent, trail, e))
	j.dispatcher.outage.Note(ctx, l.Log, err)
	if err == nil {
		j.see(t)
	}
	return t, err
}

// see takes in a later state of the task, and ends the step if the task no longer wants it.
func (j *Job) see(t task.Task) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if t.Revision < j.latest.Revision {
		return
	}
	j.latest = t
	if j.cancel != nil && !j.Run.Wanted(&t, j.dispatcher.ledger.Now()) {
		j.cancel(ErrMoved)
	}
}

func (j *Job) serve(ctx context.Context, h Handler) {
	// After a panic around the step, its lease lapses, and the step is tried again.
	defer func() {
		if value := recover(); value != nil {
			j.logPanic(value)
		}
	}()
	j.Service = ctx
	if h.Unleased {
		j.Task = j.Latest()
		j.run(ctx, h)
		return
	}
	j.leased = j.lease(ctx, h)
	if !j.leased {
		j.dispatcher.Saw(&j.Task)
		return
	}
	j.runLeased(ctx, h)
	if ctx.Err() != nil {
		j.Report(j.Run.Leave())
	} else {
		j.Report(j.Run.End())
	}
}

// runLeased runs the step, and keeps its lease meanwhile.
func (j *Job) runLeased(ctx context.Context, h Handler) {
	step, cancel := context.WithCancelCause(ctx)
	j.mu.Lock()
	j.cancel = cancel
	j.mu.Unlock()
	j.see(j.Latest())

	keeping, stopKeeping := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { inbox.Supervise(keeping, j.log(), "the keeper of a lease", j.keepLease) })
	defer keeper.Wait()
	defer stopKeeping()
	defer cancel(nil)
	j.run(step, h)
}

// run calls the step, and records each outcome, for as long as it has more to do.
func (j *Job) run(ctx context.Context, h Handler) {
	for {
		outcome, err := j.call(ctx, h)
		revision := j.Task.Revision
		held := true
		if !outcome.Empty() {
			j.Task, held = j.Report(j.Run.Record(outcome))
		}
		if err != nil && held && ctx.Err() == nil {
			j.Report(j.Run.Record(j.dispatcher.Trouble(j, err)))
		}
		if j.Recorded != nil {
			j.Recorded()
			j.Recorded = nil
		}
		progressed := err == nil && j.Task.Revision != revision
		if !outcome.Again || !held || !progressed {
			return
		}
	}
}

// call keeps a step's panic to its own task.
func (j *Job) call(ctx context.Context, h Handler) (_ task.Outcome, err error) {
	defer func() {
		if value := recover(); value != nil {
			j.logPanic(value)
			err = Panic{Value: value}
		}
	}()
	return h.Do(ctx, j)
}

func (j *Job) logPanic(value any) {
	j.log().Error("a step panicked", "panic", value, "stack", string(debug.Stack()))
}
