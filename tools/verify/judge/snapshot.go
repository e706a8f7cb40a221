package judge

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// snapshot lists what a copy and its cell's own folders hold, so that what a run adds can be removed.
// Use it only while no command runs there.
type snapshot struct {
	folders []string
	entries map[string]entryState
	// rewritten are the files whose content the snapshot's user restores.
	rewritten map[string]bool
}

// entryState is enough to tell that a file has been changed. A folder has only its mode.
type entryState struct {
	mode          fs.FileMode
	size, changed int64
}

// takeSnapshot lists a folder, and some others. rewritten are relative to the first.
func takeSnapshot(folder string, others, rewritten []string) *snapshot {
	s := &snapshot{
		folders:   append([]string{folder}, others...),
		entries:   map[string]entryState{},
		rewritten: map[string]bool{},
	}
	for _, path := range rewritten {
		s.rewritten[filepath.Join(folder, path)] = true
	}
	_ = s.walk(func(path string, state entryState) error { // This visitor has no error to give.
		s.entries[path] = state
		return nil
	})
	return s
}

var errChanged = errors.New("a file has changed")

// restore removes what is new. It reports false if that is not enough, since something is changed or gone.
func (s *snapshot) restore() bool {
	found := 0
	err := s.walk(func(path string, now entryState) error {
		was, known := s.entries[path]
		if known {
			found++
			if now != was {
				return errChanged
			}
			return nil
		}
		if err := sandbox.RemoveAll(path); err != nil {
			return err
		}
		if now.mode.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return err == nil && found == len(s.entries)
}

// walk visits each entry that can be read, and follows no link.
func (s *snapshot) walk(visit func(path string, state entryState) error) error {
	each := func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return nil
		}
		if entry.IsDir() && isCargoOutput(path) {
			// Cargo offers this folder to tests, and may not have made it.
			_ = sandbox.RemoveAll(filepath.Join(path, "tmp"))
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return nil
		}
		state := entryState{mode: info.Mode()}
		isGitIndex := entry.Name() == "index" && filepath.Base(filepath.Dir(path)) == ".git" // git status rewrites it.
		if !entry.IsDir() && !s.rewritten[path] && !isGitIndex {
			state.size = info.Size()
			state.changed = info.ModTime().UnixNano()
		}
		return visit(path, state)
	}
	for _, folder := range s.folders {
		if err := filepath.WalkDir(folder, each); err != nil {
			return err
		}
	}
	return nil
}

// isCargoOutput reports whether Cargo builds into a folder. That one is kept between runs, since it holds the
// compiled dependencies, and Cargo builds a crate again when one of its files has a later time.
func isCargoOutput(folder string) bool {
	if filepath.Base(folder) != "target" {
		return false
	}
	_, err := os.Lstat(filepath.Join(folder, ".rustc_info.json"))
	return err == nil
}
