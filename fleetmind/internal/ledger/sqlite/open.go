// Package sqlite keeps the ledger in one file, which the gateway and any number
// of commands may use at once.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

// A record is kept whole, as JSON, in doc. The other columns repeat what is
// searched for or compared.
const firstSchema = `
CREATE TABLE tasks (
	id TEXT PRIMARY KEY, revision INTEGER NOT NULL, status TEXT NOT NULL, project TEXT NOT NULL,
	worker TEXT NOT NULL, delegated_at TEXT NOT NULL, due INTEGER, doc TEXT NOT NULL
) STRICT;
CREATE INDEX tasks_by_status ON tasks (status, delegated_at);
CREATE INDEX tasks_by_project ON tasks (project, status, delegated_at);
CREATE INDEX tasks_by_worker ON tasks (worker, status, delegated_at);
CREATE INDEX tasks_due ON tasks (worker, due) WHERE due IS NOT NULL;
CREATE TABLE receipts (
	key TEXT PRIMARY KEY, tray TEXT NOT NULL, attempts INTEGER NOT NULL, lease TEXT NOT NULL,
	at TEXT NOT NULL, due INTEGER, doc TEXT NOT NULL
) STRICT;
CREATE INDEX receipts_by_tray ON receipts (tray, due, at DESC);
`

// migrations lead from each version of the schema to the next, starting with an empty file.
var migrations = []string{
	firstSchema,
	`DROP INDEX tasks_due;
	CREATE INDEX tasks_due ON tasks (status, worker, due) WHERE due IS NOT NULL;`,
	// What the catalog needs. A task with no stage has yet to be entered in it; see catchUp.
	`ALTER TABLE tasks ADD stage TEXT NOT NULL DEFAULT '';
	ALTER TABLE tasks ADD changed INTEGER NOT NULL DEFAULT 0;
	ALTER TABLE tasks ADD needs_from INTEGER;
	CREATE INDEX tasks_by_stage ON tasks (stage, changed, needs_from, project);
	ALTER TABLE tasks ADD reworded INTEGER NOT NULL DEFAULT 0;
	CREATE INDEX tasks_reworded ON tasks (reworded) WHERE reworded = 1;
	CREATE VIRTUAL TABLE words USING fts5 (text, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
	ALTER TABLE receipts ADD project TEXT;
	UPDATE receipts SET project = doc ->> 'project' WHERE tray NOT LIKE '%#DELIVERED' AND json_valid(doc);
	DROP INDEX receipts_by_tray;
	CREATE INDEX receipts_by_tray ON receipts (tray, due, at DESC, project);`,
	`CREATE TABLE plans (id TEXT PRIMARY KEY, revision INTEGER NOT NULL, created_at TEXT NOT NULL, doc TEXT NOT NULL) STRICT;
	CREATE INDEX plans_by_age ON plans (created_at);
	DROP INDEX tasks_by_stage;
	ALTER TABLE tasks ADD need TEXT;
	UPDATE tasks SET stage = '';
	CREATE INDEX tasks_by_stage ON tasks (stage, changed, project, worker);
	CREATE INDEX tasks_by_need ON tasks (need, changed, needs_from, project, worker) WHERE need IS NOT NULL;`,
}

var schemaVersion = len(migrations)

// busyWait is how long to wait for another process's write.
const busyWait = 20 * time.Second

// Store is a ledger.Store. It opens its file on first use, so that a file that
// cannot be opened now fails each call, and no more, until it can. Only a write
// makes the file: until then the ledger reads as empty.
type Store struct {
	path string
	lock *flock.Flock

	mu         sync.Mutex // guards the fields below
	db         *sql.DB
	statements map[string]*sql.Stmt

	// writing queues this process's writers, where SQLite would have them poll.
	writing sync.Mutex
	written atomic.Bool
}

// New returns the store in the file at path.
func New(path string) *Store { return &Store{path: path, lock: newLock(path)} }

// Written reports whether anything was written through this Store.
func (s *Store) Written() bool { return s.written.Load() }

// Close closes the file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return errors.Join(s.db.Close(), s.lock.Unlock())
}

// database opens the file if it is not open. Where there is none, and create is not set, it returns errNoLedger.
func (s *Store) database(ctx context.Context, create bool) (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		return s.db, nil
	}
	path, err := s.acquire(ctx, create)
	if err == nil {
		if s.db, err = open(ctx, path, onLocalDisk(filepath.Dir(path))); err == nil {
			s.statements = map[string]*sql.Stmt{}
			return s.db, nil
		}
		_ = s.lock.Unlock() // The first error is the one to tell.
	}
	if fault, ok := errors.AsType[*Fault](s.explain(err)); ok {
		return nil, fault
	}
	return nil, fmt.Errorf("cannot open the ledger %s: %w", s.path, err)
}

// prepare returns the statement for a query.
func (s *Store) prepare(ctx context.Context, query string, create bool) (*sql.Stmt, error) {
	db, err := s.database(ctx, create)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	stmt := s.statements[query]
	if stmt == nil {
		if stmt, err = db.PrepareContext(
			ctx,
			query,
		); err == nil { //nolint:sqlclosecheck // It is closed with the database.
			s.statements[query] = stmt
		}
	}
	return stmt, s.explain(err)
}

// connect returns a pool of connections to a file that exists.
func connect(path string, pragmas ...string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	options := url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": append(pragmas, "synchronous(FULL)", "fullfsync(ON)"),
	}
	file := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: options.Encode(),
	}
	return sql.Open("sqlite", file.String())
}

// create makes an empty ledger.
func create(ctx context.Context, path string) error {
	if err := blank(path); err != nil {
		return err
	}
	// A move changes a few bytes on each of about ten pages, and writes them all
	// out whole, so small pages make it cheaper.
	db, err := connect(path, "page_size(1024)")
	if err != nil {
		return err
	}
	return errors.Join(migrate(ctx, db, 0), db.Close())
}

// open opens a ledger. A write-ahead log needs memory that its users share, which
// a network or a virtual machine's file system does not give.
func open(ctx context.Context, path string, wal bool) (*sql.DB, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	for _, ending := range sidecars {
		_ = os.Chmod(path+ending, 0o600) // Some do not exist, and some file systems have no modes.
	}
	db, err := connect(path, fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()), "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, err
	}
	journal := "PRAGMA journal_mode = DELETE"
	if wal {
		journal = "PRAGMA journal_mode = WAL"
	}
	// A change of journal does not wait its turn, so processes that open a new file together must retry.
	for deadline := time.Now().Add(busyWait); ; time.Sleep(10 * time.Millisecond) {
		if err = migrate(ctx, db, 1); err == nil {
			_, err = db.ExecContext(ctx, journal)
		}
		if err == nil {
			return db, nil
		} else if !busy(err) || time.Now().After(deadline) {
			return nil, errors.Join(err, db.Close())
		}
	}
}

// migrate brings the schema up to date, from version oldest or later.
func migrate(ctx context.Context, db *sql.DB, oldest int) error {
	const query = "PRAGMA user_version"
	var version int
	if err := db.QueryRowContext(ctx, query).Scan(&version); err != nil || version == schemaVersion {
		return err
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		switch err := tx.QueryRowContext(ctx, query).Scan(&version); {
		case err != nil || version == schemaVersion:
			return err
		case version < oldest:
			return damage("it has no schema version")
		case version > schemaVersion:
			return fmt.Errorf(
				"its schema is version %d, and this release knows version %d; upgrade the plugin",
				version,
				schemaVersion,
			)
		}
		_, err := tx.ExecContext(ctx, fmt.Sprint(strings.Join(migrations[version:], "\n"), query, " = ", schemaVersion))
		return err
	})
}

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error is the one to tell.
		return err
	}
	return tx.Commit()
}
