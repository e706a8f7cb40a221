package dispatch

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// ErrMoved is the cause that ends a step whose task no longer wants it.
var ErrMoved = errors.New("the task has moved on")

// Job is one run of one step.
type Job struct {
	Run task.Run
	// Task is the task as it was when the step was leased.
	Task  task.Task
	Began time.Time
	// Service is the context of the whole service, for what should be finished although the task has moved.
	Service context.Context

	dispatcher *Dispatcher
	slot       slot
	lane       string
	leased     bool

	mu      sync.Mutex
	latest  task.Task
	reading task.Reading
	cancel  context.CancelCauseFunc // set while the step runs under a lease
}

// Change is what a step makes of its task, as operation op. It may be called more than once.
type Change func(t task.Task, op string, now time.Time) (task.Task, error)

// Latest returns the task as it was last seen, with what the step has spent since.
func (j *Job) Latest() task.Task {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.latest.Metered(j.reading)
}

// Meter notes what the step has spent. It is stored with the next write, so it costs none of its own.
func (j *Job) Meter(r task.Reading) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reading = r
}

// Record stores a change to the task, trying until the ledger answers or the service stops.
func (j *Job) Record(change Change) (t task.Task, err error) {
	op := j.dispatcher.ledger.NewID()
	err = inbox.Retry(j.Service, j.Run.Lease/10, func(ctx context.Context) error {
		t, err = j.update(ctx, op, change)
		return err
	})
	if err != nil {
		j.dispatcher.ledger.Log.Warn("could not record a step", "task", j.slot.taskID, "step", j.Run.Step, "error", err)
	}
	return t, err
}

// Commit is Record for a change that only the holder of the lease may make. It reports whether it was made.
func (j *Job) Commit(change Change) (t task.Task, made bool) {
	t, err := j.Record(func(t task.Task, op string, now time.Time) (task.Task, error) {
		if !j.Run.Holds(&t) {
			return t, nil
		}
		made = true
		return change(t, op, now)
	})
	return t, made && err == nil
}

func (j *Job) update(ctx context.Context, op string, change Change) (task.Task, error) {
	l := j.dispatcher.ledger
	t, err := l.Update(ctx, j.slot.taskID, func(t task.Task) (task.Task, error) {
		j.mu.Lock()
		t = t.Metered(j.reading)
		j.mu.Unlock()
		return change(t, op, l.Now())
	})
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
		h.Do(ctx, j)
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
	h.Do(step, j)
	cancel(nil)
	stopKeeping()
	keeper.Wait()
	_, _ = j.Record(func(t task.Task, _ string, _ time.Time) (task.Task, error) { // Record logs a failure.
		if ctx.Err() != nil {
			return j.Run.Leave(t), nil
		}
		return j.Run.End(t), nil
	})
}

func (j *Job) lease(ctx context.Context, h Handler) bool {
	log := j.dispatcher.ledger.Log
	t, err := j.update(ctx, j.Run.ID, func(t task.Task, _ string, now time.Time) (task.Task, error) {
		var lastActive time.Time
		if c := t.LiveClaim(); c != nil && c.Settled() && h.LastActive != nil {
			lastActive = h.LastActive(ctx, &t)
		}
		return j.Run.Take(t, lastActive, now)
	})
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

// keep renews the lease, and between renewals looks whether another process has moved the task.
func (j *Job) keep(ctx context.Context) {
	renewEvery := j.Run.Lease / 3
	for renewed := time.Now(); inbox.Sleep(ctx, min(j.dispatcher.WatchEvery, renewEvery)); {
		if time.Since(renewed) < renewEvery {
			if t, err := j.dispatcher.ledger.Get(ctx, j.slot.taskID); err == nil {
				j.see(t)
			}
			continue
		}
		renewed = time.Now()
		_, err := j.update(ctx, j.Run.ID, func(t task.Task, _ string, now time.Time) (task.Task, error) { return j.Run.Renew(t, now), nil })
		if ledger.Final(err) {
			j.cancel(ErrMoved)
		}
	}
}
