package plan

import (
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Await returns how the tasks stand that one comes after. One that is gone counts as abandoned.
func Await(records Records, t *task.Task) ([]task.Awaiting, error) {
	return await(records, t.Plan, t.After)
}

// await returns how some tasks stand, as seen by a task of the plan planID.
func await(records Records, planID string, ids []string) (all []task.Awaiting, err error) {
	for _, id := range ids {
		t, err := readOrGone(records, id)
		if err != nil {
			return nil, err
		}
		if t.Merges() != "" && t.Stage() == task.StageAbandoned {
			continue // A merge was given up. The branch stays behind, and work can go on from there.
		}
		awaited := task.Awaiting{Task: t}
		undone, err := IsUndone(records, &t)
		if err != nil {
			return nil, err
		}
		if undone {
			awaited.Lost = "task " + t.UndoneBy + " undoes"
		}
		onAnotherPlansBranch := t.Branch != "" && t.Plan != planID && t.Landed() != ""
		if onAnotherPlansBranch {
			if err := followPull(records, &awaited); err != nil {
				return nil, err
			}
		}
		all = append(all, awaited)
	}
	return all, nil
}

// followPull notes whether work that has landed on another plan's branch has reached the project's, or never will.
func followPull(records Records, awaited *task.Awaiting) error {
	p, err := records.Plan(awaited.Plan)
	if err != nil && !errors.Is(err, NoSuchPlan) {
		return err
	}
	wasThereAlready := p.Pull == nil && awaited.Landing.ByHand()
	switch {
	case p.pullMerged() || wasThereAlready:
	case p.detoured():
		awaited.Lost = "was merged into " + text.Name(p.Pull.Detour.Branch) + ", and is not on the project's branch yet"
	case p.closed():
		awaited.Lost = "is in a pull request that was closed"
	default:
		awaited.Elsewhere = true
	}
	return nil
}

// ready reports whether a task of a plan can build on another at once.
func ready(records Records, planID, id string) (bool, error) {
	all, err := await(records, planID, []string{id})
	if err != nil {
		return false, err
	}
	holdsUp := func(a task.Awaiting) bool { return !a.Finished() || a.Lost != "" || a.Elsewhere }
	return !slices.ContainsFunc(all, holdsUp), nil
}

func readOrGone(records Records, id string) (task.Task, error) {
	t, err := records.Task(id)
	if errors.Is(err, task.NoSuchTask) {
		return task.Gone(id), nil
	}
	return t, err
}

// IsUndone reports whether a task's work has been undone, or is about to be.
// An undo may itself have been undone, so this follows the chain, in which each link reverses the last.
func IsUndone(records Records, t *task.Task) (bool, error) {
	undone := false
	seen := map[string]bool{} // An import could hold a circle.
	for id := t.UndoneBy; id != "" && !seen[id]; {
		seen[id] = true
		undo, err := readOrGone(records, id)
		if err != nil {
			return false, err
		}
		givenUp := undo.Ended() && !undo.Finished()
		notBackYet := undone && !undo.Finished() // Work goes as soon as that is asked for, and is back only on landing.
		if givenUp || notBackYet {
			break
		}
		undone = !undone
		id = undo.UndoneBy
	}
	return undone, nil
}
