package repo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
)

// A task's refs in the store. They say what its folder is, which no other gateway can know.
const (
	baseRef   = "base"   // the commit that the folder's change is measured from; only a whole folder has one
	makingRef = "making" // the commit that a folder is being made from
	setupRef  = "setup"  // the files after the setup, on the commit that it ran on
	// While a folder is brought up to date, its files are on their way from one commit to another.
	leavingRef, arrivingRef = "leaving", "arriving"

	shippedRef = "shipped" // the last change that was shipped
	handedRef  = "handed"  // the files that another gateway was given
	checkedRef = "checked" // the last merge that the checks ran on
	landingRef = "landing" // the commit that the branch is to move to
	keptRefs   = "kept/"   // each commit that a record or the task's branch has named
)

func taskRef(id, name string) string { return "refs/tasks/" + id + "/" + name }

func (r Repo) taskRef(ctx context.Context, id, name string) (string, error) {
	return r.store().resolve(ctx, taskRef(id, name))
}

// setTaskRefs is setRefs for some of a task's own.
func (r Repo) setTaskRefs(ctx context.Context, id string, names map[string]string) error {
	refs := map[string]string{}
	for name, value := range names {
		refs[taskRef(id, name)] = value
	}
	return cmp.Or(os.MkdirAll(r.storePath("tasks", id), 0o700), r.setRefs(ctx, refs))
}

// keep has the store hold objects for as long as a task is open.
func (r Repo) keep(ctx context.Context, id string, objects ...string) error {
	names := map[string]string{}
	for _, object := range objects {
		names[keptRefs+object] = object
	}
	return r.setTaskRefs(ctx, id, names)
}

// lockFolder keeps all others from a task's folder, also in the command line's process.
func (r Repo) lockFolder(ctx context.Context, id string) (unlock func(), err error) {
	if err := os.MkdirAll(r.storePath("tasks", id), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(r.storePath("tasks", id, "flock"))
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, err
}

// Folder returns the path of a task's folder on this gateway.
func (r Repo) Folder(id string) string { return filepath.Join(r.Home, "work", id) }

// OpenFolder reports whether a task has a whole folder here. It first finishes what a crash has cut
// short, and makes a clone of a worktree. Call Tip before it.
func (r Repo) OpenFolder(ctx context.Context, t *task.Task) (whole bool, err error) {
	unlock, err := r.lockFolder(ctx, t.ID)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := r.convertWorktree(ctx, t); err != nil {
		return false, err
	}
	base, err := r.baseOfFolder(ctx, t.ID)
	if base != "" && err == nil && !exists(filepath.Join(r.Folder(t.ID), ".git")) { // Its worker has removed it.
		err = r.renewGitDirs(ctx, t)
	}
	return base != "", err
}

// baseOfFolder returns "" unless the folder is whole. The caller has the folder's lock.
func (r Repo) baseOfFolder(ctx context.Context, id string) (string, error) {
	if info, err := os.Lstat(r.Folder(id)); err != nil || !info.IsDir() {
		return "", nil
	}
	if err := r.finishCatchUp(ctx, id); err != nil {
		return "", err
	}
	return r.taskRef(ctx, id, baseRef)
}

// cloneRefs names a clone's branch so that it cannot clash with the project's.
func (r Repo) cloneRefs(id, base string) refs {
	if r.Branch == "fleetmind" {
		return refs{taskBranches(id)[1], base}
	}
	return refs{taskBranches(id)[0], base}
}

// renewGitDirs gives a whole folder a new .git, in which its change is one commit.
func (r Repo) renewGitDirs(ctx context.Context, t *task.Task) error {
	c, err := r.readFolder(ctx, t)
	if err != nil {
		return err
	}
	l, err := r.layoutOf(ctx, c.Commit)
	if err != nil {
		return err
	}
	return r.addGitDirs(ctx, r.Folder(t.ID), l, r.cloneRefs(t.ID, c.Base), "")
}

// MakeFolder gives a task a new folder that holds some work, and calls setup, if there is one, on it.
// What that makes is never part of the task's change. A folder that is there already is set aside, unless it is half made.
func (r Repo) MakeFolder(ctx context.Context, t *task.Task, work task.Content, setup func() error) error {
	unlock, err := r.lockFolder(ctx, t.ID)
	if err != nil {
		return err
	}
	defer unlock()
	folder := r.Folder(t.ID)
	if unknown, err := r.holdsUnknownFiles(ctx, t); err != nil {
		return err
	} else if unknown {
		if _, err := r.setAside(t.ID); err != nil {
			return err
		}
	}
	unlockFetch := r.lock("fetch") // Compact may be deleting all that has no ref.
	err = r.setTaskRefs(
		ctx,
		t.ID,
		map[string]string{makingRef: work.Commit, baseRef: "", setupRef: "", leavingRef: "", arrivingRef: ""},
	)
	unlockFetch()
	if err != nil {
		return err
	}
	if err := cmp.Or(confine.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	if err := r.checkOut(ctx, folder, "", work.Commit, r.cloneRefs(t.ID, work.Base)); err != nil {
		return err
	}
	if err := r.noteForced(ctx, t.ID, work.Base, work.Commit); err != nil {
		return err
	}
	var made string
	if setup != nil {
		if err := setup(); err != nil {
			return err
		}
		products, err := r.NoteProducts(ctx, folder, work.Commit, nil, false)
		if err != nil {
			return err
		}
		if made, err = r.note(ctx, products.after, work.Commit); err != nil {
			return err
		}
	}
	return r.setTaskRefs(
		ctx,
		t.ID,
		map[string]string{makingRef: "", baseRef: work.Base, setupRef: made, keptRefs + work.Commit: work.Commit},
	)
}

// holdsUnknownFiles reports whether a folder that is to be replaced may have the only copy of something.
func (r Repo) holdsUnknownFiles(ctx context.Context, t *task.Task) (bool, error) {
	if making, err := r.taskRef(ctx, t.ID, makingRef); making != "" || err != nil || !exists(r.Folder(t.ID)) {
		return false, err
	}
	c, err := r.readFolder(ctx, t)
	if c.Commit == "" || err != nil {
		return true, err
	}
	handed, err := r.taskRef(ctx, t.ID, handedRef)
	return c.Tree != handed, err
}

// setAside moves a task's folder to where nothing removes it.
func (r Repo) setAside(id string) (string, error) {
	path := r.KeptFolder(id)
	return path, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.Rename(r.Folder(id), path))
}

// KeptFolder returns where a task's folder would be set aside.
func (r Repo) KeptFolder(id string) string {
	path := filepath.Join(r.Home, "kept", id)
	for n := 2; exists(path); n++ {
		path = filepath.Join(r.Home, "kept", fmt.Sprint(id, "-", n))
	}
	return path
}

// noteForced records the new files of some work that git ignores. They stay part of the change, as they would in git's own index.
func (r Repo) noteForced(ctx context.Context, id, base, commit string) error {
	var forced []string
	if base != commit {
		added, err := r.store().deltas(ctx, base, commit, "--diff-filter=A")
		if err != nil {
			return err
		}
		if forced, err = r.ignored(ctx, r.Folder(id), commit); err != nil {
			return err
		}
		forced = slices.DeleteFunc(forced, func(file string) bool {
			return !slices.ContainsFunc(added, func(d delta) bool { return d.path == file })
		})
	}
	if path := r.storePath("tasks", id, "forced"); len(forced) > 0 || exists(path) {
		return writeFile(path, strings.Join(forced, "\x00")+"\n")
	}
	return nil
}

// ignored lists the files of a tree that a folder's rules would have git ignore.
func (r Repo) ignored(ctx context.Context, folder, tree string) ([]string, error) {
	git, err := r.inFolder(ctx, folder)
	if err != nil {
		return nil, err
	}
	git, _, done, err := r.withIndex(ctx, git, tree)
	if err != nil {
		return nil, err
	}
	defer done()
	return git.list(ctx, "ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
}

// RemoveFolder removes all that we have of an ended task, once SaveWork has run. With keep, the folder is set aside instead.
func (r Repo) RemoveFolder(ctx context.Context, id string, keep bool) error {
	if keep {
		if _, err := r.setAside(id); err != nil {
			return err
		}
	}
	// Half removed, it must not pass for a change that deletes files.
	if err := r.setTaskRefs(ctx, id, map[string]string{baseRef: "", makingRef: tipRef}); err != nil {
		return err
	}
	if err := confine.RemoveAll(r.Folder(id)); err != nil {
		return err
	}
	if err := r.dropRefs(ctx, "refs/tasks/"+id, 0); err != nil {
		return err
	}
	return os.RemoveAll(r.storePath("tasks", id))
}
