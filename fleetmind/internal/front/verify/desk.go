package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// layoutVersion names the folder that has this layout. All of it can be made again, so another layout starts afresh.
//
//	clawcrew/verify/v1/REPOSITORY/caches   what the checks download and build
//	clawcrew/verify/v1/REPOSITORY/N        a desk, with its lock in N.lock
const layoutVersion = "v1"

// desk is a folder in the user's cache that one run has to itself, with a store and room for clean copies.
// Runs at the same time get a desk each, since a store serves one process. They share the repository's caches.
type desk struct {
	// root holds the desks of all repositories.
	root  string
	store gitstore.Store
	lock  *flock.Flock
}

// takeDesk returns the first desk of a repository that is free.
func takeDesk(repo gitstore.Location) (*desk, error) {
	root, err := cacheRoot()
	if err != nil {
		return nil, fmt.Errorf("find your cache folder: %w", err)
	}
	if confinement.Within(root, repo.Dir) {
		return nil, fmt.Errorf("the cache folder %s lies in the repository; set XDG_CACHE_HOME to one outside it", root)
	}
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(repo.Common)))
	shared := filepath.Join(root, layoutVersion, name)
	if err := os.MkdirAll(shared, 0o700); err != nil {
		return nil, fmt.Errorf("make a cache folder: %w", err)
	}
	for n := 1; ; n++ {
		home := filepath.Join(shared, strconv.Itoa(n))
		lock := flock.New(home + ".lock")
		free, err := lock.TryLock()
		if err != nil {
			return nil, fmt.Errorf("lock a cache folder: %w", err)
		}
		if !free {
			continue
		}
		store := gitstore.Store{Home: home, CacheHome: shared, Project: "repo", Repo: repo.Repository, Filtered: true}
		d := &desk{root: root, store: store, lock: lock}
		d.clear() // The last run may have been killed.
		store.ClearLocks()
		return d, nil
	}
}

// cacheRoot returns the real path of our folder in the user's cache. XDG_CACHE_HOME counts on every platform.
func cacheRoot() (string, error) {
	cache := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(cache) {
		usual, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		cache = usual
	}
	return sandbox.Real(filepath.Join(cache, "clawcrew", "verify"))
}

// baseCopy is where the base's files are read.
func (d *desk) baseCopy() string { return filepath.Join(d.store.Home, "base") }

// clear removes the desk's cells and copies. What it cannot remove, the next run tries again.
func (d *desk) clear() {
	cells := filepath.Dir(judge.CellFile(d.store.Home, "any"))
	entries, _ := os.ReadDir(cells) // There is none before the first check.
	for _, entry := range entries {
		cell, _ := sandbox.Find(filepath.Join(cells, entry.Name())) // One that cannot be read is closed all the same.
		_ = cell.Close()
	}
	judge.RemoveCopies(d.store.Home)
	_ = sandbox.RemoveAll(d.baseCopy())
}

// leave clears the desk for the next run. A failure here alters no verdict, and that run tries again.
func (d *desk) leave(ctx context.Context) {
	d.clear()
	if len(d.store.OpenIDs()) > 0 {
		_ = d.store.Compact(ctx) // While the change is open, this packs only a store that has grown untidy.
		_ = d.store.Release(context.WithoutCancel(ctx), changeID)
	}
	_ = d.lock.Close()
}
