package gitstore

import (
	"cmp"
	"context"
)

// HandOver shares the change in the work's folder, for another machine to start from.
// Strays stay behind, and so do changes to protected files if there is a remote.
func (w Work) HandOver(ctx context.Context) (err error) {
	defer explain(&err, "hand the work over")
	tip, change, err := w.tipAndFolder(ctx)
	if err != nil || change.Commit == "" {
		return err
	}
	change, lacks, err := w.withoutStrays(ctx, change)
	if err != nil {
		return err
	}
	if w.Line.hasRemote() {
		var protected []string
		change, protected, err = w.withoutProtected(ctx, change)
		if err != nil {
			return err
		}
		lacks = append(lacks, protected...)
	}
	if _, err := w.Share(ctx, change, tip); err != nil {
		return err
	}
	if len(lacks) > 0 { // The folder still has the only copy of those.
		return nil
	}
	return w.setRefs(ctx, refUpdates{handedRef: Commit(change.Tree)})
}

// handedTree returns the files that HandOver has shared whole, or "".
func (w Work) handedTree(ctx context.Context) (Tree, error) {
	id, err := w.ref(ctx, handedRef)
	return Tree(id), err
}

// withoutProtected returns a change less what it does to protected files, and names those.
func (w Work) withoutProtected(ctx context.Context, change Change) (rest Change, paths []string, err error) {
	protected, err := w.protectedIn(ctx, change)
	if err != nil || len(protected) == 0 {
		return change, nil, err
	}
	var lines []string
	for _, d := range protected {
		paths = append(paths, d.path)
		lines = append(lines, d.undone())
	}
	tree, err := w.store().editTree(ctx, change.Commit.Tree(), lines)
	if err != nil {
		return Change{}, nil, err
	}
	change.Commit, err = w.commit(ctx, tree, change.Base)
	return change, paths, err
}

// tipAndFolder returns the line's tip, and the change in the work's folder if that is whole.
func (w Work) tipAndFolder(ctx context.Context) (Commit, Change, error) {
	tip, err := w.Line.Tip(ctx)
	if err != nil {
		return "", Change{}, err
	}
	if _, err := w.OpenFolder(ctx); err != nil {
		return "", Change{}, err
	}
	change, err := w.ReadFolder(ctx)
	return tip, change, err
}

// SoFar returns the latest state of the work that is outside its folder, or an empty change on the tip.
// It is new if it comes from the remote, and this store has not seen it before.
func (w Work) SoFar(ctx context.Context, tip Commit) (change Change, isNew bool, err error) {
	defer explain(&err, "find the work so far")
	commit, isNew, err := w.fetchLatest(ctx)
	if err != nil {
		return Change{}, false, err
	}
	if commit == "" {
		return Change{Base: tip, Commit: tip}, false, nil
	}
	base, err := w.baseOf(ctx, commit)
	if err != nil {
		return Change{}, false, err
	}
	change, err = w.changeBetween(ctx, base, commit)
	return change, isNew, err
}

// fetchLatest gets the store the work's latest commit. In order, that is: something new on its branch in
// the remote, the last change captured here, its branch in the person's repository, or its branch in the remote.
func (w Work) fetchLatest(ctx context.Context) (commit Commit, isNew bool, err error) {
	var remote Commit
	if w.Line.hasRemote() {
		found, err := w.remoteBranches(ctx)
		if err != nil {
			return "", false, err
		}
		remote = w.newestAmong(found)
		if remote != "" && !w.isOurs(ctx, remote) {
			return remote, true, w.downloadCommit(ctx, remote)
		}
	}
	shipped, err := w.ref(ctx, shippedRef)
	if err != nil || shipped != "" {
		return shipped, false, err
	}
	found, err := w.localBranches(ctx)
	if err != nil {
		return "", false, err
	}
	commit = cmp.Or(w.newestAmong(found), remote)
	if commit == remote {
		return commit, false, nil
	}
	return commit, false, w.takeCommit(ctx, commit)
}

// baseOf returns the base of what the work's branch holds.
// Our own commit there lies on that base, whatever a person has added.
func (w Work) baseOf(ctx context.Context, commit Commit) (Commit, error) {
	ours, err := w.store().findByLine(ctx, WorkTrailer+w.ID, string(commit), "^"+tipRef)
	if err != nil {
		return "", err
	}
	if ours == "" {
		return w.forkPoint(ctx, commit)
	}
	return w.store().parentOf(ctx, ours)
}
