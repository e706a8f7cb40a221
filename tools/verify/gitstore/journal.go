package gitstore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// journalFile holds the forward that is in progress, or that a crash has cut short.
const journalFile = "forward.json"

func (s Store) writeJournal(f *forward) error {
	return writeFile(s.path(journalFile), string(text.JSON(f, "")))
}

func (s Store) removeJournal() error { return os.Remove(s.path(journalFile)) }

// readJournal returns nil if no move is on record.
func (s Store) readJournal() (*forward, error) {
	content, err := os.ReadFile(s.path(journalFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || len(content) == 0 {
		return nil, err
	}
	var f forward
	if err := json.Unmarshal(content, &f); err != nil {
		return nil, fmt.Errorf("read %s: %w", s.path(journalFile), err)
	}
	return &f, nil
}

// Recover finishes or undoes a move of the person's branch that a crash has cut short.
func (s Store) Recover(ctx context.Context) (err error) {
	defer explain(&err, "recover from a landing that was cut short")
	if !exists(s.path(journalFile)) {
		return nil
	}
	unlock := s.lock(forwardLock)
	defer unlock()
	f, err := s.readJournal()
	if err != nil || f == nil { // The move may only have been in progress, and have ended while we waited.
		return err
	}
	checkoutIsGone := f.Checkout != "" && !exists(f.Checkout)
	if checkoutIsGone || !exists(f.GitDir) {
		// If the whole repository is away, as on a disk that is not mounted, it may come back half moved.
		if err := s.Repo.Usable(ctx); err != nil {
			return err
		}
		return s.removeJournal()
	}
	f.clearRefLock(filepath.Join(f.Common, f.Ref+".lock"))
	f.clearRefLock(filepath.Join(f.GitDir, "HEAD.lock"))
	// A reftable has one lock for all the refs of a git directory. Git has no command that names or clears either kind.
	f.clearRefLock(filepath.Join(f.Common, "reftable", "tables.list.lock"))
	f.clearRefLock(filepath.Join(f.GitDir, "reftable", "tables.list.lock"))
	return s.finishOrRollBack(context.WithoutCancel(ctx), f)
}

// clearRefLock removes a lock that our update-ref has left because it was killed.
// A git that lives holds such a lock only for a moment.
func (f *forward) clearRefLock(lock string) {
	before, err := os.Stat(lock)
	if err != nil {
		return
	}
	time.Sleep(time.Second)
	after, err := os.Stat(lock)
	if err != nil || !after.ModTime().Equal(before.ModTime()) {
		return
	}
	// Ours holds the new commit, or as much of it as was written.
	if strings.HasPrefix(string(f.To), readText(lock)) {
		_ = os.Remove(lock) // If it stays, the next move names it.
	}
}
