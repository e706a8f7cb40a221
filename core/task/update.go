package task

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// Edit changes what a task asks for. A part that is nil stays as it is, and an empty one is cleared.
type Edit struct {
	Description      *string   `json:"description,omitempty" jsonschema:"The new description, whole."`
	DefinitionOfDone *string   `json:"definitionOfDone,omitempty" jsonschema:"The new definition of done, whole."`
	Paths            *[]string `json:"paths,omitempty" jsonschema:"All the globs that it may now change. An empty list lets it change anything."`
	After            *[]string `json:"after,omitempty" jsonschema:"The ids or keys of all the tasks that it now comes after."`
	// Waits says that some of After, which are ids by then, have yet to finish.
	Waits bool `json:"-"`
}

var updateCommand = Command{
	Action: Update,
	Help:   "Change what an open task asks for, or write to its worker.",
	Label:  "Edit",
	Past:   "changed",
	Edit:   true,
	ToolHelp: "Change an open task, or pass a message to its worker, running or not. " +
		"Use it for a change of mind, in place of a new task. Shipped work goes back to its worker.",
	Note:       Note{Name: "message", Help: "Words for the worker."},
	permission: steers,
	do:         Task.update,
}

// update changes a task, and sees that its worker hears of that.
func (t Task) update(m *Move, op string, now time.Time) (Task, error) {
	if t.Ended() {
		const format = "task %s %s; create a new task for further work"
		return Task{}, refuse(WrongStatus, format, t.ID, t.Stage().Predicate())
	}
	if t.HouseRule() != nil {
		const format = "task %s adds a house rule, whose words are fixed; abandon it, and give the rule again"
		return Task{}, refuse(WrongStatus, format, t.ID)
	}
	if m.Edit == (Edit{}) && text.Blank(m.Note) {
		const advice = "give a description, definitionOfDone, paths, after or message"
		return Task{}, refuse(BadInput, "nothing is given to change; %s", advice)
	}
	startsWaiting := m.Edit.Waits && !slices.Equal(*m.Edit.After, t.After) && !t.Waiting()
	changes, err := t.applyEdit(m.Edit)
	if err != nil {
		return Task{}, err
	}
	if len(changes) == 0 && text.Blank(m.Note) {
		return t, nil
	}
	message := m.Note
	m.Note = strings.TrimSpace(strings.Join(append(changes, message), "\n"))

	// An update lifts no spent budget, and only a person's lifts used-up rounds.
	cause := t.BlockCause()
	staysBlocked := cause == ByBudget || (cause == ByRounds && !m.byPerson)
	switch {
	case startsWaiting && staysBlocked:
		const format = "task %s is held by its %s, which a wait would lift; a person must answer it first"
		return Task{}, refuse(WrongStatus, format, t.ID, cause)
	case startsWaiting:
		t.tellWorker(m.Note)
		t.stopRun()
		t.unship()
		t.wait(now)
	case t.ShipID() != "":
		m.Action = Rework
		return t.move(m, op, now)
	case t.Stage() == StageBlocked && !staysBlocked:
		m.Action = Unblock
		return t.move(m, op, now)
	case t.AcceptedAt == "": // Its first prompt will have the task as it is now.
		t.tellWorker(message)
	default:
		t.tellWorker(m.Note)
		t.wakeToRead(op, now)
	}

	if cause == ByWait && m.Edit.After != nil {
		t.wait(now) // Its reason names the tasks that it waits for.
	}
	if staysBlocked && t.pausedInGate() { // What is in the gates was made for the task as it was.
		t.unship()
		t.State.Paused = &Paused{Cause: cause, Over: t.State.Paused.Over}
	}
	told := m.told && cause != ByStart // A plan that waits for Start is proposed again as a whole.
	return t.log(Entry{Op: op, Action: Update, By: m.by, Note: m.Note, Told: told}, now)
}

// applyEdit makes an edit, and returns a line for each part that has changed.
func (t *Task) applyEdit(e Edit) ([]string, error) {
	var changes []string
	for _, part := range []struct {
		name        string
		field, next *string
	}{
		{name: "description", field: &t.Description, next: e.Description},
		{name: "definition of done", field: &t.DefinitionOfDone, next: e.DefinitionOfDone},
	} {
		if part.next == nil || *part.next == *part.field {
			continue
		}
		if err := checkText(part.name, *part.next); err != nil {
			return nil, err
		}
		*part.field = *part.next
		changes = append(changes, "The "+part.name+" is now: "+cmp.Or(*part.next, "nothing"))
	}
	if e.Paths != nil && !slices.Equal(*e.Paths, t.Paths) {
		t.Paths = append([]string(nil), *e.Paths...)
		changes = append(changes, "The task may now change: "+cmp.Or(strings.Join(t.Paths, ", "), "any file"))
	}
	if e.After != nil && !slices.Equal(*e.After, t.After) {
		t.After = append([]string(nil), *e.After...)
		changes = append(changes, "The task now comes after: "+cmp.Or(strings.Join(t.After, ", "), "no other"))
	}
	if len(changes) == 0 {
		return nil, nil
	}
	return changes, t.checkEdited()
}

// checkEdited holds an edited task to the limits of a new one.
func (t *Task) checkEdited() error {
	if t.contentSize() > maxContent {
		return t.tooLarge()
	}
	if err := checkGiven("definition of done", t.DefinitionOfDone); err != nil {
		return err
	}
	terms := Draft{ID: t.ID, After: t.After, Paths: t.Paths}
	return terms.checkTerms()
}
