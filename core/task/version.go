package task

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// WorkVersion stands for what the task asks for, who has it, what is shipped and how it has ended.
//
// It differs from Revision, which counts every write. That a worker accepts the task, takes a step, spends or renews
// its lease is no news to a person, and leaves the version as it is.
func (t *Task) WorkVersion() string {
	lastInstruction, _ := t.Latest(Update, Answer, Unblock, Allow, Rework, Reassign)
	var outcome Status
	if t.Status == SignedOff || !t.Open() {
		outcome = t.Status
	}
	return versionOf(
		t.ID,
		t.Title,
		t.Description,
		t.DefinitionOfDone,
		text.Join(t.Paths, "\n"),
		text.Join(t.After, "\n"),
		t.OwnBudget(),
		t.Worker,
		lastInstruction.Op,
		t.Unstarted(),
		t.ShipID(),
		outcome,
		t.UndoneBy,
		t.Revert,
	)
}

// DecisionVersion stands for all that a person's decision on the task rests on: its WorkVersion, and what it asks of
// a person. A front that shows the task sends it back with the decision, in Move.Version.
func (t *Task) DecisionVersion() string {
	var held HoldKind
	if t.State.Hold != nil {
		held = t.State.Hold.Kind
	}
	return versionOf(t.WorkVersion(), t.questionID(), held, text.Join(t.WhyPerson(), "\n"))
}

func versionOf(parts ...any) string { return fmt.Sprintf("%.8x", sha256.Sum256(text.JSON(parts, ""))) }

// CheckVersion refuses a decision that was taken on another DecisionVersion of the task. "" stands for any.
func (t *Task) CheckVersion(seen string) error {
	if seen == "" || seen == t.DecisionVersion() {
		return nil
	}
	const format = "task %s has changed since you saw it, so nothing was done; it %s"
	return refuse(WorkChanged, format, t.ID, t.Stage().Predicate())
}

// AtVersion returns an event that is refused unless the task has the DecisionVersion that was seen.
func (e Event) AtVersion(seen string) Event {
	check := event(func(t Task, _ string, _ time.Time) (Task, error) { return t, t.CheckVersion(seen) })
	return All(check, e)
}
