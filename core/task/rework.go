package task

import (
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
)

// maxRounds is how many ships in a row may be turned down, before the task is blocked.
const maxRounds = 3

// maxCollisions is how often a task's work may conflict with the branch. That is no fault of its worker's, and costs no
// round.
const maxCollisions = 10

var reworkCommand = Command{
	Action:     Rework,
	Help:       "Send shipped or signed-off work back to its worker.",
	ToolHelp:   "Send shipped or signed-off work back to its worker, who is woken with the reason.",
	Label:      "Send back",
	Past:       "sent back",
	Note:       Note{Name: "reason", Help: "What the worker must change.", Required: true},
	permission: permission{anywhere: []Role{AsPM, AsReviewer, AsApprover, AsOperator}, outsideRepo: []Role{AsShell}},
	do:         Task.move,
}

func recordRework(t *Task, m *Move, _ string, _ Stamp) {
	t.unship()
	t.ReworkReason = m.Note
	t.SentBackFor = ""
}

// unship drops all that belongs to a ship, and keeps what the next ship may need of it.
func (t *Task) unship() {
	t.keepSummary()
	if t.Change != nil && t.Change.Commit != "" {
		t.Previous = &Content{Base: t.Change.Base, Commit: t.Change.Commit}
	}
	t.ShippedAt = ""
	t.SignedOffAt = ""
	t.Summary = ""
	t.Change = nil
	t.Rejected = nil
}

// turnDown sends a shipped task back to its worker, or blocks it if that was its last round.
func (t Task) turnDown(by, reason, op string, now time.Time) (Task, error) {
	t.editChange(func(c *Change) { c.ApprovedBy = "" })
	rejected := t.Change
	cause := rejected.rejection()
	var tally string
	if cause == ForConflict {
		t.Collisions++
		tally = fmt.Sprintf("conflicted with the branch %d times", t.Collisions)
	} else {
		t.Rounds++
		tally = fmt.Sprintf("was turned down %d times", t.Rounds)
	}

	if t.Rounds >= maxRounds || t.Collisions >= maxCollisions {
		t.keepSummary()
		t.Change = nil
		t.Rejected = rejected
		t.ReworkReason = reason
		t.SentBackFor = cause
		return t.blockFor(ByRounds, fmt.Sprintf("Its work %s. The last time: %s", tally, reason), op, now)
	}
	t, err := t.move(&Move{Action: Rework, by: by, Note: reason}, op, now)
	if err != nil {
		return Task{}, err
	}
	t.Rejected = rejected
	t.SentBackFor = cause
	return t, nil
}

// Rejection is the cause for which work was sent back, where a rule depends on it. Any other cause is "".
type Rejection string

// The rejections.
const (
	ForConflict  Rejection = "conflict"   // it conflicts with the branch
	ForLostTests Rejection = "lost tests" // tests that passed on the branch are gone, and nothing explains that
)

// rejection returns the cause for which the checks turned the change down.
func (c *Change) rejection() Rejection {
	switch {
	case c == nil || c.Proof == nil || c.Proof.Passed:
		return ""
	case len(c.Proof.Conflicts) > 0:
		return ForConflict
	case c.Proof.LosesTests:
		return ForLostTests
	}
	return ""
}

// InsistedOn reports whether a person has had the task go on after its work was turned down for losing tests.
func (t *Task) InsistedOn() bool {
	personSteppedIn := t.Rounds == 0
	return t.SentBackFor == ForLostTests && personSteppedIn
}

// MayLoseTests reports whether tests that are lost for no plain reason go to a person, and not back to the worker.
// In a pull request they do once the worker has been told and has shipped again, or would have no round left.
func (t *Task) MayLoseTests() bool {
	workerHadItsChance := t.SentBackFor == ForLostTests || t.LastRound()
	return t.InsistedOn() || (t.Branch != "" && workerHadItsChance)
}

// Conflicts returns the files in which the task's work conflicted with the branch, if that is why it is back with its
// worker.
func (w *RepoWork) Conflicts() []string {
	if w.Rejected == nil || w.Rejected.Proof == nil {
		return nil
	}
	return w.Rejected.Proof.Conflicts
}

// LastRound reports whether the task's next ship is the last that may be turned down before a person is asked.
func (w *RepoWork) LastRound() bool { return w.Rounds == maxRounds-1 }

// Escalate has the task's worker run on another model than its usual one. With "" it runs on the usual one again.
func Escalate(model string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		was := t.Escalated
		t.Escalated = model
		return was != model
	})
}

// warn notes the strays that a worker is about to be told of. The newest stay, if there are too many.
func (t *Task) warn(strays []proof.Flag) {
	warned := slices.Clone(t.Warned)
	for _, stray := range strays {
		warned = slices.DeleteFunc(warned, func(path string) bool { return path == stray.Path })
		warned = append(warned, stray.Path)
	}
	t.Warned = lastFew(warned, proof.MaxListed)
}

// WarnedOf reports whether the work has been sent back for each of these strays, so that its worker must mean to keep
// them.
func (w *RepoWork) WarnedOf(strays []proof.Flag) bool {
	return !slices.ContainsFunc(strays, func(f proof.Flag) bool { return !slices.Contains(w.Warned, f.Path) })
}
