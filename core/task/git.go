package task

import (
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// GitWork is a change that git can make: an undo, or a merge. It goes to a worker only if it conflicts, or the checks fail.
type GitWork struct {
	// Undo has the landings to revert, in any order.
	Undo []Undone `json:"undo,omitempty"`
	// Merge is the commit to take in, and From the branch that it is on.
	Merge string `json:"merge,omitempty"`
	From  string `json:"from,omitempty"`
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

// MadeByGit is that git has made the task's change. It is shipped, unless it has conflicts for the worker to resolve.
func MadeByGit(c Content, conflicts []string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		made := *t.Git
		made.Made = true
		if t.Git = &made; len(conflicts) > 0 {
			t.tellWorker(
				fmt.Sprintf(
					"Git has made this change in your folder, as far as it could. Resolve the conflicts that it left, and remove their markers. They are in: %s",
					text.Some(proof.FewPaths(conflicts), len(conflicts), proof.MaxListed),
				),
			)
			return t.withClaim(*wake(Ack, op, now)), nil
		}
		t, err := t.move(&Move{Action: Ship, Worker: t.Worker, Content: c, by: ServiceName}, op, now)
		t.editChange(func(c *Change) { c.ByGit = true })
		return t, err
	}).If((*Task).ForGit)
}

// WaitsForMerge is that a task which was about to begin first waits for another, which brings its branch up to date.
func WaitsForMerge(id string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		t.After, t.Followed = append(slices.Clone(t.After), id), true
		t.wait(now)
		return t.log(
			Entry{
				Op:     op,
				Action: Update,
				By:     ServiceName,
				Note:   "Its branch is brought up to date first, by task " + id + ".",
			},
			now,
		)
	})
}

// UndoneBy is that a task is about to be made which undoes this one's work.
func UndoneBy(id, person string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if t.UndoneBy == id {
			return t, nil
		}
		t.UndoneBy = id
		return t.log(Entry{Op: op, Action: Undo, By: person, Note: "through task " + id}, now)
	})
}

// Needless is that the service gives up a task for which there is no longer a reason.
func GiveUp(why string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.move(&Move{Action: Abandon, Note: why, by: ServiceName}, op, now)
	}).If(func(t *Task) bool { return t.Open() && t.Intent() == nil })
}
