package plan

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// Command is something that a person does to a whole plan. The chat, the command line and the board are all made from these.
type Command struct {
	Action task.Action
	// Help describes it, and Label is its button.
	Help, Label string
	// OfProposal says that it decides on one proposal, so that a button must name which.
	OfProposal bool
	// Reason says that it takes one.
	Reason bool
}

// Commands returns them all.
func Commands() []Command {
	return []Command{
		{task.Start, "Start the tasks of a plan that wait for that.", "Start", true, false},
		{task.Drop, "Give up the tasks of a plan that wait to be started.", "Drop", true, true},
		{task.Abandon, "Give up each task of a plan that has not ended. This is final.", "Abandon", false, true},
		{task.Undo, "Revert what a plan has landed, through the checks.", "Undo", false, false},
	}
}

// CommandFor returns the command of an action, or nil.
func CommandFor(a task.Action) *Command {
	if i := slices.IndexFunc(Commands(), func(c Command) bool { return c.Action == a }); i >= 0 {
		return &Commands()[i]
	}
	return nil
}

// Move asks for one command on a plan.
type Move struct {
	Action task.Action
	// Seen, if set, refuses it unless that is the digest of the plan's proposal.
	Seen   string
	Reason string
}

// Moved is a plan after a move.
type Moved struct {
	View
	// Undoing is set after an undo.
	Undoing *Undoing
}

// Reply says what came of it.
func (m *Moved) Reply() string {
	if m.Undoing != nil {
		return m.Undoing.String()
	}
	return m.Standing()
}
