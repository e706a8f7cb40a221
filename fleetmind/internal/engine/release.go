package engine

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func (e *Engine) releaseLane(*task.Task) (string, int) { return "release", 4 }

// release starts a waiting task whose awaited tasks have all finished, and tells of one that never will.
func (e *Engine) release(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	awaited, err := e.awaited.read(ctx, e.ledger, job.Task.After, e.SweepEvery/2)
	if err == nil && task.Awaited(awaited).Changes(&job.Task, e.ledger.Now()) {
		if awaited, err = e.awaited.read(ctx, e.ledger, job.Task.After, 0); err == nil {
			return task.Done(task.Awaited(awaited)), nil
		}
	}
	return task.Outcome{}, nil // The next sweep asks again.
}

// awaited keeps the tasks that others wait for, so that one sweep reads each of them once.
type awaited struct {
	mu    sync.Mutex
	tasks map[string]task.Task
	since time.Time
}

func (a *awaited) forget() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tasks = nil
}

// read returns tasks as they were at most maxAge ago. One that is gone counts as abandoned.
func (a *awaited) read(ctx context.Context, l *ledger.Ledger, ids []string, maxAge time.Duration) (tasks []task.Task, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	a.mu.Lock()
	if a.tasks == nil || time.Since(a.since) >= maxAge {
		a.tasks, a.since = map[string]task.Task{}, time.Now()
	}
	kept := a.tasks // which forget may drop meanwhile, and then rightly nobody sees what is added
	a.mu.Unlock()
	for _, id := range ids {
		a.mu.Lock()
		t, known := kept[id]
		a.mu.Unlock()
		if !known {
			if t, err = l.Get(ctx, id); errors.Is(err, task.NoSuchTask) {
				t = task.Gone(id)
			} else if err != nil {
				return nil, err
			}
			a.mu.Lock()
			kept[id] = t
			a.mu.Unlock()
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}
