package cli

import (
	"context"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type taskCommands struct {
	Create createCommand `cmd:"" help:"Delegate a new task."`
	// Plugins has the commands about one task, such as get, diff and undo.
	kong.Plugins
	List listCommand `cmd:"" help:"List open tasks, newest first."`
	// Moves has ship, signoff and the rest.
	Moves  kong.Plugins  `embed:""`
	Export exportCommand `cmd:"" help:"Write every task, plan and receipt as JSON lines."`
	Import importCommand `cmd:"" help:"Add the records of an export."`
}

type createCommand struct {
	TaskID      string   `name:"task-id" placeholder:"ID" help:"8 lowercase hex digits. Made up if not given."`
	Project     string   `required:"" help:"The project."`
	Worker      string   `help:"The worker to delegate to. The least busy one if not given."`
	DelegatedBy string   `required:"" placeholder:"NAME" help:"Who is delegating."`
	DOD         string   `name:"dod" required:"" placeholder:"TEXT" help:"The definition of done."`
	Title       string   `placeholder:"TEXT" help:"A short title."`
	Description string   `placeholder:"TEXT" help:"What to do. For this or any other TEXT, - reads standard input."`
	Lifecycle   string   `placeholder:"NAME" help:"requires-human-signoff, which is the default, or shipped-is-done."`
	Tracker     string   `placeholder:"URL" help:"A link to the issue tracker."`
	Thread      string   `placeholder:"PERMALINK" help:"The Slack thread that receipts go to."`
	EnvelopeTS  string   `name:"envelope-ts" placeholder:"TS" help:"The time of the Slack message that delegated it."`
	Requestor   string   `placeholder:"NAME" help:"The person who asked for the work."`
	After       []string `placeholder:"ID" help:"The ids or keys of tasks that must finish first."`
	Paths       []string `sep:"none" placeholder:"GLOB,..." help:"The only files that the task may change."`
	Model       string   `placeholder:"PROVIDER/MODEL" help:"The model for its worker, from those that the config allows."`
	NeedsTest   bool     `help:"Send the work back until a test fails without it."`
	budgetFlags
	output
}

func (c *createCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	if err := readDash(console.In, &c.DOD, &c.Title, &c.Description); err != nil {
		return err
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, created, err := l.Delegate(ctx, user(""), c.draft())
		if err != nil {
			return err
		}
		warn(console, l.Team.Doubts(&t))
		if _, routed := t.Route(); c.Thread != "" && !routed {
			warn(console, badThread)
		}
		t = readable(t)
		return c.print(console.Out, t.Report(l.Now()), t.Made(created)+"\n")
	})
}

func (c *createCommand) draft() task.Draft {
	return task.Draft{
		ID:               c.TaskID,
		Project:          c.Project,
		Worker:           c.Worker,
		DelegatedBy:      c.DelegatedBy,
		DefinitionOfDone: c.DOD,
		Title:            c.Title,
		Description:      c.Description,
		Lifecycle:        task.Lifecycle(c.Lifecycle),
		Tracker:          c.Tracker,
		Permalink:        c.Thread,
		EnvelopeTS:       c.EnvelopeTS,
		Requestor:        c.Requestor,
		After:            c.After,
		Paths:            chat.Items(strings.Join(c.Paths, ",")),
		MaxTokens:        c.MaxTokens,
		MaxCost:          c.MaxCost,
		Model:            c.Model,
		NeedsTest:        c.NeedsTest,
	}
}

const badThread = "Warning: --thread is not a Slack message's permalink. It is kept, but no receipt can be posted there."

type oneTask struct {
	TaskID string `name:"task-id" required:"" placeholder:"ID" help:"The task."`
	output
}
