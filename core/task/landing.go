package task

import (
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
)

// Landing is one move of a branch. It is recorded before the branch moves, and stays until git has said what became of
// it.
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

// BeginLanding records the intent to move the branch to a commit of an approved change.
func BeginLanding(a Approved, commit string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		ready := t.Stage() == StageLanding && t.Landing == nil
		if !ready || a.proof == nil || a.proof.Commit != t.Change.Commit {
			return false
		}
		t.Landing = &Landing{Branch: a.proof.Branch, From: a.proof.Base, Commit: commit}
		return true
	})
}

// CancelLanding drops the intent, since the branch has not moved to its commit.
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

// MarkLanded records that the intended commit has reached the branch, where it may have another id by now.
// That holds whatever FleetMind's own tools have made of the task meanwhile.
func MarkLanded(commit string) Event {
	return Event{fact: true, apply: func(t Task, op string, now time.Time) (Task, error) {
		intent := t.Intent()
		if intent == nil {
			return t, nil
		}
		return t.landed(Landing{Branch: intent.Branch, From: intent.From, Commit: commit, Done: true}, op, now)
	}}
}

// FoundLanded records that the tip of the branch already has the shipped change, which someone else must have put
// there.
func FoundLanded(change, branch, tip string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.landed(Landing{Branch: branch, From: tip, Commit: tip, Done: true}, op, now)
	}).If(func(t *Task) bool {
		return t.ShipID() != "" && t.Landing == nil && t.Change != nil && t.Change.Commit == change
	})
}

func (t Task) landed(l Landing, op string, now time.Time) (Task, error) {
	t.Landing = &l
	t.MergedAt = At(now)
	t.enter(StageMerged)
	entry := Entry{Op: op, Action: Land, By: ServiceName, Note: proof.Short(l.Commit)}
	if t.Change != nil && t.Change.ApprovedBy == AutoMerged {
		entry.Ready = true // Nobody has heard of the ship, so this is its receipt too.
	} else {
		entry.Told = true
	}
	t.wakePM(&entry)
	return t.log(entry, now)
}
