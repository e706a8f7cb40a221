package pulls

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	if errors.Is(err, task.IDTaken) { // Another gateway has just made it, so the next poll finds it.
		return nil
	}
	if !ledger.Final(err) {
		return err
	}
	v.settled[d.ID] = true
	const format = "it needs a task %q, which could not be made (%s), so that is left to you."
	return v.tell(ctx, d.ID, fmt.Sprintf(format, d.Title, text.Line(err.Error(), 120)))
}

// handled reports whether the task with an id exists, or is known not to be wanted.
func (v *visit) handled(taskID string) bool {
	return v.settled[taskID] || slices.ContainsFunc(v.Tasks, func(t task.Task) bool { return t.ID == taskID })
}
