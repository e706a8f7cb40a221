package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/task"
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
	toFile := c.File != "-"
	ledgerFile := sqlite.New(sqlite.Path(setup.StateDir))
	if toFile && (ledgerFile.Owns(target) || isDatabase(target)) {
		const format = "%s is a ledger, a part of one, or another database; name a file of its own, such as backup.jsonl"
		return fmt.Errorf(format, c.File)
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) (err error) {
		var exported backup.Tally
		if toFile {
			exported, err = exportToFile(ctx, l, target)
		} else {
			exported, err = exportToStream(ctx, l, console.Out)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(console.Err, "Exported %s.\n", exported)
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

func exportToStream(ctx context.Context, l *ledger.Ledger, out io.Writer) (backup.Tally, error) {
	if err := checkMayReadAll(ctx, l); err != nil {
		return backup.Tally{}, err
	}
	exported, err := l.Export(ctx, out)
	if err != nil {
		return exported, fmt.Errorf("the export is not complete: %w", err)
	}
	return exported, nil
}

// checkMayReadAll keeps an export out of an agent's sight if it has a forge's words. A backup cannot leave them out.
func checkMayReadAll(ctx context.Context, l *ledger.Ledger) error {
	if user("").Person() {
		return nil
	}
	for t, err := range l.Each(ctx, ledger.Query{Statuses: task.Statuses()}) {
		if err != nil {
			return fmt.Errorf("look for tasks that come from a forge: %w", err)
		}
		if t.Source != nil {
			const reason = "the ledger has words from a forge, which are not for an agent's shell; export to a file"
			return task.Refuse(task.NotAllowed, reason)
		}
	}
	return nil
}

// exportToFile replaces a file only with a complete export, so a failure spares the last backup.
func exportToFile(ctx context.Context, l *ledger.Ledger, path string) (exported backup.Tally, err error) {
	if err := checkLedgerExists(l); err != nil {
		return exported, err
	}
	oldSize, err := sizeOfBackup(path)
	if err != nil {
		return exported, err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".partial-*")
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err // The temporary file's name would mean nothing to the reader.
		}
		return exported, fmt.Errorf("cannot write in %s: %w", filepath.Dir(path), err)
	}
	exported, exportErr := l.Export(ctx, partial)
	closeErr := syncAndClose(partial)

	// If only the reading failed, what could be read may be all that is left of a damaged ledger.
	_, writeFailed := errors.AsType[*fs.PathError](exportErr)
	readFailed := exportErr != nil && !writeFailed && ctx.Err() == nil
	if readFailed && closeErr == nil && exported.Total() > 0 {
		const format = "the export is not complete, so %s is left as it was, and %s has the %s that could be read: %w"
		return exported, fmt.Errorf(format, path, partial.Name(), exported, exportErr)
	}
	defer os.Remove(partial.Name())
	switch {
	case exportErr != nil:
		return exported, fmt.Errorf("%s is left as it was: %w", path, exportErr)
	case closeErr != nil:
		return exported, fmt.Errorf("%s is left as it was: %w", path, closeErr)
	case exported.Total() == 0 && oldSize > 0 && !isEmptyExport(path, oldSize):
		const format = "the ledger is empty and %s is not, so it is left as it was; " +
			"check OPENCLAW_STATE_DIR and --table, or remove the file"
		return exported, fmt.Errorf(format, path)
	}
	return exported, os.Rename(partial.Name(), path)
}

// isEmptyExport reports whether a file is the export of an empty ledger, which has only its last line.
func isEmptyExport(path string, size int64) bool {
	const longestEnd = 100
	if size > longestEnd {
		return false
	}
	data, _ := os.ReadFile(path) // What cannot be read is no export.
	line, _, err := backup.Parse(data)
	return err == nil && line.End != nil
}

// checkLedgerExists refuses a SQLite ledger that has no file, which would pass for an empty one.
func checkLedgerExists(l *ledger.Ledger) error {
	store, isSQLite := l.Store.(*sqlite.Store)
	if !isSQLite {
		return nil
	}
	if file, found := store.File(); !found {
		const format = "there is no ledger at %s, so nothing was written; check OPENCLAW_STATE_DIR, or give --table"
		return fmt.Errorf(format, file)
	}
	return nil
}

// sizeOfBackup returns the size of the file that an export would replace, or 0 if there is none.
func sizeOfBackup(path string) (int64, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, nil
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a file; name one, or leave it out to write to standard output", path)
	}
	return info.Size(), nil
}

// syncAndClose closes a file even if it cannot be synced.
func syncAndClose(file *os.File) error {
	if err := file.Sync(); err != nil {
		_ = file.Close() // The first failure is the one to report.
		return err
	}
	return file.Close()
}

type importCommand struct {
	File string `arg:"" optional:"" default:"-" help:"What to read; standard input if not given."`
}

func (c *importCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	in := console.In
	if c.File != "-" {
		if isDatabase(c.File) {
			const format = "%s is a SQLite file, and not an export; " +
				"`openclaw fleetmind ledger restore` takes a snapshot"
			return fmt.Errorf(format, c.File)
		}
		file, err := os.Open(c.File)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	return cli.withLedger(setup, console, func(l *ledger.Ledger) error {
		tally, err := l.Import(ctx, in)
		for _, warning := range tally.Warnings {
			fmt.Fprintf(console.Err, "warning: %s\n", warning)
		}
		if tally.MoreWarnings > 0 {
			fmt.Fprintf(console.Err, "warning: and %d more like these\n", tally.MoreWarnings)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(console.Out, tally.Imported())
		return err
	})
}
