package board

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/mask"
	"github.com/clawcrew/clawcrew/core/task"
)

// stepList is the latest steps of a task's worker, or of its reviewer.
type stepList struct {
	ID, Whose string
	// Steps are newest first.
	Steps []task.Deed
}

// StepLists returns those that have any steps. The reviewer's comes first while the reviewer is at work.
func (r *review) StepLists() []stepList {
	lists := []stepList{
		{ID: "steps", Whose: "worker", Steps: r.newestFirst(r.Deeds(false))},
		{ID: "review-steps", Whose: "reviewer", Steps: r.newestFirst(r.Deeds(true))},
	}
	if r.Stage == task.StageReview {
		slices.Reverse(lists)
	}
	return slices.DeleteFunc(lists, func(l stepList) bool { return len(l.Steps) == 0 })
}

func (r *review) newestFirst(deeds []task.Deed) (steps []task.Deed) {
	for _, deed := range slices.Backward(deeds) {
		deed.What = mask.Line(deed.What, r.Page.board.PassedValues[r.Project]...)
		steps = append(steps, deed)
	}
	return steps
}
