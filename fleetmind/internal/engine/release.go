package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

func (e *Engine) releaseLane(*task.Task) (string, int) { return "release", 4 }

// release starts a waiting task whose awaited tasks have all finished, and tells of one that never will.
func (e *Engine) release(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	t := &job.Task
	if t.Unstarted() {
		e.propose(ctx, t)
		return task.Outcome{}, nil
	}
	awaited, err := plan.Await(e.recent.keep(e.records(ctx), e.SweepEvery/2), t)
	if err == nil && task.Awaited(awaited).Changes(t, e.ledger.Now()) {
		if awaited, err = plan.Await(e.records(ctx), t); err == nil {
			return task.Done(
				task.Awaited(awaited).If(func(now *task.Task) bool { return slices.Equal(now.After, t.After) }),
			), nil
		}
	}
	return task.Outcome{}, nil // The next sweep asks again.
}

func (e *Engine) records(ctx context.Context) plan.Records {
	return e.ledger.Records(ctx, e.ledger.Store)
}

// recent keeps the records that waiting tasks depend on, so that one sweep reads each of them once.
type recent struct {
	mu    sync.Mutex
	read  *sync.Map // a task's or a plan's id → its record
	since time.Time
}

func (r *recent) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.read = nil
}

// keep returns records as they were at most maxAge ago.
func (r *recent) keep(records plan.Records, maxAge time.Duration) plan.Records {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.read == nil || time.Since(r.since) >= maxAge {
		r.read, r.since = &sync.Map{}, time.Now()
	}
	return plan.Records{Task: once(r.read, records.Task), Plan: once(r.read, records.Plan)}
}

func once[T any](kept *sync.Map, read func(string) (T, error)) func(string) (T, error) {
	return func(id string) (T, error) {
		if record, known := kept.Load(id); known {
			return record.(T), nil
		}
		record, err := read(id)
		if err == nil {
			kept.Store(id, record)
		}
		return record, err
	}
}
