package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// moveCommand is `task VERB`, for one row of the table of commands.
type moveCommand struct {
	oneTask
	By      string `placeholder:"NAME" help:"Your name, for the history."`
	Project string `help:"Not needed. FleetMind's own CLI takes it."`
	// Plugins has the flags that the row calls for.
	kong.Plugins

	action                  task.Action
	worker, to, note, title *string
	budget                  budgetFlags
	edit                    editFlags
}

type editFlags struct {
	Description *string `placeholder:"TEXT" help:"The new description."`
	DOD         *string `name:"dod" aliases:"definition-of-done" placeholder:"TEXT" help:"The new definition of done."`
	// Each list takes the place of the old one.
	Paths []string `sep:"none" placeholder:"GLOB,..." help:"All the files that it may now change, or '' for any."`
	After []string `sep:"none" placeholder:"ID,..." help:"All the tasks that it now comes after, or '' for none."`
}

func (e editFlags) value() task.Edit {
	list := func(flags []string) *[]string {
		if flags == nil {
			return nil
		}
		return new(chat.Items(strings.Join(flags, ",")))
	}
	return task.Edit{Description: e.Description, DefinitionOfDone: e.DOD, Paths: list(e.Paths), After: list(e.After)}
}

type budgetFlags struct {
	MaxTokens int64   `placeholder:"N" help:"The budget in tokens."`
	MaxCost   float64 `placeholder:"DOLLARS" help:"The budget in money."`
}

func (b budgetFlags) value() budget.Budget {
	return budget.Budget{Tokens: b.MaxTokens, Cost: b.MaxCost}
}

func moveCommands() (grammar kong.Plugins) {
	for _, row := range task.Commands(task.AsOperator) {
		addCommand[moveCommand](&grammar, string(row.Action), row.Help).declareFlags(row)
	}
	return grammar
}

func (c *moveCommand) declareFlags(row task.Command) {
	*c = moveCommand{action: row.Action, worker: new(""), to: new(""), note: new(""), title: new("")}
	switch row.Worker {
	case task.OwnWorker:
		c.worker = addField[string](&c.Plugins, `name:"worker" required:"" help:"The task's worker."`)
	case task.MayBeOwn:
		c.worker = addField[string](&c.Plugins, `name:"worker" help:"Act as this worker, who must have the task."`)
	case task.NewWorker:
		c.to = addField[string](&c.Plugins, `name:"worker" required:"" help:"The new worker."`)
	case task.NoWorker:
	}
	if note := row.Note; note.Name != "" {
		note.Required = note.Required && !row.Budget // A new budget is an answer by itself.
		c.note = addNoteFlag(&c.Plugins, note)
	}
	if row.Title {
		c.title = addNoteFlag(&c.Plugins, task.Note{Name: "title", Help: task.ShipTitleHelp})
	}
	if row.Budget {
		c.Plugins = append(c.Plugins, &c.budget)
	}
	if row.Edit {
		c.Plugins = append(c.Plugins, &c.edit)
	}
}

func (c *moveCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	if err := readDash(console.In, c.note, c.title, c.edit.Description, c.edit.DOD); err != nil {
		return err
	}
	m := task.Move{
		Action: c.action,
		Worker: *c.worker,
		To:     *c.to,
		Note:   *c.note,
		Title:  *c.title,
		Budget: c.budget.value(),
		Edit:   c.edit.value(),
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		t, err := l.Do(ctx, user(cmp.Or(c.By, m.Worker)), c.TaskID, m)
		if err != nil {
			return err
		}
		if m.To != "" {
			warn(console, l.Team.WorkerDoubt(m.To))
		}
		t = readable(t)
		return c.print(console.Out, t.Report(l.Now()), t.Standing()+"\n")
	})
}
