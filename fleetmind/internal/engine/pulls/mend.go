package pulls

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// mend makes a task of a conflict with the base, or of red CI, unless one is under way.
func (v *visit) mend(ctx context.Context) error {
	if err := v.tellOfNewBase(ctx); err != nil {
		return err
	}
	if pull.Mending(&v.View) || v.request.Head == "" {
		return nil
	}
	if v.request.Conflicts {
		if err := v.mendConflict(ctx); err != nil {
			return err
		}
	}
	if pull.Mending(&v.View) {
		return nil // The merge moves the head, and CI runs again.
	}
	return v.mendCI(ctx)
}

// isRetargeted reports whether the pull request goes into another branch than the project's.
func (v *visit) isRetargeted() bool { return v.request.Base != string(v.own.Repo.Start) }

func (v *visit) tellOfNewBase(ctx context.Context) error {
	key := "base " + task.IDForKey(v.request.Base)
	if !v.isRetargeted() || v.settled[key] {
		return nil
	}
	const format = "its pull request now goes into %s. Any task that comes after it waits until its work reaches %s."
	err := v.tell(ctx, key, fmt.Sprintf(format, text.Name(v.request.Base), v.own.Repo.Start))
	v.settled[key] = err == nil
	return err
}

// fork compares the plan's branch with the pull request's base.
// current is false if the forge has yet to see our last push, so that its word is about an older head.
func (v *visit) fork(ctx context.Context) (fork gitstore.Fork, current bool, err error) {
	fork, err = v.own.Repo.Line().ForkFrom(ctx, gitstore.Branch(v.request.Base))
	return fork, string(fork.Tip) == v.request.Head, err
}

// mendConflict merges the base in even if our own merge finds no conflict. The forge does not heed
// .gitattributes, such as merge=union, and it takes the pull request only once that has the base.
func (v *visit) mendConflict(ctx context.Context) error {
	fork, current, err := v.fork(ctx)
	if err != nil {
		return err
	}
	hasBase := fork.Point == fork.BaseTip
	if !current || hasBase {
		return nil
	}
	return v.mergeBase(ctx, fork.BaseTip)
}

// mergeBase adds the task that merges a commit of the base into the plan's branch.
func (v *visit) mergeBase(ctx context.Context, base gitstore.Commit) error {
	draft := plan.Merge(&v.Landed()[0], v.Branch, v.request.Base, string(base))
	if v.handled(draft.ID) {
		return nil
	}
	return v.add(ctx, draft)
}

func (v *visit) mendCI(ctx context.Context) error {
	onHead, err := v.forge.Checks(ctx, v.request.Head)
	if err != nil {
		return err
	}
	troubled := pull.Troubled(onHead)
	// Another job that fails on the same commit is a new result.
	result := "checks " + task.IDForKey(fmt.Sprint(v.request.Head, v.request.Base, troubled))
	if len(troubled) == 0 || v.settled[result] {
		return nil
	}
	decided, err := v.actOnRedCI(ctx, troubled)
	if err != nil {
		return err
	}
	v.settled[result] = decided
	return nil
}

// actOnRedCI finds out whether the head's troubled checks are for a person, or the plan or its base is to blame,
// and acts on that. It reports false if that cannot be known yet.
func (v *visit) actOnRedCI(ctx context.Context, troubled []pull.Check) (decided bool, err error) {
	fork, current, err := v.fork(ctx)
	if err != nil || !current {
		return false, err
	}
	onBase, err := v.forge.Checks(ctx, string(fork.BaseTip))
	if err != nil {
		return false, err
	}
	ofCode, advice := pull.Triage(troubled, onBase)
	for _, one := range advice {
		if err := v.advise(ctx, one); err != nil {
			return false, err
		}
	}
	if len(ofCode) == 0 || v.handled(pull.CheckTaskID(&v.View, v.request.Head)) {
		return true, nil
	}
	failed, decided := pull.Ours(ofCode, onBase)
	if !decided {
		return false, nil
	}
	if len(failed) == 0 {
		const format = "CI fails on its pull request, as it does on %s, so that is left to you."
		return true, v.tell(ctx, "red base", fmt.Sprintf(format, text.Name(v.request.Base)))
	}
	if fork.Point != fork.BaseTip {
		atFork, err := v.forge.Checks(ctx, string(fork.Point))
		if err != nil {
			return false, err
		}
		newFailures, _ := pull.Ours(failed, atFork)
		if len(newFailures) == 0 { // The base was red, and has been mended since.
			return true, v.mergeBase(ctx, fork.BaseTip)
		}
	}
	return true, v.addFix(ctx, failed, onBase)
}

// advise tells the person what to do about a check, once.
func (v *visit) advise(ctx context.Context, advice pull.Advice) error {
	key := "check " + task.IDForKey(advice.Words)
	if advice.PerHead {
		key += " " + v.request.Head
	}
	return v.tell(ctx, key, "its pull request needs you, since no change of code can mend this. "+advice.Words)
}

// addFix adds a task for some failed checks, with their logs. After too many such tasks, it tells the person.
func (v *visit) addFix(ctx context.Context, failed, onBase []pull.Check) error {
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
		failed[i].Summary = text.Scrub(cmp.Or(log, check.Summary), token)
	}
	return v.add(ctx, pull.CheckTask(&v.View, head, failed, onBase))
}
