package gitstore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/changeset"
)

// Share puts a change on the work's branch, in the person's repository and in the remote if there is one.
// It returns the name that the branch has in the remote, or else in the repository.
func (w Work) Share(ctx context.Context, change Change, tip Commit) (branch Branch, err error) {
	defer explain(&err, "share the work")
	change, onLine, err := w.carry(ctx, change, tip)
	if err != nil {
		return "", err
	}
	local, err := w.setLocalBranch(ctx, change.Commit)
	if err != nil || !w.Line.hasRemote() {
		return local, err
	}
	// A forge would run an edited workflow with its secrets, on any branch.
	protected, err := w.protectedIn(ctx, change)
	if err != nil {
		return local, err
	}
	if len(protected) > 0 && !w.MayPushProtected {
		return local, nil
	}
	if !onLine {
		return "", fmt.Errorf("it builds on commits that have left %s, and a push would bring them back", w.Line.Branch)
	}
	remote, err := w.pushBranch(ctx, change)
	if _, gitFailed := errors.AsType[*failure](err); gitFailed {
		const reason = "The remote %s did not take the task's branch %s, which is in %s."
		return remote, Troubled(PushRefused, err.Error(), reason, w.repo().Remote, local, w.repo().Dir)
	}
	return remote, err
}

// ShareLocally is like Share, but pushes nothing.
func (w Work) ShareLocally(ctx context.Context, change Change, tip Commit) (Branch, error) {
	w.Line.Store.Repo.Remote = ""
	return w.Share(ctx, change, tip)
}

// protectedIn returns what a change does to protected files.
func (w Work) protectedIn(ctx context.Context, change Change) ([]delta, error) {
	deltas, err := w.store().git().deltas(ctx, change.Base.Tree(), change.Commit.Tree())
	if err != nil {
		return nil, err
	}
	isOrdinary := func(d delta) bool {
		return !changeset.Matches(w.Protect, d.path) && changeset.Protected(d.path) == ""
	}
	return slices.DeleteFunc(deltas, isOrdinary), nil
}

// carry moves a change onto the tip if its base has left the line, so that what the person has
// removed does not come back in its history. It reports false if that would conflict.
func (w Work) carry(ctx context.Context, change Change, tip Commit) (carried Change, onLine bool, err error) {
	onLine, err = w.store().Contains(ctx, tip, change.Base)
	if err != nil || onLine {
		return change, onLine, err
	}
	return w.rebase(ctx, change, tip)
}

// rebase moves a change onto the tip. If that would conflict, it returns the change as it is.
func (w Work) rebase(ctx context.Context, change Change, tip Commit) (rebased Change, moved bool, err error) {
	tree, conflicts, err := w.store().Merge(ctx, change.Base, change.Commit, tip)
	if err != nil || len(conflicts) > 0 {
		return change, false, err
	}
	change.Base = tip
	change.Commit, err = w.commit(ctx, tree, tip)
	return change, true, err
}

// withoutStrays returns a change less the files that no branch should get unasked.
// It names all the changed files that the commit then lacks.
func (w Work) withoutStrays(ctx context.Context, change Change) (rest Change, lacks []string, err error) {
	from := change.Base.Tree()
	to := change.Commit.Tree()
	edits, err := w.store().Edits(ctx, from, to)
	if err != nil {
		return Change{}, nil, err
	}
	strays, err := w.store().Strays(ctx, from, to, edits)
	if err != nil {
		return Change{}, nil, err
	}
	// A file with conflict markers is unfinished work, which is what the branch is for.
	strays = slices.DeleteFunc(strays, func(s changeset.Stray) bool { return s.Reason == changeset.HasMarkers })
	lacks = slices.Clone(change.InSubmodules)
	if len(strays) == 0 {
		return change, lacks, nil
	}
	for _, stray := range strays {
		lacks = append(lacks, stray.Path)
	}
	strayEdits := slices.DeleteFunc(edits, func(e Edit) bool { return !changeset.Covers(strays, e.Path) })
	tree, err := w.store().Without(ctx, to, strayEdits)
	if err != nil {
		return Change{}, nil, err
	}
	change.Commit, err = w.commit(ctx, tree, change.Base)
	return change, lacks, err
}
