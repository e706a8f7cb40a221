package gitstore

import (
	"cmp"
	"context"
)

// This file is for a side line: a Line with a Start.

// sideRef is where the store has a side line's own branch.
func (l Line) sideRef() string { return "refs/plans/" + string(l.Branch) }

// startLine returns the line that a side line starts from.
func (l Line) startLine() Line { return Line{Store: l.Store, Branch: l.Start} }

func (l Line) sideTip(ctx context.Context) (Commit, error) {
	start, err := l.startLine().Tip(ctx)
	if err != nil {
		return "", err
	}
	own, err := l.OwnTip(ctx)
	if err != nil {
		return "", err
	}
	return cmp.Or(own, start), nil
}

// OwnTip fetches a side line's own branch, and returns its commit, or "" if the remote has no such branch.
// Call Tip before it.
func (l Line) OwnTip(ctx context.Context) (tip Commit, err error) {
	defer explain(&err, "fetch the branch %s", l.Branch)
	unlock := l.Store.lock(fetchLock)
	defer unlock()
	// With a pattern, a missing branch is no error, and is pruned.
	wanted := refspec(l.Branch.ref()+"*", l.sideRef()+"*")
	if err := l.Store.fetchFromRemote(ctx, l.repo().Remote, wanted); err != nil {
		return "", l.whyNoTip(ctx, err)
	}
	return l.Store.git().resolve(ctx, l.sideRef())
}

// Fork says how a side line stands to a branch that it is to be merged into.
type Fork struct {
	// Tip is the side line's tip, and BaseTip that of the other branch.
	Tip, BaseTip Commit
	// Point is the last commit that both have.
	Point Commit
}

// ForkFrom fetches a side line and another branch, and compares them.
func (l Line) ForkFrom(ctx context.Context, base Branch) (fork Fork, err error) {
	defer explain(&err, "compare %s with %s", l.Branch, base)
	tip, err := l.Tip(ctx)
	if err != nil {
		return Fork{}, err
	}
	var baseTip Commit
	if base == l.Start { // Tip has just fetched that.
		baseTip, err = l.Store.git().commitAt(ctx, tipRef)
	} else {
		baseTip, err = l.TipOf(ctx, base)
	}
	if err != nil {
		return Fork{}, err
	}
	point, err := l.Store.git().run(ctx, "merge-base", string(tip), string(baseTip))
	if err != nil {
		return Fork{}, err
	}
	return Fork{Tip: tip, BaseTip: baseTip, Point: Commit(point)}, nil
}

// RemoveBranch deletes a side line's branch from the remote, if it is still at the commit that was merged.
// It reports whether the branch is gone.
func (l Line) RemoveBranch(ctx context.Context, merged Commit) (gone bool, err error) {
	defer explain(&err, "delete the branch %s", l.Branch)
	if _, err := l.startLine().Tip(ctx); err != nil {
		return false, err
	}
	tip, err := l.OwnTip(ctx)
	if err != nil {
		return false, err
	}
	if tip != merged {
		return tip == "", nil
	}
	if err := l.Store.push(ctx, l.Branch, merged, ""); err != nil {
		return false, err
	}
	return true, nil
}

// Forget lets the store drop a side line's branch.
func (l Line) Forget(ctx context.Context) (err error) {
	defer explain(&err, "forget the branch %s", l.Branch)
	return l.Store.setRefs(ctx, refUpdates{l.sideRef(): ""})
}
