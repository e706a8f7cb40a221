package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// RevertOf returns the revert that keeps a task's work off its branch, or nil. Unlike IsUndone, it counts a revert only
// once that has reached the branch.
func RevertOf(records Records, t *task.Task) (*task.Revert, error) {
	return revertOf(records, t, map[string]bool{})
}

func revertOf(records Records, t *task.Task, seen map[string]bool) (*task.Revert, error) {
	if t.UndoneBy == "" || seen[t.ID] { // An import could hold a circle.
		return nil, nil
	}
	seen[t.ID] = true
	undo, err := records.Task(t.UndoneBy)
	if errors.Is(err, task.NoSuchTask) { // It has expired, or is yet to be made.
		return t.Revert, nil
	}
	if err != nil || undo.Landed() == "" {
		return nil, err
	}
	if undo.Branch != "" && undo.Plan != t.Plan {
		inPull := task.Awaiting{Task: undo}
		if err := followPull(records, &inPull); err != nil {
			return nil, err
		}
		if inPull.Elsewhere || inPull.Lost != "" {
			return nil, nil
		}
	}
	redo, err := revertOf(records, &undo, seen)
	if err != nil || redo != nil {
		return nil, err
	}
	return &task.Revert{Task: undo.ID, Commit: undo.Landed()}, nil
}

// undone reports whether the plan has ended, and all the work that it landed has been reverted.
// Its own merges and reverts are not that work.
func (v *View) undone() bool {
	isUndone := func(t task.Task) bool { return t.Stage() == task.StageUndone }
	stays := func(t task.Task) bool { return t.Git == nil && t.Finished() && !isUndone(t) }
	return !v.Open() && slices.ContainsFunc(v.Tasks, isUndone) && !slices.ContainsFunc(v.Tasks, stays)
}
