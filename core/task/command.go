package task

import (
	"slices"
	"strings"
	"time"
)

// Command is one move that can be asked for. The tools, the chat, the command line and the board are all made from
// these.
type Command struct {
	Action Action
	// Help describes it to a person, and ToolHelp to a model. Without ToolHelp it has no tool.
	Help, ToolHelp string
	// Label is its button on the board, which offers only those that have one. Past is how a notice words it.
	Label, Past string

	Note   Note
	Worker WorkerArgument
	// Budget says that it can give the task a new one, and Verdict that it takes a reviewer's.
	Budget, Verdict bool
	// Title says that it takes a subject for the task's commit.
	Title bool
	// Edit says that it can change what the task asks for.
	Edit bool
	// Final says that it cannot be taken back.
	Final bool

	permission
	// offered, if set, says whether the command is worth offering on a task. It can be asked for all the same.
	offered func(t *Task) bool
	// do makes the move, once the mover's role and the arguments have been found in order.
	do func(t Task, m *Move, op string, now time.Time) (Task, error)
}

// Note is the text that a command takes, if it has a Name.
type Note struct {
	Name, Help string
	Required   bool
}

// Prompt is what an empty field for the note shows.
func (n Note) Prompt() string {
	if n.Required {
		return strings.TrimSuffix(n.Help, ".")
	}
	return strings.TrimSuffix(n.Help, ".") + " (optional)"
}

// TakesNewWorker reports whether the command hands the task to a worker that it names.
func (c Command) TakesNewWorker() bool { return c.Worker == NewWorker }

// WorkerArgument says what a command's worker is.
type WorkerArgument int

// What a command's worker can be.
const (
	NoWorker  WorkerArgument = iota
	OwnWorker                // the caller, who must have the task
	MayBeOwn                 // the same, for a caller that is a worker
	NewWorker                // who is to have the task
)

// commands lists every command, in the order in which they are offered. It is set in init, since a command may look
// up another, and the compiler would take that for a cycle.
var commands []Command

func init() {
	commands = []Command{
		ackCommand, shipCommand, blockCommand, signoffCommand, mergeCommand, unblockCommand,
		reworkCommand, answerCommand, allowCommand, updateCommand, reassignCommand, abandonCommand, reviewCommand,
	}
}

// Commands returns the commands that are open to any of some roles.
func Commands(roles ...Role) []Command {
	var open []Command
	for _, c := range commands {
		if slices.ContainsFunc(c.roles(), Actor{Roles: roles}.holds) {
			open = append(open, c)
		}
	}
	return open
}

// CommandFor returns the command of an action, or nil.
func CommandFor(a Action) *Command {
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Action == a }); i >= 0 {
		return &commands[i]
	}
	return nil
}

// optionalReason is the note of a command that needs none.
var optionalReason = Note{Name: "reason", Help: "Why."}

// steers is the permission of the commands that direct a task's work.
var steers = permission{anywhere: []Role{AsPM, AsApprover, AsOperator}, outsideRepo: []Role{AsShell}}
