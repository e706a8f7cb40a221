package task

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// Standing says in a sentence how the task stands.
func (r *Record) Standing() string {
	if r.Status == Delegated {
		return fmt.Sprintf("Task %s is delegated to %s.", r.ID, r.Worker)
	}
	return fmt.Sprintf("Task %s is %s.", r.ID, strings.ReplaceAll(string(r.Status), "_", " "))
}

// Standing says how the task stands, and what happens to it next without being asked for.
// Outside a repository it keeps to FleetMind's words, which programs read.
func (t *Task) Standing() string {
	switch stage := t.Stage(); {
	case t.Unstarted():
		return fmt.Sprintf("Task %s is waiting for a person to start its plan.", t.ID)
	case t.Waiting():
		awaited := cmp.Or(strings.Join(t.After, ", "), "its turn")
		return fmt.Sprintf("Task %s is waiting for %s, and then goes to %s.", t.ID, awaited, t.Worker)
	case !t.InRepo:
		return t.Record.Standing()
	case stage == StageQueued:
		return fmt.Sprintf("Task %s is queued for %s.", t.ID, t.Worker)
	case stage == StageWorking && t.State.Claim != nil && t.State.Claim.Cause == Rework:
		return fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker)
	case stage == StageWorking:
		return fmt.Sprintf("Task %s is with %s.", t.ID, t.Worker)
	case stage == StageChecking:
		return fmt.Sprintf("Task %s is shipped. The checks run next.", t.ID)
	case stage == StageUndone:
		return fmt.Sprintf("Task %s is undone: %s.", t.ID, t.Revert)
	case stage == StageNotLanded:
		return fmt.Sprintf("Task %s is marked merged. Its work did not land.", t.ID)
	}
	return fmt.Sprintf("Task %s %s.", t.ID, t.Stage().Predicate())
}

// Reply says what came of a person's move.
func (t *Task) Reply(m Move) string {
	reply := t.Standing()
	switch {
	case m.Action == Answer && t.ShipID() == "":
		reply += " Its worker gets your answer."
	case m.Action == Allow && len(t.Lent) > 0:
		reply += fmt.Sprintf(" It and its checks may now reach %s.", text.Code(t.Lent[len(t.Lent)-1]))
	case m.Action == Update && t.BlockCause().needsPerson():
		reply += " Its worker gets the change when the task goes on."
	case m.Action == Update:
		reply += " Its worker gets the change."
	}
	if m.Budget.IsSet() {
		reply += fmt.Sprintf(" Its budget is now %s.", m.Budget)
	}
	return reply
}

// Made says in a sentence what came of creating the task.
func (r *Record) Made(created bool) string {
	if created {
		return r.Standing()
	}
	return fmt.Sprintf("Task %s already exists with this content, and is %s.", r.ID, r.Status)
}

// Made is Record.Made for a task that may be waiting.
func (t *Task) Made(created bool) string {
	switch {
	case created:
		return t.Standing()
	case t.Waiting() || t.InRepo:
		return fmt.Sprintf("Task %s already exists with this content, and %s.", t.ID, t.Stage().Predicate())
	}
	return t.Record.Made(false)
}

// Headline returns the task's title on one line, or failing that its definition of done.
func (r *Record) Headline(n int) string { return text.Line(cmp.Or(r.Title, r.DefinitionOfDone), n) }

// Titled names a task in a line of ours.
func (r *Record) Titled() string {
	if r.Title == "" {
		return r.ID
	}
	return fmt.Sprintf("%s (%s)", r.ID, text.Name(r.Title))
}
