package pulls

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// add makes a task in the plan. If the plan can take none, the person is told.
func (v *visit) add(ctx context.Context, d task.Draft) error {
	t, _, err := v.Ledger.Delegate(ctx, task.Service(), d)
	if err == nil {
		v.Tasks = append(v.Tasks, t)
		return nil
	}
	if !ledger.Final(err) {
		return err
	}
	v.settled[d.ID] = true
	const format = "it needs a task %q, which could not be made (%s), so that is left to you."
	return v.tell(ctx, d.ID, fmt.Sprintf(format, d.Title, text.Line(err.Error(), 120)))
}

// takeReviews makes a task of each request for changes by someone who can write to the repository.
func (v *visit) takeReviews(ctx context.Context) error {
	reviews, err := v.forge.Reviews(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		if err := v.takeReview(ctx, review); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) takeReview(ctx context.Context, review pull.Review) error {
	taskID := pull.ReviewTaskID(&v.View, review)
	if v.handled(taskID) {
		return nil
	}
	self, err := v.forge.Self(ctx)
	if err != nil {
		return err
	}
	byWriter, err := v.forge.CanWrite(ctx, review.By)
	if err != nil {
		return err
	}
	if !byWriter || strings.EqualFold(review.By, self) {
		v.settled[taskID] = true
		return nil
	}
	comments, err := v.forge.LineComments(ctx, v.Pull.Number, review.ID)
	if err != nil {
		return err
	}
	return v.add(ctx, pull.ReviewTask(&v.View, review, comments))
}

// handled reports whether the task with an id exists, or is known not to be wanted.
func (v *visit) handled(taskID string) bool {
	return v.settled[taskID] || slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.ID == taskID })
}
