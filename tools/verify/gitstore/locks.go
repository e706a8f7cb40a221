package gitstore

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// lockKind names something that this process does one at a time in a store, because git would fail the second.
type lockKind int

// Code that needs several locks takes them in this order.
const (
	compactLock lockKind = iota // packing the store
	forwardLock                 // moving the person's branch
	fetchLock                   // fetching into the store
	openLock                    // opening an id, which must not happen while the store is emptied
	refsLock                    // changing refs, since each deletion locks packed-refs
)

type lockKey struct {
	store string
	kind  lockKind
}

// locks maps a lockKey to its *sync.Mutex. They live here because a Store is a value that is copied freely.
var locks sync.Map

func (s Store) lock(kind lockKind) (unlock func()) {
	found, _ := locks.LoadOrStore(lockKey{store: s.path(), kind: kind}, new(sync.Mutex))
	mutex := found.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// ClearLocks removes the lock files that a killed git has left in the store.
// Call it before this process uses the store.
func (s Store) ClearLocks() {
	removeIfLock := func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if path == s.Objects() || path == s.path("lfs") {
			return fs.SkipDir
		}
		if !entry.IsDir() && strings.HasSuffix(path, ".lock") {
			_ = os.Remove(path) // A lock that stays is named by the command that it stops.
		}
		return nil
	}
	_ = filepath.WalkDir(s.path(), removeIfLock)
}
