package task

import (
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

var reviewCommand = Command{
	Action:     Review,
	ToolHelp:   "Give your verdict on work that you were asked to review. This ends your turn.",
	Note:       Note{Name: "notes", Help: "What you found. With changes, what the worker must do."},
	Verdict:    true,
	permission: permission{anywhere: []Role{AsProjectReviewer}},
	do:         Task.review,
}

func (t Task) review(m *Move, op string, now time.Time) (Task, error) {
	if t.step() != StepReview {
		return Task{}, refuse(WrongStatus, "task %s %s, and is not in review", t.ID, t.Stage().Predicate())
	}
	if m.Verdict != Approve && m.Verdict != Changes {
		return Task{}, refuse(BadInput, "a verdict is %s or %s", Approve, Changes)
	}
	if m.Verdict == Changes && text.Blank(m.Note) {
		return Task{}, checkGiven("note on what to change", m.Note)
	}
	return t.recordResult(Result{By: m.by, Verdict: m.Verdict, Notes: m.Note}, Review, op, now)
}

// reviewedBy reports whether the rules of the task's change name an agent as its reviewer.
func (t *Task) reviewedBy(agent string) bool {
	if t.Change == nil || t.Change.Rules == nil {
		return false
	}
	return agent != "" && t.Change.Rules.Reviewer == agent
}
