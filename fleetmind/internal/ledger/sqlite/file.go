package sqlite

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// sidecars are the endings of the files that make up one database.
var sidecars = []string{"", "-wal", "-shm", "-journal"}

// errNoLedger is what a read meets where nothing was ever written.
var errNoLedger = errors.New("there is no ledger")

// Path returns where the ledger lies in the host's state folder. The host's
// backup copies a database consistently only if its name ends in .sqlite.
func Path(stateDir string) string {
	return filepath.Join(stateDir, "fleetmind-delegation", "ledger.sqlite")
}

// oldPath returns the name that release 0.1.0 gave the file.
func (s *Store) oldPath() string { return strings.TrimSuffix(s.path, ".sqlite") + ".db" }

// File returns the ledger's file, and whether there is one.
func (s *Store) File() (path string, found bool) {
	for _, path := range []string{s.path, s.oldPath()} {
		if exists(path) {
			return path, true
		}
	}
	return s.path, false
}

// Stray returns a file under the old name that lies unread beside the ledger, or "".
func (s *Store) Stray() string {
	if old := s.oldPath(); old != s.path && exists(old) && exists(s.path) {
		return old
	}
	return ""
}

// Owns reports whether a path names the ledger, a part of it, or a snapshot, whether or not that exists yet.
func (s *Store) Owns(path string) bool {
	if sameFile(filepath.Dir(path), s.snapshotDir()) {
		return true
	}
	for _, ending := range sidecars {
		for _, own := range []string{s.path + ending, s.oldPath() + ending, s.lock.Path()} {
			if sameFile(path, own) || samePlace(path, own) {
				return true
			}
		}
	}
	return false
}

// samePlace reports whether two paths have the same name in the same folder, whether or not a file is there.
func samePlace(a, b string) bool {
	return filepath.Base(a) == filepath.Base(b) && sameFile(filepath.Dir(a), filepath.Dir(b))
}

// exists takes a file that it may not look at to be there, so that opening it says why.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// newLock returns the lock on a ledger's name. A process shares it while it has
// the ledger open, and holds it alone to make, rename or replace the file.
func newLock(path string) *flock.Flock {
	return flock.New(filepath.Join(filepath.Dir(path), ".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// acquire returns the ledger's file, with the lock shared. Only if create is set does it make one.
func (s *Store) acquire(ctx context.Context, create bool) (string, error) {
	if _, found := s.File(); !found && !create {
		return "", errNoLedger
	}
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return "", err
	}
	for deadline := time.Now().Add(busyWait); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if !exists(s.path) {
			if _, err := s.alone(func() error { return s.establish(ctx) }); err != nil {
				return "", err
			}
		}
		shared, err := s.lock.TryRLock()
		if shared && exists(s.path) {
			return s.path, nil
		}
		unlockErr := s.lock.Unlock()
		if err := errors.Join(err, unlockErr, ctx.Err()); err != nil {
			return "", err
		}
	}
	return "", errors.New("another process is restoring it, or still has a removed ledger open; " +
		"wait for the restore, or restart the gateway")
}

// alone does some work with the lock held alone, unless another process has it.
func (s *Store) alone(work func() error) (done bool, err error) {
	locked, err := s.lock.TryLock()
	if !locked {
		return false, err
	}
	err = work()
	return true, errors.Join(err, s.lock.Unlock())
}

// establish gives the ledger its name, or makes it. A new one gets the name only
// once it is whole, so a file that has the name and no tables is damaged.
func (s *Store) establish(ctx context.Context) error {
	path, found := s.File()
	if path != s.path {
		return s.renameOld(ctx)
	}
	if found {
		return nil
	}
	next := s.path + ".new"
	defer remove(next)
	if err := create(ctx, next); err != nil {
		return err
	}
	_, err := s.install(next, time.Now())
	return err
}

// renameOld gives the file of release 0.1.0 the ledger's name, with all that is in its log.
func (s *Store) renameOld(ctx context.Context) error {
	old := s.oldPath()
	if err := checkSize(old); err != nil {
		return err
	}
	err := leaveWAL(ctx, old)
	if busy(err) {
		return &Fault{
			Problem: "the ledger " + old + " is open in another process",
			Fix:     "stop the gateway or board of release 0.1.0, and try again",
		}
	}
	if err != nil {
		return err
	}
	if err := os.Rename(old, s.path); err != nil {
		return err
	}
	syncDir(filepath.Dir(s.path))
	return nil
}

// leaveWAL folds the log into the file, which SQLite refuses while another process has it open.
func leaveWAL(ctx context.Context, path string) error {
	db, err := connect(path, "busy_timeout(0)")
	if err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "PRAGMA journal_mode = DELETE")
	return errors.Join(err, db.Close())
}

// install makes a file the ledger. It keeps whatever was there, and returns that
// file's new name. SQLite would apply a log that was left behind to the new file.
func (s *Store) install(next string, now time.Time) (kept string, err error) {
	current, found := s.File()
	kept = filepath.Join(filepath.Dir(s.path), "replaced-"+now.UTC().Format("2006-01-02T150405.000Z")+".db")
	for _, ending := range sidecars {
		if err := os.Rename(current+ending, kept+ending); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	if !found {
		kept = ""
	}
	return kept, commit(next, s.path)
}

// commit gives a finished file its name, durably.
func commit(next, path string) error {
	file, err := os.OpenFile(next, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	defer syncDir(filepath.Dir(path))
	return os.Rename(next, path)
}

func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync() // Windows and some network file systems cannot.
		dir.Close()
	}
}

// blank makes an empty file that only its owner can read. SQLite gives a log the mode of its database.
func blank(path string) error {
	remove(path)
	return os.WriteFile(path, nil, 0o600)
}

func remove(path string) {
	for _, ending := range sidecars {
		os.Remove(path + ending)
	}
}
