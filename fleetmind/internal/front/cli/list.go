package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"iter"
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
	return cli.withLedger(setup, console, func(l *ledger.Ledger) (failure error) {
		more := false
		tasks := func(yield func(int, *task.Task) bool) {
			n := 0
			for t, err := range l.Each(ctx, q) {
				if failure, more = err, n+1 == q.Limit; err != nil || more || !yield(n, new(shown(t))) {
					return
				}
				n++
			}
		}
		out := bufio.NewWriter(console.Out)
		write, none := writeTable, "No tasks."
		if c.JSON {
			write, none = writeJSON, "[]"
		}
		if !write(out, tasks, l.Now()) && failure == nil {
			fmt.Fprintln(out, none)
		}
		if failure != nil {
			return failure
		}
		if more {
			defer fmt.Fprintf(console.Err, "These are the newest %d; use --limit for more.\n", c.Limit)
		}
		return out.Flush()
	})
}

func writeJSON(w io.Writer, tasks iter.Seq2[int, *task.Task], now time.Time) (wrote bool) {
	before := "["
	for _, t := range tasks {
		fmt.Fprintf(w, "%s\n  %s", before, strings.ReplaceAll(string(text.JSON(t.Row(now), "  ")), "\n", "\n  "))
		before, wrote = ",", true
	}
	if wrote {
		fmt.Fprintln(w, "\n]")
	}
	return wrote
}

func writeTable(w io.Writer, tasks iter.Seq2[int, *task.Task], now time.Time) (wrote bool) {
	const alignedTogether = 1000
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	defer columns.Flush()
	for n, t := range tasks {
		if wrote = true; n == 0 {
			fmt.Fprintln(columns, "TASK\tSTATUS\tWORKER\tAGE\tPROJECT\tTITLE")
		} else if n%alignedTogether == 0 {
			_ = columns.Flush() // The last flush of what is below it reports a failure.
		}
		status := string(t.Status)
		if t.Stale(now) {
			status += " (stale)"
		} else if stage := t.Stage(); (t.InRepo || t.Waiting()) && string(stage) != status {
			status += " (" + string(stage) + ")"
		}
		fmt.Fprintf(
			columns,
			"%s\t%s\t%s\t%s\t%s\t%s\n",
			t.ID,
			status,
			text.Line(t.Worker, 200),
			text.Age(t.DelegatedAt.Time(), now),
			text.Line(t.Project, 200),
			t.Headline(60),
		)
	}
	return wrote
}
