package task

import (
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
)

// Landing is one move of a branch. It is recorded before the branch moves, and stays until git has said what became of it.
type Landing struct {
	Branch string `json:"branch"`
	// From is where the branch was, and Commit is what it is moved to.
	From   string `json:"from"`
	Commit string `json:"commit"`
	Done   bool   `json:"done,omitempty"`
}

// ByHand reports whether the branch had the work already, so that we did not move it.
func (l *Landing) ByHand() bool { return l.From == l.Commit }

// Intent returns the landing that has been begun, and not settled. While there is one, the task takes no move.
func (w *RepoWork) Intent() *Landing {
	if w.Landing == nil || w.Landing.Done {
		return nil
	}
	return w.Landing
}

// Landed returns the commit that put the task's work on the branch, if one has.
func (w *RepoWork) Landed() string {
	if w.Landing == nil || !w.Landing.Done {
		return ""
	}
	return w.Landing.Commit
}

// BeginLanding is the intent to move the branch to a commit of an approved change.
func BeginLanding(a Approved, commit string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		if a.proof == nil || t.Stage() != StageLanding || t.Landing != nil || t.Change.Commit != a.proof.Commit {
			return false
		}
		t.Landing = &Landing{Branch: a.proof.Branch, From: a.proof.Base, Commit: commit}
		return true
	})
}

// CancelLanding is that the branch has not moved as intended.
func CancelLanding() Event {
	return edit(func(t *Task, _ time.Time) bool {
		if t.Intent() == nil {
			return false
		}
		t.Landing = nil
		if stage := t.stageOfRecord(); stage != t.Stage() { // Another tool has moved the task meanwhile.
			t.enter(stage)
		}
		return true
	})
}

// MarkLanded is that the intended commit has been on the branch, where it may have another id by now.
// That holds whatever FleetMind's own tools have made of the task meanwhile.
func MarkLanded(commit string) Event {
	return Event{fact: true, apply: func(t Task, op string, now time.Time) (Task, error) {
		intent := t.Intent()
		if intent == nil {
			return t, nil
		}
		return t.landed(Landing{intent.Branch, intent.From, commit, true}, op, now)
	}}
}

// FoundLanded is that a tip of the branch has all of a change that the task has shipped, which someone else must have put there.
func FoundLanded(change, branch, tip string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.landed(Landing{branch, tip, tip, true}, op, now)
	}).If(func(t *Task) bool {
		return t.ShipID() != "" && t.Landing == nil && t.Change != nil && t.Change.Commit == change
	})
}

func (t Task) landed(l Landing, op string, now time.Time) (Task, error) {
	t.Landing, t.MergedAt = &l, At(now)
	t.enter(StageMerged)
	unheardOf := t.Change != nil && t.Change.ApprovedBy == AutoMerged // This is then the receipt of its ship too.
	entry := Entry{
		Op:     op,
		Action: Land,
		By:     ServiceName,
		Note:   proof.Short(l.Commit),
		Ready:  unheardOf,
		Told:   !unheardOf,
	}
	t.wakePM(&entry)
	return t.log(entry, now)
}
