package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type exportCommand struct {
	File string `arg:"" optional:"" default:"-" help:"Where to write; standard output if not given."`
}

func (c *exportCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	// A link to a backup stays a link.
	target := c.File
	if resolved, err := filepath.EvalSymlinks(c.File); err == nil {
		target = resolved
	}
	if c.File != "-" && (sqlite.New(sqlite.Path(setup.StateDir)).Owns(target) || isDatabase(target)) {
		return fmt.Errorf(
			"%s is a ledger, a part of one, or another database; name a file of its own, such as backup.jsonl",
			c.File,
		)
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) (err error) {
		var n backup.Tally
		if c.File == "-" {
			if n, err = l.Export(ctx, console.Out); err != nil {
				return fmt.Errorf("the export is not complete: %w", err)
			}
		} else if n, err = exportTo(ctx, l, target); err != nil {
			return err
		}
		fmt.Fprintf(console.Err, "Exported %s.\n", n)
		return nil
	})
}

// isDatabase must run before the ledger is opened: closing a file drops this process's locks on it.
func isDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 16))
	return bytes.Equal(start, []byte("SQLite format 3\x00"))
}

// exportTo replaces a file only with a complete export, so a failure spares the last backup.
func exportTo(ctx context.Context, l *ledger.Ledger, path string) (n backup.Tally, err error) {
	if store, ok := l.Store.(*sqlite.Store); ok {
		if file, found := store.File(); !found {
			return n, fmt.Errorf(
				"there is no ledger at %s, so nothing was written; check OPENCLAW_STATE_DIR, or give --table",
				file,
			)
		}
	}
	old, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return n, err
	case err == nil && !old.Mode().IsRegular():
		return n, fmt.Errorf("%s is not a file; name one, or leave it out to write to standard output", path)
	}
	next, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		return n, fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), cmp.Or(errors.Unwrap(err), err))
	}
	n, failure := l.Export(ctx, next)
	err = cmp.Or(next.Sync(), next.Close())
	_, unwritten := errors.AsType[*fs.PathError](failure)
	empty := n.Total() == 0
	if failure != nil && err == nil && !unwritten && !empty && ctx.Err() == nil {
		return n, fmt.Errorf(
			"the export is not complete, so %s is left as it was, and %s has the %s that could be read: %w",
			path,
			next.Name(),
			n,
			failure,
		)
	}
	defer os.Remove(next.Name())
	if err := cmp.Or(failure, err); err != nil {
		return n, fmt.Errorf("%s is left as it was: %w", path, err)
	}
	if empty && old != nil && old.Size() > 0 {
		return n, fmt.Errorf(
			"the ledger is empty and %s is not, so it is left as it was; check OPENCLAW_STATE_DIR and --table, or remove the file",
			path,
		)
	}
	return n, os.Rename(next.Name(), path)
}

type importCommand struct {
	File string `arg:"" optional:"" default:"-" help:"What to read; standard input if not given."`
}

func (c *importCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	in := console.In
	if c.File != "-" {
		if isDatabase(c.File) {
			return fmt.Errorf(
				"%s is a SQLite file, and not an export; `openclaw fleetmind ledger restore` takes a snapshot",
				c.File,
			)
		}
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		n, err := l.Import(ctx, in)
		for _, warning := range n.Warnings {
			fmt.Fprintf(console.Err, "warning: %s\n", warning)
		}
		if n.MoreWarnings > 0 {
			fmt.Fprintf(console.Err, "warning: and %d more like these\n", n.MoreWarnings)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(console.Out, n.Imported())
		return err
	})
}
