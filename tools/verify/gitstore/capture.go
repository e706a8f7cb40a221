package gitstore

import (
	"context"
	"slices"
	"strings"
)

// Capture fixes the change in the work's folder, and records it as the work's latest.
// It alters no file there. The change has no commit if the folder is not whole.
func (w Work) Capture(ctx context.Context) (Change, error) {
	change, err := w.ReadFolder(ctx)
	if err != nil || change.Commit == "" {
		return Change{}, err
	}
	return change, w.markShipped(ctx, change)
}

// ReadFolder is like Capture, but only looks: the work's latest change stays what it was.
func (w Work) ReadFolder(ctx context.Context) (change Change, err error) {
	defer explain(&err, "read the work folder")
	made, err := w.store().Exists()
	if err != nil || !made {
		return Change{}, err
	}
	unlock, err := w.lockFolder(ctx)
	if err != nil {
		return Change{}, err
	}
	defer unlock()
	return w.readFolder(ctx)
}

// readFolder returns the difference from the recorded base to the folder's files, less what the setup made.
// The caller has the folder's lock.
func (w Work) readFolder(ctx context.Context) (Change, error) {
	base, err := w.baseOfFolder(ctx)
	if err != nil || base == "" {
		return Change{}, err
	}
	l, err := w.store().layoutOf(ctx, base)
	if err != nil {
		return Change{}, err
	}
	all, err := w.store().snapshot(ctx, w.Folder(), l, splitAtNUL(readText(w.forcedFile())))
	if err != nil {
		return Change{}, err
	}
	made, err := w.setupProducts(ctx)
	if err != nil {
		return Change{}, err
	}
	files, leftOut, err := w.store().subtract(ctx, l.files, all, made)
	if err != nil {
		return Change{}, err
	}
	return w.commitChange(ctx, Change{Base: base, Tree: files, LeftOut: leftOut}, l, files)
}

// setupProducts returns what the setup made in the work's folder.
func (w Work) setupProducts(ctx context.Context) (Products, error) {
	after, err := w.ref(ctx, setupRef)
	if err != nil || after == "" {
		return Products{}, err
	}
	start, err := w.store().parentOf(ctx, after)
	if err != nil {
		return Products{}, err
	}
	l, err := w.store().layoutOf(ctx, start)
	if err != nil {
		return Products{}, err
	}
	return Products{before: l.files, after: after.Tree()}, nil
}

// forcedFile lists the new files of the work that git ignores.
// They stay part of the change, as they would in git's own index after `git add --force`.
func (w Work) forcedFile() string { return w.store().workPath(w.ID, "forced") }

func (w Work) writeForced(files []string) error {
	return writeFile(w.forcedFile(), strings.Join(files, "\x00")+"\n")
}

// noteForced records which of the files that a commit adds to its base are ignored in the folder.
func (w Work) noteForced(ctx context.Context, base, commit Commit) error {
	forced, err := w.addedAndIgnored(ctx, base, commit)
	if err != nil {
		return err
	}
	if len(forced) == 0 && !exists(w.forcedFile()) {
		return nil
	}
	return w.writeForced(forced)
}

func (w Work) addedAndIgnored(ctx context.Context, base, commit Commit) ([]string, error) {
	if base == commit {
		return nil, nil
	}
	deltas, err := w.store().git().deltas(ctx, base.Tree(), commit.Tree(), "--diff-filter=A")
	if err != nil {
		return nil, err
	}
	added := map[string]bool{}
	for _, d := range deltas {
		added[d.path] = true
	}
	index, err := w.store().indexInFolder(ctx, w.Folder(), commit.Tree())
	if err != nil {
		return nil, err
	}
	defer index.remove()
	ignored, err := index.git.ignoredInIndex(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(ignored, func(file string) bool { return !added[file] }), nil
}

// ignoredInIndex lists the files of the index that the folder's rules would have git ignore.
func (c command) ignoredInIndex(ctx context.Context) ([]string, error) {
	return c.list(ctx, "ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
}
