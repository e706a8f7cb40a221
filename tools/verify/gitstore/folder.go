package gitstore

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// A work's folder is whole if the store has its base. Only a whole folder has a change:
// one that is half made or half removed would pass for a change that deletes files.

// Folder returns the path of the work's folder on this machine.
func (w Work) Folder() string { return filepath.Join(w.store().Home, "work", w.ID) }

// lockFolder keeps all others from the work's folder, also in other processes.
func (w Work) lockFolder(ctx context.Context) (unlock func(), err error) {
	if err := w.store().openID(w.ID); err != nil {
		return nil, err
	}
	lock := flock.New(w.store().workPath(w.ID, "flock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil
}

// OpenFolder reports whether the work has a whole folder here. It first finishes what a crash has cut
// short, and makes a clone of a worktree. Call [Line.Tip] before it.
func (w Work) OpenFolder(ctx context.Context) (whole bool, err error) {
	defer explain(&err, "open the work folder")
	unlock, err := w.lockFolder(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := w.convertWorktree(ctx); err != nil {
		return false, err
	}
	base, err := w.baseOfFolder(ctx)
	if err != nil || base == "" {
		return false, err
	}
	if !exists(filepath.Join(w.Folder(), ".git")) { // Its worker has removed it.
		return true, w.renewClone(ctx)
	}
	return true, nil
}

// baseOfFolder returns "" unless the folder is whole. The caller has the folder's lock.
func (w Work) baseOfFolder(ctx context.Context) (Commit, error) {
	info, err := os.Lstat(w.Folder())
	if err != nil || !info.IsDir() {
		return "", nil
	}
	if err := w.finishCatchUp(ctx); err != nil {
		return "", err
	}
	return w.ref(ctx, baseRef)
}

// cloneRefs names the branch of the work's clone so that it cannot clash with the line's.
func (w Work) cloneRefs(base Commit) cloneRefs {
	refs := cloneRefs{head: w.Branch(), line: w.Line.Branch, tip: base}
	if w.Line.Branch == branchFolder {
		refs.head = w.branchNames()[1]
	}
	return refs
}

// renewClone gives a whole folder a new .git, in which its change is one commit.
func (w Work) renewClone(ctx context.Context) error {
	change, err := w.readFolder(ctx)
	if err != nil {
		return err
	}
	l, err := w.store().layoutOf(ctx, change.Commit)
	if err != nil {
		return err
	}
	return w.store().makeClone(ctx, w.Folder(), l, w.cloneRefs(change.Base), "")
}

// MakeFolder gives the work a new folder that holds a change, and then calls setup, if there is one. What
// setup makes is never part of the work's change. An earlier folder is set aside if it has files of its own.
func (w Work) MakeFolder(ctx context.Context, start Change, setup func() error) (err error) {
	defer explain(&err, "make the work folder")
	unlock, err := w.lockFolder(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	precious, err := w.holdsOnlyCopy(ctx)
	if err != nil {
		return err
	}
	if precious {
		if err := w.setAside(); err != nil {
			return err
		}
	}
	making := refUpdates{makingRef: start.Commit, baseRef: "", setupRef: "", leavingRef: "", arrivingRef: ""}
	if err := w.setRefs(ctx, making); err != nil {
		return err
	}
	if err := makeEmpty(w.Folder()); err != nil {
		return err
	}
	if err := w.store().checkOut(ctx, w.Folder(), "", start.Commit, w.cloneRefs(start.Base)); err != nil {
		return err
	}
	if err := w.noteForced(ctx, start.Base, start.Commit); err != nil {
		return err
	}
	afterSetup, err := w.runSetup(ctx, start.Commit, setup)
	if err != nil {
		return err
	}
	whole := refUpdates{makingRef: "", baseRef: start.Base, setupRef: afterSetup}
	whole[keptRefs+string(start.Commit)] = start.Commit
	return w.setRefs(ctx, whole)
}

// runSetup returns a commit on start that has the folder's files after the setup, or "" if there is no setup.
func (w Work) runSetup(ctx context.Context, start Commit, setup func() error) (Commit, error) {
	if setup == nil {
		return "", nil
	}
	if err := setup(); err != nil {
		return "", err
	}
	made, err := w.store().FindProducts(ctx, w.Folder(), start)
	if err != nil {
		return "", err
	}
	return w.store().internalCommit(ctx, made.after, start)
}

// holdsOnlyCopy reports whether the folder may have the only copy of something.
// One that is half made does not, and nor does one that is as it was handed over.
func (w Work) holdsOnlyCopy(ctx context.Context) (bool, error) {
	making, err := w.ref(ctx, makingRef)
	if err != nil {
		return false, err
	}
	if making != "" || !exists(w.Folder()) {
		return false, nil
	}
	change, err := w.readFolder(ctx)
	if err != nil {
		return false, err
	}
	if change.Commit == "" { // It cannot be compared with anything.
		return true, nil
	}
	handed, err := w.handedTree(ctx)
	if err != nil {
		return false, err
	}
	return change.Tree != handed, nil
}

// KeptFolder returns where the work's folder would be set aside.
func (w Work) KeptFolder() string {
	first := filepath.Join(w.store().Home, "kept", w.ID)
	path := first
	for n := 2; exists(path); n++ {
		path = fmt.Sprintf("%s-%d", first, n)
	}
	return path
}

// setAside moves the folder to where nothing removes it.
func (w Work) setAside() error {
	path := w.KeptFolder()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.Rename(w.Folder(), path)
}

// RemoveFolder removes all that we have of an ended work. Call Save before it.
// With keep, the folder is moved to KeptFolder instead.
func (w Work) RemoveFolder(ctx context.Context, keep bool) (err error) {
	defer explain(&err, "remove the work folder")
	if keep {
		if err := w.setAside(); err != nil {
			return err
		}
	}
	// If a crash leaves it half removed, it counts as half made. Any commit will do to say so.
	if err := w.setRefs(ctx, refUpdates{baseRef: "", makingRef: tipRef}); err != nil {
		return err
	}
	if err := sandbox.RemoveAll(w.Folder()); err != nil {
		return err
	}
	return w.store().Release(ctx, w.ID)
}
