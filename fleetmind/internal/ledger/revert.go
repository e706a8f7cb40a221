package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// MarkUndone brings the stage of the tasks that a landed revert undoes up to date. Those that are reverts themselves
// lead on to their own, whose work is then back.
func (l *Ledger) MarkUndone(ctx context.Context, revert *task.Task) error {
	if revert.Git == nil || revert.Landed() == "" {
		return nil
	}
	queue := append([]task.Undone(nil), revert.Git.Undo...)
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		id := queue[0].Task
		if seen[id] {
			continue
		}
		seen[id] = true
		t, err := l.markIfUndone(ctx, id)
		if err != nil && !errors.Is(err, task.NoSuchTask) {
			return fmt.Errorf("mark task %s as undone: %w", id, err)
		}
		if t.Git != nil {
			queue = append(queue, t.Git.Undo...)
		}
	}
	return nil
}

func (l *Ledger) markIfUndone(ctx context.Context, id string) (task.Task, error) {
	t, err := l.Get(ctx, id)
	if err != nil {
		return task.Task{}, err
	}
	revert, err := plan.RevertOf(l.Records(ctx, l.Store), &t)
	if err != nil {
		return task.Task{}, err
	}
	return l.Update(ctx, id, task.Reverted(revert))
}
