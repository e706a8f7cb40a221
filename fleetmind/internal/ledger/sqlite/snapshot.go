package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

const (
	// snapshotName is a layout for time.Format. It does not end in .sqlite, so the host's backup takes no interest.
	snapshotName = "2006-01-02.db"
	// keepSnapshots is how many days' snapshots there are at most.
	keepSnapshots = 7
	// keepDelivered is how long a receipt stays after it was delivered.
	keepDelivered = 30 * 24 * time.Hour
)

// Snapshot is a verified copy of the ledger.
type Snapshot struct {
	// Day is its name, such as 2026-01-31.
	Day   string    `json:"day"`
	Taken time.Time `json:"taken"`
	Bytes int64     `json:"bytes"`
	Path  string    `json:"path"`
}

func (s *Store) snapshotDir() string { return filepath.Join(filepath.Dir(s.path), "snapshots") }

func (s *Store) snapshotPath(now time.Time) string {
	return filepath.Join(s.snapshotDir(), now.UTC().Format(snapshotName))
}

// Snapshots returns the snapshots that can be listed, newest first.
func (s *Store) Snapshots() []Snapshot {
	entries, _ := os.ReadDir(s.snapshotDir()) // Taking one says what is wrong with the folder.
	all := []Snapshot{}
	for _, entry := range slices.Backward(entries) {
		day, err := time.Parse(snapshotName, entry.Name())
		if err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		all = append(all, Snapshot{
			Day:   day.Format(time.DateOnly),
			Taken: info.ModTime().UTC(),
			Bytes: info.Size(),
			Path:  s.snapshotPath(day),
		})
	}
	return all
}

// Maintain takes the day's snapshot if there is none yet. It then drops old
// delivered receipts, and enters new words, so that no search has many to enter.
func (s *Store) Maintain(ctx context.Context, now time.Time) error {
	if _, found := s.File(); !found || exists(s.snapshotPath(now)) {
		return nil
	}
	if _, err := s.Snapshot(ctx, now); err != nil {
		return fmt.Errorf("no snapshot was taken: %w", err)
	}
	// Neither chore depends on the other.
	pruneErr := s.prune(ctx, now.Add(-keepDelivered))
	wordsErr := s.catchUp(ctx, reworded)
	return errors.Join(pruneErr, wordsErr)
}

// Snapshot takes the day's snapshot, in place of any earlier one of that day, and
// returns its path. A damaged ledger gets none, and so pushes no sound one out.
func (s *Store) Snapshot(ctx context.Context, now time.Time) (string, error) {
	db, err := s.database(ctx, false)
	if errors.Is(err, errNoLedger) {
		return "", fmt.Errorf("%w at %s", err, s.path)
	}
	if err != nil {
		return "", err
	}
	// A copy gets new indexes, which would hide the loss of a row.
	if err := s.Verify(ctx); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.snapshotDir(), 0o700); err != nil {
		return "", s.explain(err)
	}
	next, err := os.CreateTemp(s.snapshotDir(), ".new-*")
	if err != nil {
		return "", s.explain(err)
	}
	next.Close()
	defer remove(next.Name())
	if _, err := db.ExecContext(ctx, "VACUUM INTO ?", next.Name()); err != nil {
		return "", s.explain(err)
	}
	if _, err := inspect(ctx, next.Name()); err != nil {
		return "", fmt.Errorf("the copy is not sound: %w", err)
	}
	path := s.snapshotPath(now)
	if err := commit(next.Name(), path); err != nil {
		return "", s.explain(err)
	}
	s.dropOldSnapshots(path)
	return path, nil
}

// dropOldSnapshots spares the one just taken, whatever the clock says. It also drops what a killed process left half
// made.
func (s *Store) dropOldSnapshots(spare string) {
	for i, snapshot := range s.Snapshots() {
		if i >= keepSnapshots && snapshot.Path != spare {
			remove(snapshot.Path)
		}
	}
	entries, _ := os.ReadDir(s.snapshotDir())
	for _, entry := range entries {
		unfinished, _ := filepath.Match(".new-*", entry.Name())
		if info, err := entry.Info(); unfinished && err == nil && time.Since(info.ModTime()) > time.Hour {
			remove(filepath.Join(s.snapshotDir(), entry.Name()))
		}
	}
}

// prune deletes in batches, so that no move waits long for it.
func (s *Store) prune(ctx context.Context, before time.Time) error {
	const query = `DELETE FROM receipts WHERE rowid IN (SELECT rowid FROM receipts
		WHERE tray IN (?1, ?2) AND at < ?3 AND coalesce(doc ->> 'delivered_at', at) < ?3 LIMIT 1000)`
	stmt, err := s.prepare(ctx, query, false)
	if err != nil {
		return err
	}
	deleteBatch := func() (sql.Result, error) {
		s.writing.Lock()
		defer s.writing.Unlock()
		return stmt.ExecContext(ctx, string(outbox.Delivered), string(outbox.NoticeDelivered), string(task.At(before)))
	}
	for {
		result, err := deleteBatch()
		if err != nil {
			return s.explain(err)
		}
		if n, err := result.RowsAffected(); n == 0 {
			return err
		}
	}
}

// inspect verifies a copy of the ledger, brings its schema up to date, and counts its tasks.
func inspect(ctx context.Context, path string) (tasks int, err error) {
	if err := checkSize(path); err != nil {
		return 0, err
	}
	db, err := connect(path, "journal_mode(DELETE)")
	if err != nil {
		return 0, err
	}
	defer db.Close()
	if err := migrate(ctx, db, 1); err != nil {
		return 0, err
	}
	if err := verify(ctx, db); err != nil {
		return 0, err
	}
	err = db.QueryRowContext(ctx, "SELECT count(*) FROM tasks").Scan(&tasks)
	return tasks, err
}
