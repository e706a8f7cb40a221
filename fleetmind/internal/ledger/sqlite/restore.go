package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// ErrUnsound marks a copy that cannot be restored.
var ErrUnsound = errors.New("not a sound ledger")

var errInUse = errors.New("the ledger is in use; stop the gateway, and any board, and try again")

// Restore makes a verified copy of a file the ledger. It returns how many tasks
// that holds, and where the file that it replaced is kept. The store must not be open.
func (s *Store) Restore(ctx context.Context, from string, now time.Time) (tasks int, kept string, err error) {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return 0, "", s.explain(err)
	}
	done, err := s.alone(func() (err error) {
		tasks, kept, err = s.replaceWith(ctx, from, now)
		return err
	})
	if !done && err == nil {
		return 0, "", errInUse
	}
	return tasks, kept, err
}

// replaceWith does the work of Restore, with the lock held alone.
func (s *Store) replaceWith(ctx context.Context, from string, now time.Time) (tasks int, kept string, err error) {
	current, _ := s.File()
	if sameFile(from, current) {
		return 0, "", fmt.Errorf("%s is the ledger itself", from)
	}
	if current != s.path {
		if err := s.renameOld(ctx); err != nil && !damaged(err) {
			return 0, "", s.explain(err)
		}
	}
	next := s.path + ".new"
	defer remove(next)
	if err := s.copyDatabase(from, next); err != nil {
		return 0, "", err
	}
	tasks, err = inspect(ctx, next)
	if full(err) {
		return 0, "", s.explain(err)
	}
	if err != nil {
		return 0, "", fmt.Errorf("%s is %w: %w", from, ErrUnsound, err)
	}
	kept, err = s.install(next, now)
	return tasks, kept, err
}

// copyDatabase copies a database that nothing has open, with its log if it has one.
func (s *Store) copyDatabase(from, to string) error {
	if err := blank(to); err != nil {
		return s.explain(err)
	}
	for _, ending := range []string{"", "-wal", "-journal"} {
		if ending != "" && !exists(from+ending) {
			continue
		}
		source, err := os.Open(from + ending)
		if err != nil {
			return err
		}
		defer source.Close()
		target, err := os.OpenFile(to+ending, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return s.explain(err)
		}
		_, err = io.Copy(target, source)
		if err := errors.Join(err, target.Close()); err != nil {
			return s.explain(err)
		}
	}
	return nil
}
