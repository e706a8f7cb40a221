package engine

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// A PM may build or revise a plan in several calls, and the person is to get one message for them all. So a
// proposal goes once it has been at rest for a moment, and the PM's turn has ended or is taking very long.
const (
	proposeAfter  = 2 * time.Second
	proposeWithin = 2 * time.Minute
)

// propose puts a task's plan to the person, unless they have it as it is. One of the plan's tasks does so for them all.
func (e *Engine) propose(ctx context.Context, t *task.Task) {
	if _, looking := e.proposing.LoadOrStore(t.Plan, true); looking {
		return
	}
	again := false
	defer func() {
		time.AfterFunc(min(e.SweepEvery/2, proposeAfter/2), func() {
			if e.proposing.Delete(t.Plan); again {
				e.Sweep()
			}
		})
	}()
	v, err := plan.Of(e.records(ctx), *t)
	proposal := v.Proposal()
	if err != nil || len(proposal.Tasks) == 0 || proposal.Shown() {
		return
	}
	first, age := proposal.Tasks[0], proposal.Age(e.ledger.Now())
	if again = age < proposeAfter ||
		age < proposeWithin && first.Planner != nil && e.InTurn(ctx, first.Planner.Session); !again {
		e.record(ctx, first.ID, task.Proposed(proposal.Digest()))
	}
}
