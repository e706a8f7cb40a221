package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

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
		t, created, err := l.Delegate(ctx, user(""), task.Draft{
			After:            c.After,
			Paths:            chat.Items(strings.Join(c.Paths, ",")),
			MaxTokens:        c.MaxTokens,
			MaxCost:          c.MaxCost,
			Model:            c.Model,
			NeedsTest:        c.NeedsTest,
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
		})
		if err != nil {
			return err
		}
		warn(console, l.Team.Doubts(&t))
		if _, routed := t.Route(); c.Thread != "" && !routed {
			warn(console, badThread)
		}
		return c.print(console.Out, t.Report(l.Now()), t.Made(created)+"\n")
	})
}

const badThread = "Warning: --thread is not a Slack message's permalink. It is kept, but no receipt can be posted there."

func warn(console *bridge.Console, warning string) {
	if warning != "" {
		fmt.Fprintln(console.Err, warning)
	}
}

// readDash puts standard input in place of the one text that is given as "-".
func readDash(in io.Reader, texts ...*string) error {
	texts = slices.DeleteFunc(texts, func(text *string) bool { return text == nil || *text != "-" })
	if len(texts) == 0 {
		return nil
	} else if len(texts) > 1 {
		return errors.New("only one text can be read from standard input")
	}
	const limit = 64 << 10
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 2*limit+1))
	if len(text) > 2*limit {
		return errors.New(
			"too large: standard input is over the limit of 64 KiB for a text; shorten it, or link to the rest",
		)
	}
	*texts[0] = strings.TrimRight(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	return err
}

type oneTask struct {
	TaskID string `name:"task-id" required:"" placeholder:"ID" help:"The task."`
	output
}
