package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/diffs"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// sharedCommand is one of the commands that the chat and the board may have too.
type sharedCommand struct {
	// Plugins has the flags that the command calls for.
	kong.Plugins

	command      *command.Command
	id, by, note *string
	output       output
	budget       budgetFlags
}

// subjectFlags has the tag of the flag that names each kind of subject.
var subjectFlags = map[command.Subject]string{
	command.Project: `name:"project" required:"" help:"The project."`,
	command.Task:    `name:"task-id" required:"" placeholder:"ID" help:"The task."`,
	command.Plan:    `name:"plan-id" required:"" placeholder:"ID" help:"The plan."`,
}

// sharedCommands returns the grammar of the commands that are about some subjects.
func sharedCommands(subjects ...command.Subject) (grammar kong.Plugins) {
	for _, row := range command.All() {
		if row.CLI != nil && slices.Contains(subjects, row.Subject) {
			addCommand[sharedCommand](&grammar, row.CLI.Name, row.Help).declareFlags(row)
		}
	}
	return grammar
}

func (c *sharedCommand) declareFlags(row *command.Command) {
	*c = sharedCommand{command: row, id: new(""), by: new(""), note: new("")}
	if tag, named := subjectFlags[row.Subject]; named {
		c.id = addField[string](&c.Plugins, tag)
	}
	if row.CLI.JSON {
		c.Plugins = append(c.Plugins, &c.output)
	}
	if row.CLI.By {
		c.by = addField[string](&c.Plugins, `name:"by" placeholder:"NAME" help:"Your name, for the history."`)
	}
	if row.Note.Name != "" {
		c.note = addNoteFlag(&c.Plugins, row.Note)
	}
	if row.TakesBudget {
		c.Plugins = append(c.Plugins, &c.budget)
	}
}

func (c *sharedCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	if err := readDash(console.In, c.note); err != nil {
		return err
	}
	env := &command.Env{Dir: local.In(setup.StateDir)}
	if c.command.CLI.NoLedger {
		return c.runIn(ctx, env, console.Out)
	}
	cfg, err := cli.config(setup)
	if err != nil {
		return err
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		env.Ledger = l
		env.PerDay = cfg.PerDay()
		env.Projects = cfg.Repositories(env.Dir)
		env.Diffs = diffs.Reader{Ledger: l}
		return c.runIn(ctx, env, console.Out)
	})
}

func (c *sharedCommand) runIn(ctx context.Context, env *command.Env, out io.Writer) error {
	request := command.Request{By: user(*c.by), Via: command.CLI, ID: *c.id, Note: *c.note, Budget: c.budget.value()}
	result, err := c.command.Run(ctx, env, request)
	if err != nil {
		fmt.Fprint(out, result.Text) // A diff may have been cut short.
		return err
	}
	if result.Text != "" && !strings.HasSuffix(result.Text, "\n") {
		result.Text += "\n"
	}
	return c.output.print(out, result.JSON, result.Text)
}
