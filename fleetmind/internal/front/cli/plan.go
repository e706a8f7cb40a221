package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/alecthomas/kong"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type planCommands struct {
	Create planCreate `cmd:"" help:"Create all the tasks of a plan, or none."`
	List   planList   `cmd:"" help:"List plans, newest first."`
	// Plugins has the commands about one plan, such as get, start and undo.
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
	spec, err := c.readSpec(console.In)
	if err != nil {
		return err
	}
	spec.PlanID = cmp.Or(c.PlanID, spec.PlanID)
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		from := task.Draft{DelegatedBy: user(c.DelegatedBy).Name, Permalink: c.Thread}
		made, created, err := l.Submit(ctx, plan.Whole(user(""), spec, from))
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
		v = readable(v)
		return c.print(console.Out, v.Report(l.Now()), made.Describe(created)+"\n")
	})
}

func (c *planCreate) readSpec(stdin io.Reader) (plan.Spec, error) {
	in := stdin
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return plan.Spec{}, err
		}
		defer file.Close()
		in = file
	}
	spec, err := plan.ReadSpec(asUTF8(in))
	if err != nil {
		return plan.Spec{}, fmt.Errorf("cannot read the plan: %w", err)
	}
	return spec, nil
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
		reports := []plan.Report{} // With no plans, the JSON is [] and not null.
		var rows [][]string
		for _, v := range plans {
			v = readable(v)
			reports = append(reports, v.Report(l.Now()))
			rows = append(rows, v.Row(l.Now()))
		}
		if c.JSON {
			return c.print(console.Out, reports, "")
		}
		return table(console.Out, "No plans.", plan.Columns(), rows)
	})
}
