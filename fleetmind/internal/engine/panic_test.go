package engine_test

import (
	"context"
	"iter"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// brittle is a store that panics while it is broken: in the forge's poll, and in the chores that look at shipped work.
type brittle struct {
	ledger.Store
	broken atomic.Bool
}

func (s *brittle) Plans(ctx context.Context) iter.Seq2[plan.Plan, error] {
	if s.broken.Load() {
		panic("no plans today")
	}
	return s.Store.Plans(ctx)
}

func (s *brittle) Tasks(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	if s.broken.Load() && q.Project != "" {
		panic("no chores today")
	}
	return s.Store.Tasks(ctx, q)
}

func TestPanicOutsideAStepStopsNoWork(t *testing.T) {
	h := newHosted(t, forge.GitHub)
	store := &brittle{Store: h.Store}
	store.broken.Store(true)
	h.store = &flaky{Store: store}
	id := h.delegate(nil, "echo two > b.txt")
	h.engine()
	h.reaches(id, task.StageMerged)
	ledgertest.Until(t, "both panics to be logged", func() bool {
		logged := h.Logged.String()
		return strings.Contains(logged, "no plans today") && strings.Contains(logged, "no chores today")
	})

	store.broken.Store(false)
	h.ready(h.Task(id).Plan, 1)
}
