package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	codes "modernc.org/sqlite/lib"
)

// checkSize comes before opening: SQLite takes a file of a byte or less for a new one, and deletes its log.
func checkSize(path string) error {
	const smallestPage = 512
	info, err := os.Stat(path)
	if err == nil && info.Size() < smallestPage {
		return damage("the file is cut short")
	}
	return err
}

// Verify reads the whole file, and returns a *Fault if any of it is damaged.
func (s *Store) Verify(ctx context.Context) error {
	db, err := s.database(ctx, false)
	if errors.Is(err, errNoLedger) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.explain(verify(ctx, db))
}

func verify(ctx context.Context, db *sql.DB) error {
	var report string
	err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&report)
	if code(err) == codes.SQLITE_ERROR {
		return damage(err.Error()) // The index of words has lost its settings.
	}
	if err != nil {
		return err
	}
	if report != "ok" {
		return damage(report[strings.LastIndexByte(report, '\n')+1:])
	}
	// SQLite checks the structure, and not what a row holds.
	var key string
	err = db.QueryRowContext(ctx, `SELECT id FROM tasks WHERE NOT json_valid(doc)
		UNION ALL SELECT id FROM plans WHERE NOT json_valid(doc)
		UNION ALL SELECT key FROM receipts WHERE NOT json_valid(doc) LIMIT 1`).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	return damage(fmt.Sprintf("record %q is garbled", key))
}

// CheckWrite returns a *Fault if a move could not be written. It changes no record.
func (s *Store) CheckWrite(ctx context.Context) error {
	db, err := s.database(ctx, false)
	if errors.Is(err, errNoLedger) {
		return nil
	}
	if err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, fmt.Sprint("PRAGMA user_version = ", schemaVersion)); err != nil {
		return s.explain(err)
	}
	return s.CheckRoom() // That write may have fitted in space which the log had already.
}

// CheckRoom writes and removes a small file where the ledger is, or will be.
func (s *Store) CheckRoom() error {
	dir := filepath.Dir(s.path)
	for !exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.CreateTemp(dir, ".probe-*")
	if err != nil {
		return s.explain(err)
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	if _, err := probe.Write(make([]byte, 64<<10)); err != nil {
		return s.explain(err)
	}
	return s.explain(probe.Sync())
}
