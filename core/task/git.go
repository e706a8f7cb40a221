package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// GitWork is a change that git can make: an undo, or a merge. It goes to a worker only if it conflicts, or the checks
// fail. A house rule is one too, and never goes to a worker.
type GitWork struct {
	// Undo has the landings to revert, in any order.
	Undo []Undone `json:"undo,omitempty"`
	// Merge is the commit to take in, and From the branch that it is on.
	Merge string `json:"merge,omitempty"`
	From  string `json:"from,omitempty"`
	// Rule is the house rule to add.
	Rule *HouseRule `json:"rule,omitempty"`
	// Made says that git has had its try.
	Made bool `json:"made,omitempty"`
}

// Undone is the landing of a task.
type Undone struct {
	Task   string `json:"task"`
	Commit string `json:"commit"`
}

// ForGit reports whether the task's next work is git's, and not its worker's.
func (w *RepoWork) ForGit() bool { return w.Git != nil && !w.Git.Made }

// Merges returns the commit that the task takes in, if it is a merge.
func (w *RepoWork) Merges() string {
	if w.Git == nil {
		return ""
	}
	return w.Git.Merge
}

// MadeByGit records the change that git has made for the task. It ships the change, unless there are conflicts for the
// worker to resolve.
func MadeByGit(c Content, conflicts []string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		work := *t.Git
		work.Made = true
		t.Git = &work
		if len(conflicts) > 0 {
			files := text.Some(proof.FewPaths(conflicts), len(conflicts), proof.MaxListed)
			t.tellWorker("Git has made this change in your folder, as far as it could. " +
				"Resolve the conflicts that it left, and remove their markers. They are in: " + files)
			return t.withClaim(*wake(Ack, op, now)), nil
		}
		shipped, err := t.move(&Move{Action: Ship, Worker: t.Worker, Content: c, by: ServiceName}, op, now)
		if err != nil {
			return Task{}, err
		}
		shipped.editChange(func(c *Change) { c.ByGit = true })
		return shipped, nil
	}).If((*Task).ForGit)
}

// WaitsForMerge has a task that was about to begin wait for another, which brings its branch up to date.
func WaitsForMerge(id string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		t.After = append(slices.Clone(t.After), id)
		t.Followed = true
		t.wait(now)
		note := "Its branch is brought up to date first, by task " + id + "."
		return t.log(Entry{Op: op, Action: Update, By: ServiceName, Note: note}, now)
	})
}

// UndoneBy names the task that is about to be made to undo this one's work, and the person who asked for that.
func UndoneBy(id, person string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if t.UndoneBy == id {
			return t, nil
		}
		t.UndoneBy = id
		return t.log(Entry{Op: op, Action: Undo, By: person, Note: "through task " + id}, now)
	})
}
