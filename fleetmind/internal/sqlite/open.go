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
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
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
}

var schemaVersion = len(migrations)

// busyWait is how long to wait for another process's write.
const busyWait = 20 * time.Second

// Store is a ledger.Store. It opens its file on first use, so that a file that
// cannot be opened now fails each call, and no more, until it can.
type Store struct {
	path string

	mu         sync.Mutex // guards the fields below
	db         *sql.DB
	statements map[string]*sql.Stmt

	// writing queues this process's writers, where SQLite would have them poll.
	writing sync.Mutex
}

// New returns the store in the file at path, which is made if need be.
func New(path string) *Store { return &Store{path: path} }

// Close closes the file.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	return s.db.Close()
}

// prepare returns the statement for a query, opening the file if it is not open.
func (s *Store) prepare(ctx context.Context, query string) (stmt *sql.Stmt, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		if s.db, err = open(ctx, s.path); err != nil {
			return nil, fmt.Errorf("cannot open the ledger %s: %w", s.path, err)
		}
		s.statements = map[string]*sql.Stmt{}
	}
	if stmt = s.statements[query]; stmt == nil {
		if stmt, err = s.db.PrepareContext(ctx, query); err == nil { //nolint:sqlclosecheck // It is closed with the database.
			s.statements[query] = stmt
		}
	}
	return stmt, err
}

func open(ctx context.Context, path string) (*sql.DB, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		fmt.Sprintf("busy_timeout(%d)", busyWait.Milliseconds()), "synchronous(FULL)", "fullfsync(ON)", "wal_autocheckpoint(4000)",
	}}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", file.String())
	if err != nil {
		return nil, err
	}
	// The switch to WAL does not wait its turn, so processes that open a new file together must retry.
	deadline := time.Now().Add(busyWait)
	for err = migrate(ctx, db); busy(err) && time.Now().Before(deadline); err = migrate(ctx, db) {
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func busy(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && e.Code()&0xff == codes.SQLITE_BUSY
}

func migrate(ctx context.Context, db *sql.DB) error {
	const query = "PRAGMA user_version"
	// A move changes a few bytes on each of about ten pages, and writes them all
	// out whole, so small pages make it cheaper. Only a new file takes the size.
	if _, err := db.ExecContext(ctx, "PRAGMA page_size = 1024; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	var version int
	if err := db.QueryRowContext(ctx, query).Scan(&version); err != nil || version == schemaVersion {
		return err
	}
	return transact(ctx, db, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, query).Scan(&version); err != nil || version == schemaVersion {
			return err
		}
		if version < 0 || version > schemaVersion {
			return fmt.Errorf("its schema is version %d, and this release knows version %d; upgrade the plugin", version, schemaVersion)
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
