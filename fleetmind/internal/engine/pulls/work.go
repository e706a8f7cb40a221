package pulls

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func (v *visit) has(id string) bool {
	return slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.ID == id })
}

// add makes a task in the plan. If the plan can take none, the person is told.
func (v *visit) add(ctx context.Context, d task.Draft) error {
	t, _, err := v.Ledger.Delegate(ctx, task.Service(), d)
	if err == nil {
		v.Tasks = append(v.Tasks, t)
	} else if ledger.Final(err) {
		v.known[d.ID] = true
		return v.tell(
			ctx,
			d.ID,
			"it needs a task %q, which could not be made (%s), so that is left to you.",
			d.Title,
			text.Line(err.Error(), 120),
		)
	}
	return err
}

// takeReviews makes a task of each request for changes by someone who can write to the repository.
func (v *visit) takeReviews(ctx context.Context) error {
	reviews, err := v.forge.Reviews(ctx, v.Pull.Number)
	for i := 0; i < len(reviews) && err == nil; i++ {
		if id := pull.ReviewTaskID(&v.View, reviews[i]); !v.has(id) && !v.known[id] {
			err = v.takeReview(ctx, reviews[i])
		}
	}
	return err
}

func (v *visit) takeReview(ctx context.Context, r pull.Review) error {
	self, err := v.forge.Self(ctx)
	if err != nil {
		return err
	}
	if writes, err := v.forge.CanWrite(ctx, r.By); err != nil {
		return err
	} else if !writes || strings.EqualFold(r.By, self) {
		v.known[pull.ReviewTaskID(&v.View, r)] = true
		return nil
	}
	comments, err := v.forge.LineComments(ctx, v.Pull.Number, r.ID)
	if err != nil {
		return err
	}
	return v.add(ctx, pull.ReviewTask(&v.View, r, comments))
}

// mend makes a task of a conflict with the base, or of red CI, unless one is under way.
func (v *visit) mend(ctx context.Context) error {
	if pull.Mending(&v.View) || v.request.Head == "" {
		return nil
	} else if v.request.Conflicts {
		fork, err := v.own.Fork(ctx) // The forge's word may be older than our last push.
		if err != nil || !fork.Conflicts {
			return err
		}
		return v.mergeBase(ctx, fork.Base)
	}
	head, id := v.request.Head, pull.CheckTaskID(&v.View, v.request.Head)
	checks, err := v.forge.Checks(ctx, head)
	red := fmt.Sprint(head, pull.Names(checks, pull.Failed))
	if err != nil || pull.Names(checks, pull.Failed) == nil || v.has(id) || v.known[id] || v.known[red] {
		return err
	}
	decided, err := v.weigh(ctx, checks)
	v.known[red] = decided && err == nil
	return err
}

func (v *visit) mergeBase(ctx context.Context, base string) error {
	if d := plan.Merge(&v.Landed()[0], v.Branch, v.own.Start, base); !v.has(d.ID) && !v.known[d.ID] {
		return v.add(ctx, d)
	}
	return nil
}

// weigh finds out whose fault the failed checks of the head are, and acts on that. It reports false if that is not yet known.
func (v *visit) weigh(ctx context.Context, checks []pull.Check) (decided bool, err error) {
	fork, err := v.own.Fork(ctx)
	if err != nil {
		return false, err
	}
	head := v.request.Head
	if tip, err := v.own.PlanHead(ctx); err != nil || tip != head { // The forge has yet to see our last push.
		return false, err
	}
	onBase, err := v.forge.Checks(ctx, fork.Base)
	if checks, decided = pull.Ours(checks, onBase); err != nil || !decided {
		return false, err
	} else if len(checks) == 0 {
		return true, v.tell(
			ctx,
			"red base",
			"CI fails on its pull request, as it does on %s, so that is left to you.",
			v.own.Start,
		)
	}
	if fork.Point != fork.Base {
		atFork, err := v.forge.Checks(ctx, fork.Point)
		if own, _ := pull.Ours(checks, atFork); err != nil {
			return false, err
		} else if len(own) == 0 { // The base was red, and has been mended since.
			return true, v.mergeBase(ctx, fork.Base)
		}
	}
	if pull.Rounds(&v.View) >= pull.MaxRounds {
		return true, v.tell(
			ctx,
			"red "+head,
			"CI still fails after %d rounds of fixes, so it is left to you. Push a fix, or ask for changes in a review.",
			pull.MaxRounds,
		)
	}
	for i, c := range checks[:min(len(checks), pull.MaxJobs)] {
		log, err := v.forge.LogEnd(ctx, c, pull.MaxLog)
		if isOutage(err) { // A log that we may not read is no reason to do nothing.
			return false, err
		}
		checks[i].Summary = pull.Scrub(cmp.Or(log, c.Summary), os.Getenv(v.own.Pulls.TokenEnv))
	}
	return true, v.add(ctx, pull.CheckTask(&v.View, head, checks))
}
