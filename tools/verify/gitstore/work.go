package gitstore

import (
	"context"
	"slices"
)

// Work is one change on its way to a line. Under its id, the store keeps its folder and all that it needs.
type Work struct {
	Line Line
	ID   string
	// Message is the message of each commit that holds the work so far. It must have a WorkTrailer.
	Message string
	// Protect are globs of the project's own protected files. See [changeset.Protected] for the others.
	Protect []string
	// MayPushProtected says that a person has approved the change, and so its protected files may reach the remote.
	MayPushProtected bool
	// CheckedOn is a tip that the work has been checked on, if any. It helps to find a base that was not recorded.
	CheckedOn Commit
}

// Change is the difference from a base to the files of a folder.
type Change struct {
	// Base is the commit that the folder was made from, or last brought up to.
	Base Commit
	// Tree has the folder's files, with those of its submodules.
	Tree Tree
	// Commit has the change on top of Base, less what commands make. Without it there is no change.
	Commit Commit
	// LeftOut are new files that count as made by those commands, although they made others or other content.
	LeftOut []string
	// InSubmodules are changed files that Commit cannot hold.
	InSubmodules []string
}

func (w Work) store() Store { return w.Line.Store }

func (w Work) repo() Repository { return w.Line.repo() }

// ref returns what one of the work's refs holds, or "".
func (w Work) ref(ctx context.Context, name string) (Commit, error) {
	return w.store().git().resolve(ctx, workRef(w.ID, name))
}

func (w Work) setRefs(ctx context.Context, named refUpdates) error {
	return w.store().setWorkRefs(ctx, w.ID, named)
}

func (w Work) keep(ctx context.Context, commit Commit) error {
	return w.store().Keep(ctx, w.ID, commit, "")
}

// commit makes a commit that holds the work so far.
func (w Work) commit(ctx context.Context, tree Tree, parents ...Commit) (Commit, error) {
	return w.store().commit(ctx, tree, w.Message, parents...)
}

// markShipped records a change as the work's latest.
func (w Work) markShipped(ctx context.Context, change Change) error {
	return w.setRefs(ctx, refUpdates{shippedRef: change.Commit})
}

// IsEmpty reports whether a change leaves its base as it is.
func (s Store) IsEmpty(ctx context.Context, change Change) (bool, error) {
	if len(change.InSubmodules) > 0 {
		return false, nil
	}
	return s.sameFiles(ctx, change.Base.Tree(), change.Commit.Tree())
}

// Trim returns a change less what commands make of its base, and records that as the work's latest.
// It needs only the work's store, id and message.
func (w Work) Trim(ctx context.Context, change Change, made Products) (trimmed Change, err error) {
	defer explain(&err, "take what the commands make out of the change")
	base, err := w.store().layoutOf(ctx, change.Base)
	if err != nil {
		return Change{}, err
	}
	files, leftOut, err := w.store().subtract(ctx, base.files, change.Tree, made)
	if err != nil {
		return Change{}, err
	}
	if files == change.Tree {
		return change, nil
	}
	change.LeftOut = sortedSet(slices.Concat(change.LeftOut, leftOut))
	trimmed, err = w.commitChange(ctx, change, base, files)
	if err != nil {
		return Change{}, err
	}
	return trimmed, w.markShipped(ctx, trimmed)
}

func sortedSet(paths []string) []string { return slices.Compact(slices.Sorted(slices.Values(paths))) }

// commitChange gives a change the commit that has some files on its base, less what they do to submodules.
func (w Work) commitChange(ctx context.Context, change Change, base layout, files Tree) (Change, error) {
	deltas, err := w.store().git().deltas(ctx, base.files, files)
	if err != nil {
		return Change{}, err
	}
	var outside []string
	change.InSubmodules = nil
	for _, d := range deltas {
		if base.inModule(d.path) {
			change.InSubmodules = append(change.InSubmodules, d.path)
		} else {
			outside = append(outside, d.now.at(d.path))
		}
	}
	tree := files
	if len(base.modules) > 0 || len(change.InSubmodules) > 0 {
		tree, err = w.store().editTree(ctx, base.commit.Tree(), outside)
		if err != nil {
			return Change{}, err
		}
	}
	change.Commit, err = w.commit(ctx, tree, change.Base)
	if err != nil {
		return Change{}, err
	}
	return change, w.store().Keep(ctx, w.ID, change.Commit, change.Tree)
}

// changeBetween returns the difference between any two commits as a change of this work.
func (w Work) changeBetween(ctx context.Context, base, commit Commit) (Change, error) {
	l, err := w.store().layoutOf(ctx, commit)
	if err != nil {
		return Change{}, err
	}
	files, err := w.store().treeID(ctx, l.files)
	if err != nil {
		return Change{}, err
	}
	own, err := w.commit(ctx, commit.Tree(), base)
	if err != nil {
		return Change{}, err
	}
	return Change{Base: base, Tree: files, Commit: own}, w.store().Keep(ctx, w.ID, own, files)
}

// Recall gets a captured change that the store lacks from the person's repository, which has a copy of
// any that was shared. The result has no commit if the change is lost.
func (w Work) Recall(ctx context.Context, change Change) (recalled Change, err error) {
	defer explain(&err, "recall the change from %s", w.repo().Dir)
	if !w.repo().git().has(ctx, string(change.Commit)) {
		return Change{}, nil
	}
	if err := w.takeCommit(ctx, change.Commit); err != nil {
		return Change{}, err
	}
	if change.Base == "" { // It was made in a worktree.
		change.Base, err = w.forkPoint(ctx, change.Commit)
		if err != nil {
			return Change{}, err
		}
	}
	recalled, err = w.changeBetween(ctx, change.Base, change.Commit)
	if err != nil {
		return Change{}, err
	}
	return recalled, w.markShipped(ctx, recalled)
}

// takeCommit fetches a commit from the person's repository, and keeps it.
func (w Work) takeCommit(ctx context.Context, commit Commit) error {
	if err := w.store().openID(w.ID); err != nil {
		return err
	}
	unlock := w.store().lock(fetchLock)
	defer unlock()
	return w.store().fetchFromFolder(ctx, w.repo().Dir, refspec(string(commit), keptRef(w.ID, commit)))
}

// downloadCommit fetches a commit from the remote, and keeps it.
func (w Work) downloadCommit(ctx context.Context, commit Commit) error {
	if err := w.store().openID(w.ID); err != nil {
		return err
	}
	unlock := w.store().lock(fetchLock)
	defer unlock()
	return w.store().fetchFromRemote(ctx, w.repo().Remote, refspec(string(commit), keptRef(w.ID, commit)))
}
