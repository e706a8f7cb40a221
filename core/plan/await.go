package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Await returns how the tasks stand that one comes after. One that is gone counts as abandoned.
func Await(records Records, t *task.Task) ([]task.Awaiting, error) {
	return await(records, t.Plan, t.After)
}

func await(records Records, planID string, ids []string) (all []task.Awaiting, err error) {
	for _, id := range ids {
		var a task.Awaiting
		if a.Task, err = readOrGone(records, id); err != nil {
			return nil, err
		} else if a.Merges() != "" && a.Stage() == task.StageAbandoned {
			continue // The branch stays behind, and work can go on from there.
		}
		if undone, err := IsUndone(records, &a.Task); err != nil {
			return nil, err
		} else if undone {
			a.Lost = "task " + a.UndoneBy + " undoes"
		}
		if a.Branch != "" && a.Plan != planID && a.Landed() != "" {
			p, err := records.Plan(a.Plan)
			switch {
			case err != nil && !errors.Is(err, NoSuchPlan):
				return nil, err
			case p.PullEnded() && p.Pull.End == Merged, p.Pull == nil && a.Landing.ByHand():
			case p.PullEnded() || p.Abandoned != nil:
				a.Lost = "is in a pull request that was closed"
			default:
				a.Elsewhere = true
			}
		}
		all = append(all, a)
	}
	return all, nil
}

// ready reports whether a task of a plan can build on another at once.
func ready(records Records, planID, id string) (bool, error) {
	all, err := await(records, planID, []string{id})
	return !slices.ContainsFunc(
		all,
		func(a task.Awaiting) bool { return !a.Finished() || a.Lost != "" || a.Elsewhere },
	), err
}

func readOrGone(records Records, id string) (task.Task, error) {
	t, err := records.Task(id)
	if errors.Is(err, task.NoSuchTask) {
		return task.Gone(id), nil
	}
	return t, err
}

// IsUndone reports whether a task's work has been undone, or is about to be. An undo may itself have been undone.
func IsUndone(records Records, t *task.Task) (undone bool, err error) {
	for id, seen := t.UndoneBy, map[string]bool{}; id != "" && !seen[id]; undone = !undone {
		undo, err := readOrGone(records, id)
		if err != nil || undo.Ended() && !undo.Finished() {
			return undone, err
		} else if undone && !undo.Finished() { // The work is not back yet.
			break
		}
		seen[id], id = true, undo.UndoneBy
	}
	return undone, nil
}
