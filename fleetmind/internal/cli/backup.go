package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type exportCommand struct {
	File string `arg:"" optional:"" default:"-" help:"Where to write; standard output if not given."`
}

func (c *exportCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		n, err := c.export(ctx, l, console)
		if _, partial := errors.AsType[*ledger.Malformed](err); err == nil || partial {
			fmt.Fprintf(console.Err, "Exported %d tasks and %d receipts.\n", n.Tasks, n.Receipts)
		}
		return err
	})
}

// export replaces a file only when the new one is whole, so a failure spares the last backup.
func (c *exportCommand) export(ctx context.Context, l *ledger.Ledger, console *bridge.Console) (ledger.Tally, error) {
	if c.File == "-" {
		return l.Export(ctx, console.Out)
	}
	next, err := os.CreateTemp(filepath.Dir(c.File), ".export-*")
	if err != nil {
		return ledger.Tally{}, err
	}
	defer os.Remove(next.Name())
	defer next.Close()
	n, failure := l.Export(ctx, next)
	if _, partial := errors.AsType[*ledger.Malformed](failure); failure != nil && !partial {
		return n, failure
	}
	if err := cmp.Or(next.Sync(), next.Close()); err != nil {
		return n, err
	}
	return n, cmp.Or(os.Rename(next.Name(), c.File), failure)
}

type importCommand struct {
	File string `arg:"" optional:"" default:"-" help:"What to read; standard input if not given."`
}

func (c *importCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	in := console.In
	if c.File != "-" {
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		n, err := l.Import(ctx, in)
		if err == nil {
			_, err = fmt.Fprintf(console.Out, "Imported %d tasks and %d receipts; %d records were there already.\n", n.Tasks, n.Receipts, n.Present)
		}
		return err
	})
}
