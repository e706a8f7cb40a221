package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// An editor holds the lock on the person's index for a moment now and then, so we wait for it a little.
const (
	indexLockTries = 40
	indexLockPause = 50 * time.Millisecond
)

func (f *forward) indexLock() string { return filepath.Join(f.GitDir, "index.lock") }

// lockText tells our lock on the person's index from one of git's.
func (s Store) lockText() string { return "FleetMind is landing a task, from " + s.path() }

func (s Store) hasIndexLock(f *forward) bool { return readText(f.indexLock()) == s.lockText() }

// lockIndex takes git's own lock on the checkout's index, unless we have it.
func (s Store) lockIndex(f *forward) error {
	if s.hasIndexLock(f) {
		return nil
	}
	for range indexLockTries {
		err := createNew(f.indexLock(), s.lockText()+"\n")
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		time.Sleep(indexLockPause)
	}
	const reason = "A git command is at work in %s. Let it finish; if none is running, remove %s."
	return Troubled(BranchInUse, "", reason, f.Checkout, f.indexLock())
}

// createNew makes a file that must not be there yet. It leaves none behind if it fails to write it.
func createNew(path, content string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := file.WriteString(content)
	closeErr := file.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// unlockIndex removes the lock if it is ours. A lock that cannot be read may be ours, so that is an error.
func (s Store) unlockIndex(f *forward) error {
	content, err := os.ReadFile(f.indexLock())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && string(content) == s.lockText()+"\n" {
		err = os.Remove(f.indexLock())
	}
	if err != nil {
		return fmt.Errorf("unlock the index in %s: %w", f.GitDir, err)
	}
	return nil
}

// editIndex has git work on a copy of the checkout's index, which then replaces it. The caller has the lock.
func (f *forward) editIndex(edit func(git command) error) error {
	index := filepath.Join(f.GitDir, "index")
	draft := filepath.Join(f.GitDir, "fleetmind-index")
	defer os.Remove(draft)
	_ = os.Remove(draft + ".lock") // A killed git leaves one.
	if err := copyFile(index, draft); err != nil {
		return err
	}
	if err := edit(f.inCheckout().withEnv("GIT_INDEX_FILE=" + draft)); err != nil {
		return err
	}
	return os.Rename(draft, index)
}
