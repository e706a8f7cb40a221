package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type ledgerCommands struct {
	Snapshots snapshotsCommand `cmd:"" help:"List the daily snapshots."`
	Snapshot  snapshotCommand  `cmd:"" help:"Take today's snapshot now."`
	Restore   restoreCommand   `cmd:"" help:"Replace the ledger with a snapshot, and keep the old file."`
}

// withFile does some work on the SQLite ledger, and refuses where a table is the ledger.
func (c *CLI) withFile(setup *bridge.Setup, console *bridge.Console, work func(*sqlite.Store) error) error {
	return c.withLedger(setup, console, func(l *ledger.Ledger) error {
		if store, ok := l.Store.(*sqlite.Store); ok {
			return work(store)
		}
		return errors.New("the ledger is a DynamoDB table, and only a SQLite ledger has snapshots; " +
			"use `task export`, or AWS's own backups")
	})
}

// snapshotAfterWrite gives snapshots to a ledger that no gateway looks after.
func snapshotAfterWrite(l *ledger.Ledger) {
	if store, ok := l.Store.(*sqlite.Store); ok && store.Written() {
		if err := l.Maintain(context.Background()); err != nil {
			l.Log.Warn("the change is recorded, but the daily upkeep failed", "error", err)
		}
	}
}

type snapshotsCommand struct{ output }

func (c *snapshotsCommand) Run(cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withFile(setup, console, func(store *sqlite.Store) error {
		snapshots := store.Snapshots()
		if c.JSON {
			return c.print(console.Out, snapshots, "")
		}
		var rows [][]string
		for _, s := range snapshots {
			size := fmt.Sprintf("%d KiB", (s.Bytes+1023)/1024)
			rows = append(rows, []string{s.Day, string(task.At(s.Taken)), size})
		}
		return table(console.Out, "There is no snapshot yet.", []string{"DAY", "TAKEN", "SIZE"}, rows)
	})
}

type snapshotCommand struct{}

func (snapshotCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withFile(setup, console, func(store *sqlite.Store) error {
		path, err := store.Snapshot(ctx, time.Now())
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(console.Out, "The snapshot is verified, and is in %s.\n", path)
		return err
	})
}

type restoreCommand struct {
	From string `arg:"" optional:"" help:"A snapshot's day, or the path of any copy of a ledger. The newest sound snapshot if not given."`
}

func (c *restoreCommand) Run(ctx context.Context, cli *CLI, setup *bridge.Setup, console *bridge.Console) error {
	return cli.withFile(setup, console, func(store *sqlite.Store) error {
		if c.From == "" {
			return restoreNewest(ctx, store, console)
		}
		from, err := findSnapshot(store, c.From)
		if err != nil {
			return err
		}
		return restore(ctx, store, from, console)
	})
}

// findSnapshot returns the snapshot of a day. It takes anything else for the path of a copy.
func findSnapshot(store *sqlite.Store, dayOrPath string) (sqlite.Snapshot, error) {
	for _, snapshot := range store.Snapshots() {
		if snapshot.Day == dayOrPath {
			return snapshot, nil
		}
	}
	if _, err := time.Parse(time.DateOnly, dayOrPath); err == nil {
		const format = "there is no snapshot of %s; see `openclaw fleetmind ledger snapshots`"
		return sqlite.Snapshot{}, fmt.Errorf(format, dayOrPath)
	}
	return sqlite.Snapshot{Path: dayOrPath}, nil
}

// restoreNewest restores the newest snapshot that is sound, and warns of each that it passes over.
func restoreNewest(ctx context.Context, store *sqlite.Store, console *bridge.Console) error {
	for _, snapshot := range store.Snapshots() {
		err := restore(ctx, store, snapshot, console)
		if !errors.Is(err, sqlite.ErrUnsound) {
			return err
		}
		fmt.Fprintf(console.Err, "warning: %v\n", err)
	}
	file, _ := store.File()
	const format = "there is no sound snapshot of %s; " +
		"name a copy from a backup, or move the file away and run `task import` on an export"
	return fmt.Errorf(format, file)
}

func restore(ctx context.Context, store *sqlite.Store, from sqlite.Snapshot, console *bridge.Console) error {
	tasks, kept, err := store.Restore(ctx, from.Path, time.Now())
	if err != nil {
		return err
	}
	source := from.Path
	if from.Day != "" {
		source = "the snapshot taken at " + string(task.At(from.Taken))
	}
	fmt.Fprintf(console.Out, "Restored %s from %s. Later changes are not in it.\n", text.Count(tasks, "task"), source)
	if kept != "" {
		fmt.Fprintf(console.Out, "The file that it replaces is kept as %s.\n", kept)
	}
	return nil
}
