package task

import (
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
)

// Revert is the landing that has taken a task's work off its branch.
type Revert struct {
	Task   string `json:"task"`
	Commit string `json:"commit"`
}

func (r *Revert) String() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("task %s reverted it in %s", r.Task, proof.Short(r.Commit))
}

// Reverted gives a merged task the stage undone. With nil, it says that the work is back, since its revert was undone.
func Reverted(by *Revert) Event {
	return edit(func(t *Task, _ time.Time) bool {
		if t.Status != Merged || t.Revert.String() == by.String() {
			return false
		}
		t.Revert = by
		t.State.Stage = t.stageOfRecord()
		return true
	})
}

// Approver returns who has approved the task's change. What git has made for a person has that person's approval.
func (t *Task) Approver() string {
	askedFor := t.Change.ByGit && t.Merges() == ""
	if askedFor && t.Change.ApprovedBy == AutoMerged {
		return t.DelegatedBy
	}
	return t.Change.ApprovedBy
}
