package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Fault is something wrong with the ledger's file or its disk.
type Fault struct {
	Problem, Fix string
	// Damaged says that records may be lost.
	Damaged bool
}

func (f *Fault) Error() string { return f.Problem + "; " + f.Fix }

// damage is a sign that a file is not as SQLite left it.
type damage string

func (d damage) Error() string { return string(d) }

// code returns SQLite's extended result code, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

func busy(err error) bool { return code(err)&0xff == codes.SQLITE_BUSY }

func damaged(err error) bool {
	_, found := errors.AsType[damage](err)
	return found || code(err)&0xff == codes.SQLITE_CORRUPT || code(err) == codes.SQLITE_NOTADB ||
		code(err) == codes.SQLITE_IOERR_SHORT_READ
}

// full is true of a failed write too, which is all that SQLite says of a quota.
func full(err error) bool {
	switch code(err) {
	case codes.SQLITE_FULL,
		codes.SQLITE_IOERR_WRITE,
		codes.SQLITE_IOERR_SHMSIZE,
		codes.SQLITE_IOERR_SHMOPEN,
		codes.SQLITE_IOERR_TRUNCATE:
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// explain makes a Fault of an error that has a known way out.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	path, _ := s.File()
	fault := func(problem, fix string) *Fault {
		return &Fault{
			Problem: fmt.Sprintf("the ledger %s %s (%v)", path, problem, err),
			Fix:     fix,
			Damaged: damaged(err),
		}
	}
	switch primary := code(err) & 0xff; {
	case damaged(err) && len(s.Snapshots()) > 0:
		return fault(
			"is damaged",
			"stop the gateway and run `openclaw fleetmind ledger restore`, which keeps the damaged file",
		)
	case damaged(err):
		return fault(
			"is damaged",
			"there is no snapshot, so stop the gateway, move the file away, and run `openclaw fleetmind task import` on an export",
		)
	case full(err):
		return fault("cannot be written, because its disk is full or over quota", "free some space on that disk")
	case primary == codes.SQLITE_READONLY,
		primary == codes.SQLITE_CANTOPEN,
		errors.Is(err, os.ErrPermission),
		errors.Is(err, syscall.EROFS):
		return fault("cannot be written", "let the gateway's user write to it and to its folder")
	case primary == codes.SQLITE_IOERR:
		return fault("is on a disk that fails", "check that disk, and that it has free space")
	}
	return err
}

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
	} else if err != nil {
		return err
	}
	return s.explain(verify(ctx, db))
}

func verify(ctx context.Context, db *sql.DB) error {
	var report string
	if err := db.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&report); code(err) == codes.SQLITE_ERROR {
		return damage(err.Error()) // The index of words has lost its settings.
	} else if err != nil {
		return err
	}
	if report != "ok" {
		return damage(report[strings.LastIndexByte(report, '\n')+1:])
	}
	// SQLite checks the structure, and not what a row holds.
	var key string
	err := db.QueryRowContext(ctx, `SELECT id FROM tasks WHERE NOT json_valid(doc)
		UNION ALL SELECT id FROM plans WHERE NOT json_valid(doc)
		UNION ALL SELECT key FROM receipts WHERE NOT json_valid(doc) LIMIT 1`).Scan(&key)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return damage(fmt.Sprintf("record %q is garbled", key))
}

// CheckWrite returns a *Fault if a move could not be written. It changes no record.
func (s *Store) CheckWrite(ctx context.Context) error {
	db, err := s.database(ctx, false)
	if errors.Is(err, errNoLedger) {
		return nil
	} else if err != nil {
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
	_, err = probe.Write(make([]byte, 64<<10))
	return s.explain(cmp.Or(err, probe.Sync(), probe.Close()))
}
