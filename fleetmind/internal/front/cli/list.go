package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type listCommand struct {
	Project string        `help:"Only this project's."`
	Worker  string        `help:"Only this worker's."`
	Status  []task.Status `enum:"delegated,accepted,shipped,signed_off,blocked,merged,abandoned" xor:"which" help:"Only those in these statuses: ${enum}."`
	All     bool          `xor:"which" help:"Merged and abandoned ones too."`
	Limit   uint16        `default:"100" help:"At most this many; 0 is all."`
	output
}

// Run prints the tasks as it reads them, so that their number does not matter.
func (c *listCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	q := ledger.Query{Statuses: c.Status, Project: c.Project, Worker: c.Worker}
	if c.All {
		q.Statuses = task.Statuses()
	}
	if c.Limit > 0 {
		q.Limit = int(c.Limit) + 1 // One more tells whether there are more.
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		out := bufio.NewWriter(console.Out)
		var printer taskPrinter = newTablePrinter(out)
		if c.JSON {
			printer = &jsonPrinter{out: out}
		}
		now := l.Now()
		printed := 0
		cutShort := false
		for t, err := range l.Each(ctx, q) {
			if err != nil {
				return err
			}
			if c.Limit > 0 && printed == int(c.Limit) {
				cutShort = true
				break
			}
			printer.print(new(readable(t)), now)
			printed++
		}
		printer.end()
		if err := out.Flush(); err != nil {
			return err
		}
		if cutShort {
			fmt.Fprintf(console.Err, "These are the newest %d; use --limit for more.\n", c.Limit)
		}
		return nil
	})
}

// taskPrinter prints a list, one task at a time. It writes to a bufio.Writer, whose Flush reports any failure.
type taskPrinter interface {
	print(t *task.Task, now time.Time)
	end()
}

type jsonPrinter struct {
	out   io.Writer
	begun bool
}

func (p *jsonPrinter) print(t *task.Task, now time.Time) {
	separator := ","
	if !p.begun {
		separator = "["
	}
	p.begun = true
	item := string(text.JSON(t.Row(now), "  "))
	fmt.Fprintf(p.out, "%s\n  %s", separator, strings.ReplaceAll(item, "\n", "\n  "))
}

func (p *jsonPrinter) end() {
	if !p.begun {
		fmt.Fprintln(p.out, "[]")
		return
	}
	fmt.Fprintln(p.out, "\n]")
}

type tablePrinter struct {
	columns *tabwriter.Writer
	rows    int
}

// alignedTogether is how many rows are held in memory to line their columns up.
const alignedTogether = 1000

func newTablePrinter(out io.Writer) *tablePrinter {
	return &tablePrinter{columns: tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
}

func (p *tablePrinter) print(t *task.Task, now time.Time) {
	if p.rows == 0 {
		fmt.Fprintln(p.columns, "TASK\tSTATUS\tWORKER\tAGE\tPROJECT\tTITLE")
	} else if p.rows%alignedTogether == 0 {
		_ = p.columns.Flush()
	}
	p.rows++
	cells := []string{
		t.ID,
		statusCell(t, now),
		text.Line(t.Worker, 200),
		text.Age(t.DelegatedAt.Time(), now),
		text.Line(t.Project, 200),
		t.Headline(60),
	}
	fmt.Fprintln(p.columns, strings.Join(cells, "\t"))
}

func (p *tablePrinter) end() {
	if p.rows == 0 {
		fmt.Fprintln(p.columns, "No tasks.")
	}
	_ = p.columns.Flush()
}

// statusCell returns a task's status, with its stage where that says more.
func statusCell(t *task.Task, now time.Time) string {
	status := string(t.Status)
	stage := string(t.Stage())
	switch {
	case t.Stale(now):
		return status + " (stale)"
	case (t.InRepo || t.Waiting()) && stage != status:
		return status + " (" + stage + ")"
	}
	return status
}
