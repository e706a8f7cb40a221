// Package command has what a person can ask of a gateway, a project or a plan, and what
// they can ask about a task. Each command is one file, and the chat, the command line
// and the board are all made from the list below. The moves on a task are in core/task.
package command

import (
	"context"
	"math"
	"slices"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// The commands, in the order in which help texts and pages show them.
var (
	// views only read.
	views = []*Command{&status, &list, &showTask, &showPlan, &diff, &cost}
	// actions change something.
	actions = []*Command{
		&answerPlan, &raisePlan, &startPlan, &dropPlan, &abandonPlan, &undoTask, &undoPlan, &remember, &pause, &resume,
	}
)

// All returns every command.
func All() []*Command { return slices.Concat(views, actions) }

// Subject is the kind of thing that a command is about.
type Subject int

// The subjects. A request names its project, task or plan in Request.ID.
const (
	Gateway Subject = iota
	Project
	Task
	Plan
)

// Command describes one command to every front.
type Command struct {
	Subject Subject
	Help    string
	// Note is the text that the command takes, if it has a Name.
	Note task.Note
	// TakesBudget gives it a budget's flags on the command line, and reads a budget's fields on the board.
	TakesBudget bool
	// OfProposal marks a decision on one proposal of a plan, so that a button must name which.
	OfProposal bool

	// A front whose part is nil does not offer the command.
	Chat  *InChat
	CLI   *InCLI
	Board *OnBoard

	// Run carries the command out. It must refuse an actor who may not give it.
	Run func(ctx context.Context, env *Env, r Request) (Result, error)
}

// InChat says how a command is typed after /fleetmind.
type InChat struct {
	Verb string
	// Usage is its line in the help. A plan's command that shares its verb with a task's has none.
	Usage string
}

// InCLI says how a command is typed in a terminal. That of a task or a plan goes under `task` or `plan`.
type InCLI struct {
	Name string
	// JSON and By add the flags --json and --by.
	JSON, By bool
	// NoLedger lets the command work while the config or the ledger is broken. Its Env has only Dir.
	NoLedger bool
}

// OnBoard says how the board offers a command.
type OnBoard struct {
	// Action is the value that its button sends.
	Action string
	// Offer returns the command's form for a page, or nil if the command is of no use there now.
	// It is nil for a command whose form is part of another.
	Offer func(Page) *Form
}

// Page is what the board is about to show.
type Page struct {
	Env *Env
	By  task.Actor
	// Records reads the ledger through the board's cache. It is set with Task or Plan.
	Records plan.Records
	// Task is set on a task's page, and Plan on a plan's.
	Task *task.Task
	Plan *plan.View
}

// Form has the words of a command on the board. A gateway's command is a plain button, with Text as its tooltip.
type Form struct {
	// Label is on the button that opens the form.
	Label string
	// Text says what will happen. A part between backticks is shown as code.
	Text string
	// Confirm is on the button that sends the form. If it is empty, the first button sends it at once.
	Confirm string
}

// Front is where a request comes from.
type Front int

// The fronts.
const (
	Chat Front = iota
	CLI
	Board
)

// Request is one use of a command.
type Request struct {
	By  task.Actor
	Via Front
	// ID names the project, the task or the plan.
	ID string
	// Seen is the digest of the proposal that a button was shown for, if any.
	Seen string
	// Version is the DecisionVersion of the task or the plan as it was shown. The board always gives one.
	Version string
	Note    string
	Budget  budget.Budget
}

// Result is what came of a command.
type Result struct {
	Text string
	// JSON is what --json prints.
	JSON any
	// Warning marks an outcome that the person should look into.
	Warning bool
	// Changed has the tasks that the board's cache must not show as they were before.
	Changed []task.Task
	// GoingOn has the tasks that should move next. The board says so if something holds one up.
	GoingOn []task.Task
	// Reverts has the tasks that an undo has made. The board follows them until they land.
	Reverts []task.Task
}

// Env is what the commands work on.
type Env struct {
	Ledger *ledger.Ledger
	Dir    local.Dir
	PerDay budget.Budget
	// Projects are those that have a repository. The board has none.
	Projects map[string]*project.Project
	// Diffs is nil on the board, which shows changes in its own way.
	Diffs Diffs
	// PauseChanged, if set, is called after a pause or a resume, so that the engine need not wait to notice it.
	PauseChanged func()
}

// textLimit returns how many bytes of any one stored text an answer may quote.
func (r Request) textLimit() int {
	if r.Via == Chat {
		return 4000
	}
	return math.MaxInt
}

func (r Request) fromAgentShell() bool { return r.Via == CLI && !r.By.Person() }

// readable keeps the words of a forge from an agent's shell.
func readable[T interface{ Screened() T }](r Request, record T) T {
	if r.fromAgentShell() {
		return record.Screened()
	}
	return record
}
