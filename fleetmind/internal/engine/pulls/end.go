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

	news := v.endNews()
	if len(givenUp) > 0 {
		news += " These tasks had not landed, and are given up: " + text.Some(givenUp, len(givenUp), 8) + "."
	}
	hasArrived := v.Pull.End == plan.Merged && v.Pull.Detour == nil
	if hasArrived {
		news += v.removeBranch(ctx)
	}
	key := "ended"
	if v.Pull.Reopenings > 0 {
		key = fmt.Sprint("ended after reopening ", v.Pull.Reopenings)
	}
	if err := v.tell(ctx, key, news); err != nil {
		return err
	}
	if v.Pull.Detour == nil { // Otherwise its commits are needed, to know its work when that arrives.
		if err := v.forgetBranch(ctx); err != nil {
			return err
		}
	}
	return v.note(ctx, func(p *plan.Pull) { p.Cleared = true })
}

func (v *visit) endNews() string {
	switch {
	case v.Pull.End == plan.Abandoned:
		return "its pull request is closed, so it is abandoned. Its branch stays."
	case v.Pull.Detour != nil:
		const format = "its pull request is merged into %s, and not into %s. " +
			"Its branch stays, and any task that comes after it waits, until its work reaches %[2]s."
		return fmt.Sprintf(format, text.Name(v.Pull.Detour.Branch), v.own.Repo.Start)
	}
	return "its pull request is merged."
}

// removeBranch deletes the plan's branch from the remote. If it stays, it returns a sentence to add to the news.
func (v *visit) removeBranch(ctx context.Context) string {
	gone, err := v.own.Repo.Line().RemoveBranch(ctx, gitstore.Commit(v.request.Head))
	if err != nil || !gone {
		return " Its branch stays, since it has moved or could not be deleted."
	}
	return ""
}

func (v *visit) forgetBranch(ctx context.Context) error {
	if err := v.own.Repo.Line().Forget(ctx); err != nil {
		return fmt.Errorf("drop the branch of %s from the store: %w", v.ID, err)
	}
	return nil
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
	var detour *plan.Detour
	if v.request.Merged && v.isRetargeted() {
		detour = &plan.Detour{Branch: v.request.Base, Commit: v.request.MergeCommit}
	}
	return v.note(ctx, func(p *plan.Pull) {
		p.End = ending
		p.EndedAt = task.At(v.Ledger.Now())
		p.Detour = detour
	})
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
