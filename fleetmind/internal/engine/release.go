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
// If it cannot read them, the next sweep asks again.
func (e *Engine) release(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	t := &job.Task
	if t.Unstarted() {
		e.propose(ctx, t)
		return task.Outcome{}, nil
	}
	// Mostly nothing has changed, and recent records can show that. Only fresh ones may decide.
	awaited, err := plan.Await(e.recent.keep(e.records(ctx), e.SweepEvery/2), t)
	if err != nil || !task.Awaited(awaited).Changes(t, e.ledger.Now()) {
		return task.Outcome{}, nil
	}
	awaited, err = plan.Await(e.records(ctx), t)
	if err != nil {
		return task.Outcome{}, nil
	}
	waitsForTheSame := func(now *task.Task) bool { return slices.Equal(now.After, t.After) }
	return task.Done(task.Awaited(awaited).If(waitsForTheSame)), nil
}

func (e *Engine) records(ctx context.Context) plan.Records {
	return e.ledger.Records(ctx, e.ledger.Store)
}

// recent keeps the records that waiting tasks depend on, so that one sweep reads each of them once.
type recent struct {
	mu    sync.Mutex
	kept  *keptRecords
	since time.Time
}

type keptRecords struct {
	tasks syncMap[string, task.Task]
	plans syncMap[string, plan.Plan]
}

func (r *recent) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = nil
}

// keep returns records as they were at most maxAge ago.
func (r *recent) keep(records plan.Records, maxAge time.Duration) plan.Records {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.kept == nil || time.Since(r.since) >= maxAge {
		r.kept = &keptRecords{}
		r.since = time.Now()
	}
	return plan.Records{Task: readOnce(&r.kept.tasks, records.Task), Plan: readOnce(&r.kept.plans, records.Plan)}
}

func readOnce[T any](kept *syncMap[string, T], read func(string) (T, error)) func(string) (T, error) {
	return func(id string) (T, error) {
		if record, known := kept.get(id); known {
			return record, nil
		}
		record, err := read(id)
		if err == nil {
			kept.set(id, record)
		}
		return record, err
	}
}
