package gitstore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// While some work is open, the store is packed only once it has this many loose objects, or this many packs.
const (
	manyLooseObjects = 2000
	manyPacks        = 50
)

// busyGrace is how long an object without a ref is kept while some work is open, which may be about to use it.
const busyGrace = 14 * 24 * time.Hour

// Compact packs the store. While no work is open, it also deletes all that ended work has left.
//
// Packing a large store takes minutes, and the store stays in use meanwhile. So the slow steps hold
// no lock and delete nothing: git packs what has a ref, and then lists what has none. Only the
// deletion of that list holds the locks, and it is called off if the list may be out of date.
func (s Store) Compact(ctx context.Context) (err error) {
	defer explain(&err, "pack the store of %s", s.Project)
	if made, _ := s.Exists(); !made { // Fetching reports a store that cannot be used.
		return nil
	}
	unlock := s.lock(compactLock)
	defer unlock()
	due, err := s.needsPacking(ctx)
	if err != nil || !due {
		return err
	}
	before, err := s.prepareToPack(ctx)
	if err != nil {
		return err
	}
	// Without cruft packs, every object that has no ref ends up loose, where it can be deleted by itself.
	packer := s.git().withoutPersonsConfig().withConfig("gc.cruftPacks=false", "gc.packRefs=false")
	if err := packer.do(ctx, "gc", "--quiet", "--no-prune"); err != nil {
		return err
	}
	cutoff := time.Now()
	if !before.idle {
		cutoff = cutoff.Add(-busyGrace)
	}
	garbage, err := s.listGarbage(ctx, cutoff)
	if err != nil {
		return err
	}
	return s.deleteGarbage(ctx, garbage, cutoff, before)
}

func (s Store) needsPacking(ctx context.Context) (bool, error) {
	out, err := s.git().run(ctx, "count-objects", "--verbose")
	if err != nil {
		return false, err
	}
	counts := map[string]int{}
	for line := range strings.SplitSeq(out, "\n") {
		name, number, _ := strings.Cut(line, ": ")
		counts[name], _ = strconv.Atoi(number)
	}
	if len(s.OpenIDs()) == 0 {
		return counts["count"] > 0, nil
	}
	return counts["count"] > manyLooseObjects || counts["packs"] > manyPacks, nil
}

// usage is all that decides which objects the store needs.
type usage struct {
	idle bool
	refs string
}

// currentUsage is called with the fetch, open and refs locks.
func (s Store) currentUsage(ctx context.Context) (usage, error) {
	refs, err := s.git().run(ctx, "for-each-ref", "--format=%(objectname) %(refname)")
	return usage{idle: len(s.OpenIDs()) == 0, refs: refs}, err
}

// prepareToPack does the quick steps that nothing may run beside, and returns what the store then needs.
func (s Store) prepareToPack(ctx context.Context) (usage, error) {
	unlockFetch := s.lock(fetchLock)
	defer unlockFetch()
	unlockOpen := s.lock(openLock)
	defer unlockOpen()
	if len(s.OpenIDs()) == 0 {
		if err := s.dropLeftovers(ctx); err != nil {
			return usage{}, err
		}
	}
	unlockRefs := s.lock(refsLock)
	defer unlockRefs()
	if err := s.git().do(ctx, "pack-refs", "--all"); err != nil {
		return usage{}, err
	}
	return s.currentUsage(ctx)
}

// dropLeftovers removes what only open work needs.
func (s Store) dropLeftovers(ctx context.Context) error {
	if err := s.dropRefs(ctx, workRefs, 0); err != nil {
		return err
	}
	if err := s.dropRefs(ctx, productRefs, 1); err != nil {
		return err
	}
	return errors.Join(sandbox.RemoveAll(s.path("lfs")), sandbox.RemoveAll(s.path("tmp")))
}

// listGarbage returns the files of the objects from before a time that nothing needs,
// and the temporary files that a killed git may have left.
func (s Store) listGarbage(ctx context.Context, cutoff time.Time) ([]string, error) {
	git := s.git().withoutPersonsConfig() // It may have a gc.recentObjectsHook, which nothing turns off.
	out, err := git.run(ctx, "prune", "--dry-run", "--expire="+cutoff.UTC().Format(time.RFC3339))
	if err != nil {
		return nil, err
	}
	var files []string
	for line := range strings.Lines(out) {
		id, _, _ := strings.Cut(line, " ")
		if len(id) == sha1Length || len(id) == sha256Length {
			files = append(files, filepath.Join(s.Objects(), id[:2], id[2:]))
		}
	}
	temporary, err := fs.Glob(os.DirFS(s.Objects()), "*/tmp_*")
	if err != nil {
		return nil, err
	}
	for _, name := range temporary {
		files = append(files, filepath.Join(s.Objects(), name))
	}
	return files, nil
}

// deleteGarbage deletes nothing if a ref has changed or work has begun, since either may need one of the files.
// The next Compact then tries again.
func (s Store) deleteGarbage(ctx context.Context, files []string, cutoff time.Time, before usage) error {
	for _, kind := range []lockKind{fetchLock, openLock, refsLock} {
		unlock := s.lock(kind)
		defer unlock()
	}
	current, err := s.currentUsage(ctx)
	if err != nil || current != before {
		return err
	}
	for _, file := range files {
		info, err := os.Stat(file)
		if err != nil || info.ModTime().After(cutoff) { // Git touches an object that it would write again.
			continue
		}
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	return nil
}
