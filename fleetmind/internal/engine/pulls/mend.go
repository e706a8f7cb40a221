package pulls

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
)

// mend makes a task of a conflict with the base, or of red CI, unless one is under way.
func (v *visit) mend(ctx context.Context) error {
	if pull.Mending(&v.View) || v.request.Head == "" {
		return nil
	}
	if v.request.Conflicts {
		return v.mendConflict(ctx)
	}
	return v.mendCI(ctx)
}

// mendConflict tries the merge itself, since the forge's word may be older than our last push.
func (v *visit) mendConflict(ctx context.Context) error {
	fork, err := v.own.Repo.Line().Fork(ctx)
	if err != nil || !fork.Conflicts {
		return err
	}
	return v.mergeBase(ctx, string(fork.StartTip))
}

// mergeBase adds the task that merges a commit of the base into the plan's branch.
func (v *visit) mergeBase(ctx context.Context, base string) error {
	draft := plan.Merge(&v.Landed()[0], v.Branch, string(v.own.Repo.Start), base)
	if v.handled(draft.ID) {
		return nil
	}
	return v.add(ctx, draft)
}

func (v *visit) mendCI(ctx context.Context) error {
	head := v.request.Head
	onHead, err := v.forge.Checks(ctx, head)
	if err != nil {
		return err
	}
	failed := pull.Names(onHead, pull.Failed)
	result := fmt.Sprint(head, failed) // Another job that fails on the same commit is a new result.
	if len(failed) == 0 || v.settled[result] || v.handled(pull.CheckTaskID(&v.View, head)) {
		return nil
	}
	decided, err := v.actOnRedCI(ctx, onHead)
	if err != nil {
		return err
	}
	v.settled[result] = decided
	return nil
}

// actOnRedCI finds out whether the plan or its base is to blame for the head's failed checks, and acts on that.
// It reports false if that cannot be known yet.
func (v *visit) actOnRedCI(ctx context.Context, onHead []pull.Check) (decided bool, err error) {
	fork, err := v.own.Repo.Line().Fork(ctx)
	if err != nil {
		return false, err
	}
	tip, err := v.own.Repo.Line().OwnTip(ctx)
	if err != nil {
		return false, err
	}
	if string(tip) != v.request.Head { // The forge has yet to see our last push.
		return false, nil
	}
	onBase, err := v.forge.Checks(ctx, string(fork.StartTip))
	if err != nil {
		return false, err
	}
	failed, decided := pull.Ours(onHead, onBase)
	if !decided {
		return false, nil
	}
	if len(failed) == 0 {
		news := fmt.Sprintf(
			"CI fails on its pull request, as it does on %s, so that is left to you.",
			string(v.own.Repo.Start),
		)
		return true, v.tell(ctx, "red base", news)
	}
	if string(fork.Point) != string(fork.StartTip) {
		atFork, err := v.forge.Checks(ctx, string(fork.Point))
		if err != nil {
			return false, err
		}
		newFailures, _ := pull.Ours(failed, atFork)
		if len(newFailures) == 0 { // The base was red, and has been mended since.
			return true, v.mergeBase(ctx, string(fork.StartTip))
		}
	}
	return true, v.addFix(ctx, failed)
}

// addFix adds a task for some failed checks, with their logs. After too many such tasks, it tells the person.
func (v *visit) addFix(ctx context.Context, failed []pull.Check) error {
	head := v.request.Head
	if pull.Rounds(&v.View) >= pull.MaxRounds {
		const format = "CI still fails after %d rounds of fixes, so it is left to you. " +
			"Push a fix, or ask for changes in a review."
		return v.tell(ctx, "red "+head, fmt.Sprintf(format, pull.MaxRounds))
	}
	token := os.Getenv(v.own.Pulls.TokenEnv)
	for i, check := range failed[:min(len(failed), pull.MaxJobs)] {
		log, err := v.forge.LogEnd(ctx, check, pull.MaxLog)
		if isOutage(err) { // Any other error is for a log that we may not read, which is no reason to do nothing.
			return err
		}
		failed[i].Summary = pull.Scrub(cmp.Or(log, check.Summary), token)
	}
	return v.add(ctx, pull.CheckTask(&v.View, head, failed))
}
