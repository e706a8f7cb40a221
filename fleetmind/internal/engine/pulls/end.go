package pulls

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// end ends a plan whose pull request has been merged or closed. For a plan that has been abandoned, it
// closes the pull request first. Each step can be repeated, so the next poll finishes what one leaves.
func (v *visit) end(ctx context.Context) error {
	if err := v.recordEnd(ctx); err != nil {
		return err
	}
	v.Ended()
	// From here on, nothing joins the plan or lands on its branch, so this reading has all of its tasks.
	view, err := v.Ledger.Plan(ctx, v.ID)
	if err != nil {
		return err
	}
	v.View = view
	givenUp, allEnded, err := v.giveUpOpenTasks(ctx)
	if err != nil || !allEnded {
		return err
	}

	news := "its pull request is closed, so it is abandoned. Its branch stays."
	if v.request.Merged {
		news = "its pull request is merged."
	}
	if len(givenUp) > 0 {
		news += " These tasks had not landed, and are given up: " + text.Some(givenUp, len(givenUp), 8) + "."
	}
	if v.request.Merged {
		gone, _ := v.own.Repo.Line().
			RemoveBranch(ctx, gitstore.Commit(v.request.Head))
			// The person hears of a failure in the news.
		if !gone {
			news += " Its branch stays, since it has moved or could not be deleted."
		}
	}
	if err := v.tell(ctx, "ended", news); err != nil {
		return err
	}
	if err := v.own.Repo.Line().Forget(ctx); err != nil {
		return fmt.Errorf("drop the branch of %s from the store: %w", v.ID, err)
	}
	return v.note(ctx, func(p *plan.Pull) { p.Cleared = true })
}

// recordEnd closes the pull request if it is open, and stores how it has ended.
func (v *visit) recordEnd(ctx context.Context) error {
	if v.PullEnded() {
		return nil
	}
	if !v.request.Closed {
		if err := v.forge.ClosePull(ctx, v.Pull.Number); err != nil {
			return err
		}
	}
	ending := plan.Abandoned
	if v.request.Merged {
		ending = plan.Merged
	}
	return v.note(ctx, func(p *plan.Pull) { p.End = ending })
}

// giveUpOpenTasks returns the ids of the tasks that it has given up.
// allEnded is false if one is in the middle of its landing, which has to end first.
func (v *visit) giveUpOpenTasks(ctx context.Context) (ids []string, allEnded bool, err error) {
	for i := range v.Tasks {
		t := &v.Tasks[i]
		if t.Ended() {
			continue
		}
		updated, err := v.Ledger.Update(ctx, t.ID, task.GiveUp("Its plan's pull request has ended."))
		if err != nil || updated.Open() {
			return nil, false, err
		}
		ids = append(ids, t.ID)
	}
	return ids, true, nil
}
