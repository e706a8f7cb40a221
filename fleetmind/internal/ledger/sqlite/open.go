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
	db, err := s.lockAndOpen(ctx, create)
	if fault, ok := errors.AsType[*Fault](s.explain(err)); ok {
		return nil, fault
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger %s: %w", s.path, err)
	}
	s.db = db
	s.statements = map[string]*sql.Stmt{}
	return db, nil
}

func (s *Store) lockAndOpen(ctx context.Context, create bool) (*sql.DB, error) {
	path, err := s.acquire(ctx, create)
	if err != nil {
		return nil, err
	}
	db, err := open(ctx, path, onLocalDisk(filepath.Dir(path)))
	if err != nil {
		_ = s.lock.Unlock() // The first error is the one to tell.
		return nil, err
	}
	return db, nil
}

// prepare returns the statement for a query.
func (s *Store) prepare(ctx context.Context, query string, create bool) (*sql.Stmt, error) {
	db, err := s.database(ctx, create)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if stmt := s.statements[query]; stmt != nil {
		return stmt, nil
	}
	stmt, err := db.PrepareContext(ctx, query) //nolint:sqlclosecheck // It is closed with the database.
	if err != nil {
		return nil, s.explain(err)
	}
	s.statements[query] = stmt
	return stmt, nil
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
		err := migrate(ctx, db, 1)
		if err == nil {
			_, err = db.ExecContext(ctx, journal)
		}
		if err == nil {
			return db, nil
		}
		if !busy(err) || time.Now().After(deadline) {
			return nil, errors.Join(err, db.Close())
		}
	}
}
