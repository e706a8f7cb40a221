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

// labelStartsWithin is how long a plan is left for its issue's label to start. If the forge is down for longer, a
// person is asked after all.
const labelStartsWithin = 20 * time.Minute

// propose puts a task's plan to the person, unless they have it as it is. One of the plan's tasks does so for them all.
func (e *Engine) propose(ctx context.Context, t *task.Task) {
	planID := t.Plan
	first := e.proposing.add(planID, struct{}{})
	if !first {
		return
	}
	tooEarly := false
	defer func() { e.pauseProposing(planID, tooEarly) }()

	view, err := plan.Of(e.records(ctx), *t)
	if err != nil {
		return // The next sweep asks again.
	}
	proposal := view.Proposal()
	if len(proposal.Tasks) == 0 || proposal.Shown() {
		return
	}
	if proposal.StartsByItself(e.ledger.Team) && proposal.Age(e.ledger.Now()) < labelStartsWithin {
		return
	}
	speaker := proposal.Tasks[0]
	tooEarly = e.mayStillChange(ctx, speaker.Planner, proposal.Age(e.ledger.Now()))
	if !tooEarly {
		e.record(ctx, speaker.ID, task.Proposed(proposal.Digest()))
	}
}

// mayStillChange reports whether a PM may have more to add to a proposal of some age.
func (e *Engine) mayStillChange(ctx context.Context, planner *task.Planner, age time.Duration) bool {
	if age < proposeAfter {
		return true
	}
	return age < proposeWithin && planner != nil && e.InTurn(ctx, planner.Session)
}

// pauseProposing leaves a plan alone for a moment, so that its other tasks do not each look at it.
func (e *Engine) pauseProposing(planID string, thenLookAgain bool) {
	time.AfterFunc(min(e.SweepEvery/2, proposeAfter/2), func() {
		e.proposing.delete(planID)
		if thenLookAgain {
			e.Sweep()
		}
	})
}
