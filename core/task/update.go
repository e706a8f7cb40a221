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
	Action:     Update,
	Help:       "Change what an open task asks for, or write to its worker.",
	Label:      "Edit",
	Past:       "changed",
	Edit:       true,
	ToolHelp:   "Change an open task, or pass a message to its worker, running or not. Use it for a change of mind, in place of a new task. Shipped work goes back to its worker.",
	Note:       Note{Name: "message", Help: "Words for the worker."},
	permission: steers,
	do:         Task.update,
}

// update changes a task, and sees that its worker hears of that. It lifts no budget, and only a person's lifts used-up rounds.
func (t Task) update(m *Move, op string, now time.Time) (Task, error) {
	if t.Ended() {
		return Task{}, refuse(
			WrongStatus,
			"task %s %s; create a new task for further work",
			t.ID,
			t.Stage().Predicate(),
		)
	} else if m.Edit == (Edit{}) && text.Blank(m.Note) {
		return Task{}, refuse(
			BadInput,
			"nothing is given to change; give a description, definitionOfDone, paths, after or message",
		)
	}
	waitsAnew := m.Edit.Waits && !slices.Equal(*m.Edit.After, t.After) && !t.Waiting()
	changes, err := t.apply(m.Edit)
	if err != nil || changes == nil && text.Blank(m.Note) {
		return t, err
	}
	message, cause := m.Note, t.BlockCause()
	m.Note = strings.TrimSpace(strings.Join(append(changes, message), "\n"))
	stays := cause == ByBudget || cause == ByRounds && !m.byPerson
	switch {
	case waitsAnew && stays:
		return Task{}, refuse(
			WrongStatus,
			"task %s is held by its %s, which a wait would lift; a person must answer it first",
			t.ID,
			cause,
		)
	case waitsAnew:
		t.tellWorker(m.Note)
		t.stopRun()
		t.unship()
		t.wait(now)
	case t.ShipID() != "":
		m.Action = Rework
		return t.move(m, op, now)
	case t.Status == Blocked && !t.Waiting() && !stays:
		m.Action = Unblock
		return t.move(m, op, now)
	case t.AcceptedAt == "": // Its first prompt will have the task as it is now.
		t.tellWorker(message)
	default:
		t.tellWorker(m.Note)
		t.wakeToRead(op, now)
	}
	if cause == ByWait && m.Edit.After != nil {
		t.wait(now)
	} else if stays && t.State.Paused.Resume != "" { // What is in the gates was made for the task as it was.
		t.unship()
		t.State.Paused = &Paused{Cause: cause, Over: t.State.Paused.Over}
	}
	return t.log(Entry{Op: op, Action: Update, By: m.by, Note: m.Note, Told: m.told && cause != ByStart}, now)
}

// apply makes an edit, and says in a line for each part what has changed.
func (t *Task) apply(e Edit) (changes []string, err error) {
	text := func(field *string, now *string, name string) {
		if now != nil && *now != *field {
			*field, changes = *now, append(changes, "The "+name+" is now: "+cmp.Or(*now, "nothing"))
			err = cmp.Or(err, checkText(name, *now))
		}
	}
	list := func(field *[]string, now *[]string, sentence, empty string) {
		if now != nil && !slices.Equal(*now, *field) {
			*field, changes = append(
				[]string(nil),
				*now...), append(
				changes,
				sentence+cmp.Or(strings.Join(*now, ", "), empty),
			)
		}
	}
	text(&t.Description, e.Description, "description")
	text(&t.DefinitionOfDone, e.DefinitionOfDone, "definition of done")
	list(&t.Paths, e.Paths, "The task may now change: ", "any file")
	list(&t.After, e.After, "The task now comes after: ", "no other")
	if changes == nil {
		return nil, nil
	} else if t.contentSize() > maxContent {
		err = cmp.Or(err, t.tooLarge())
	}
	return changes, cmp.Or(
		err,
		checkGiven("definition of done", t.DefinitionOfDone),
		(&Draft{ID: t.ID, After: t.After, Paths: t.Paths}).checkPlan(),
	)
}
