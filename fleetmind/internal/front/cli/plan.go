package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type planCommands struct {
	Create planCreate `cmd:"" help:"Create all the tasks of a plan, or none."`
	List   planList   `cmd:"" help:"List plans, newest first."`
	Get    planGet    `cmd:"" help:"Show a plan, its tasks and its cost."`
	Budget planBudget `cmd:"" help:"Give a plan a new budget. The tasks that the old one stopped go on."`
	// Plugins has the moves, such as start and undo.
	kong.Plugins
}

type planCreate struct {
	File        string `required:"" placeholder:"FILE" help:"The plan as JSON, with the parameters of fleetmind_plan_create. - reads standard input."`
	PlanID      string `name:"plan-id" placeholder:"ID" help:"Add the tasks to this plan."`
	DelegatedBy string `placeholder:"NAME" help:"Who is delegating. You, if not given."`
	Thread      string `placeholder:"PERMALINK" help:"The Slack thread that receipts go to."`
	output
}

func (c *planCreate) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	in := console.In
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	spec, err := plan.ReadSpec(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return fmt.Errorf("cannot read the plan: %w", err)
	}
	spec.PlanID = cmp.Or(c.PlanID, spec.PlanID)
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		made, created, err := l.Submit(
			ctx,
			plan.Whole(user(""), spec, task.Draft{DelegatedBy: user(c.DelegatedBy).Name, Permalink: c.Thread}),
		)
		if err != nil {
			return err
		}
		warn(console, made.Doubts(l.Team))
		if _, routed := made.Tasks[0].Route(); c.Thread != "" && !routed {
			warn(console, badThread)
		}
		v, err := l.Plan(ctx, made.Plan.ID)
		if err != nil {
			return fmt.Errorf("%s is stored, and could not be read back: %w", made.Plan.ID, err)
		}
		return c.print(console.Out, v.Report(l.Now()), made.Describe(created)+"\n")
	})
}

type planList struct {
	Project string `help:"Only this project's plans."`
	Limit   uint16 `default:"20" placeholder:"N" help:"At most this many; 0 is all."`
	output
}

func (c *planList) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		plans, err := l.Plans(ctx, c.Project, int(c.Limit))
		if err != nil {
			return err
		}
		reports, rows := []plan.Report{}, [][]string{}
		for _, v := range plans {
			v = shown(v)
			reports, rows = append(reports, v.Report(l.Now())), append(rows, v.Row(l.Now()))
		}
		if c.JSON {
			return c.print(console.Out, reports, "")
		}
		return table(console.Out, "No plans.", plan.Columns(), rows)
	})
}

type onePlan struct {
	PlanID string `name:"plan-id" required:"" placeholder:"ID" help:"The plan."`
	output
}

type planGet struct{ onePlan }

func (c *planGet) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		v, err := l.Plan(ctx, c.PlanID)
		if err != nil {
			return err
		}
		v = shown(v)
		return c.print(console.Out, v.Report(l.Now()), v.Describe(math.MaxInt, l.Now()))
	})
}

type planBudget struct {
	onePlan
	budgetFlags
}

func (c *planBudget) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		v, err := l.RaisePlan(ctx, user(""), c.PlanID, c.value())
		if err != nil {
			return err
		}
		return c.print(console.Out, v.Report(l.Now()), v.Standing()+"\n")
	})
}

// planMove is `plan VERB`, for one row of the table of commands.
type planMove struct {
	onePlan
	By string `placeholder:"NAME" help:"Your name, for the history."`
	kong.Plugins

	action task.Action
	reason *string
}

func planMoves() (commands kong.Plugins) {
	for _, row := range plan.Commands() {
		c := addField[planMove](&commands, `cmd:"" name:%q help:%q`, row.Action, row.Help)
		if c.action, c.reason = row.Action, new(""); row.Reason {
			c.reason = addField[string](&c.Plugins, `name:"reason" placeholder:"TEXT" help:"Why."`)
		}
	}
	return commands
}

func (c *planMove) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	if err := readDash(console.In, c.reason); err != nil {
		return err
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		moved, err := l.Steer(ctx, user(c.By), c.PlanID, plan.Move{Action: c.action, Reason: *c.reason})
		if err != nil {
			return err
		}
		return c.print(console.Out, struct {
			plan.Report
			*plan.Undoing
		}{moved.Report(l.Now()), moved.Undoing}, moved.Reply()+"\n")
	})
}
