package task

import (
	"slices"
	"strings"
	"time"
)

// Action is something done to a task.
type Action string

// The actions that someone asks for.
const (
	Create   Action = "create"
	Ack      Action = "ack"
	Ship     Action = "ship"
	Block    Action = "block"
	Signoff  Action = "signoff"
	Merge    Action = "merge"
	Unblock  Action = "unblock"
	Rework   Action = "rework"
	Reassign Action = "reassign"
	Abandon  Action = "abandon"
	Answer   Action = "answer"
	Review   Action = "review"
	Update   Action = "update"
)

// The actions that only a person takes. Like Create, they are no move on one task, and have only a permission.
const (
	Pause   Action = "pause"   // stop or resume a gateway's runs
	Start   Action = "start"   // let a proposed plan begin
	Drop    Action = "drop"    // give up what a plan proposes
	Discuss Action = "discuss" // answer a proposal in words
	Undo    Action = "undo"    // take landed work off its branch
)

// What the service alone writes in a history.
const (
	Propose Action = "propose" // its plan is put to a person
	Release Action = "release" // the tasks that it waited for have finished
	Prove   Action = "prove"   // the checks, or another gate of ours, have passed
	Land    Action = "land"    // the work is on the branch
	News    Action = "note"    // something has happened to its plan's pull request or issue
	Stall   Action = "stall"   // something holds the task up
)

// Command is one move that can be asked for. The tools, the chat, the command line and the board are all made from these.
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
	// Edit says that it can change what the task asks for.
	Edit bool
	// OfShip says that it decides on one ship, so that a button or a form must name which.
	OfShip bool
	// Final says that it cannot be taken back.
	Final bool

	permission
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

// commands has one row for each. It is set in init only because some of them look others up.
var commands []Command

func init() {
	commands = []Command{
		ackCommand, shipCommand, blockCommand, signoffCommand, mergeCommand, unblockCommand,
		reworkCommand, answerCommand, updateCommand, reassignCommand, abandonCommand, reviewCommand,
	}
}

// Commands returns those that are open to any of some roles.
func Commands(roles ...Role) []Command {
	return slices.DeleteFunc(slices.Clone(commands), func(c Command) bool {
		return !slices.ContainsFunc(
			slices.Concat(c.anywhere, c.outsideRepo),
			func(r Role) bool { return slices.Contains(roles, r) },
		)
	})
}

// CommandFor returns the command of an action, or nil.
func CommandFor(a Action) *Command {
	if i := slices.IndexFunc(commands, func(c Command) bool { return c.Action == a }); i >= 0 {
		return &commands[i]
	}
	return nil
}

var (
	why      = Note{Name: "reason", Help: "Why."}
	byWorker = permission{anywhere: []Role{AsWorker, AsOperator, AsShell}}
	approves = permission{[]Role{AsApprover, AsOperator}, []Role{AsReviewer, AsShell}}
	steers   = permission{[]Role{AsPM, AsApprover, AsOperator}, []Role{AsShell}}

	ackCommand = Command{
		Action:     Ack,
		Help:       "Accept a delegated task, as its worker.",
		ToolHelp:   "Accept a task that is delegated to you, before you start on it.",
		Worker:     OwnWorker,
		permission: byWorker,
		do:         Task.ack,
	}
	shipCommand = Command{
		Action:   Ship,
		Help:     "Ship an accepted task, as its worker.",
		ToolHelp: "Report that your accepted task meets its definition of done. This ends your turn.",
		Note: Note{
			Name: "summary",
			Help: "What you did, and where to find it. Describe the whole change, also when you ship again: in a repository this becomes its commit message.",
		},
		Worker:     OwnWorker,
		permission: byWorker,
		do:         Task.move,
	}
	blockCommand = Command{
		Action:   Block,
		Help:     "Say that a task cannot go on, as its worker.",
		ToolHelp: "Report that you cannot go on with your task, or ask a question. This ends your turn.",
		Note: Note{
			Name: "reason",
			Help: "What stops you, and what would help.",
		},
		Worker:     OwnWorker,
		permission: byWorker,
		do:         Task.move,
	}
	signoffCommand = Command{
		Action:     Signoff,
		Help:       "Sign off a shipped task. In a repository, that lands it.",
		ToolHelp:   "Sign off a shipped task, on a person's authority. For reviewers.",
		Label:      "Sign off",
		Past:       "signed off",
		OfShip:     true,
		permission: approves,
		do:         Task.approve,
	}
	mergeCommand = Command{
		Action:     Merge,
		Help:       "Mark finished work as merged. This is final.",
		ToolHelp:   "Mark finished work as merged, which is final. For reviewers.",
		Label:      "Mark as merged",
		Past:       "merged",
		OfShip:     true,
		permission: approves,
		do:         Task.approve,
	}
	unblockCommand = Command{
		Action:     Unblock,
		Help:       "Give a blocked task back to its worker.",
		ToolHelp:   "Give a blocked task back to its worker, who is woken with the reason.",
		Past:       "unblocked",
		Note:       why,
		Worker:     MayBeOwn,
		Budget:     true,
		do:         Task.unblock,
		permission: permission{[]Role{AsPM, AsWorker, AsApprover, AsOperator}, []Role{AsShell}},
	}
	reworkCommand = Command{
		Action:     Rework,
		Help:       "Send shipped or signed-off work back to its worker.",
		ToolHelp:   "Send shipped or signed-off work back to its worker, who is woken with the reason.",
		Label:      "Send back",
		Past:       "sent back",
		Note:       Note{"reason", "What the worker must change.", true},
		OfShip:     true,
		do:         Task.move,
		permission: permission{[]Role{AsPM, AsReviewer, AsApprover, AsOperator}, []Role{AsShell}},
	}
	reassignCommand = Command{
		Action: Reassign, Help: "Delegate an open task afresh.", ToolHelp: "Delegate an open task to another worker.",
		Label: "Reassign", Past: "reassigned", Note: why, Worker: NewWorker, permission: steers, do: Task.reassign,
	}
	abandonCommand = Command{
		Action:     Abandon,
		Help:       "Give up an open task. This is final.",
		ToolHelp:   "Give up an open task, which is final.",
		Label:      "Abandon",
		Past:       "abandoned",
		Final:      true,
		Note:       why,
		permission: steers,
		do:         Task.move,
	}
)
