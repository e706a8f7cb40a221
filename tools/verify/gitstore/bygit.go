package gitstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// This file has the changes that git makes by itself, with no folder: merges and reverts.

// MissingCommit is the error for a commit that neither the store, the repository nor the remote has.
type MissingCommit struct{ Commit Commit }

func (m *MissingCommit) Error() string {
	return fmt.Sprintf("the commit %s is no longer to be had", m.Commit)
}

// MakeMerge merges a commit into a tip, and records that as the work's latest change.
// Files that conflict have markers.
func (w Work) MakeMerge(ctx context.Context, tip, other Commit) (change Change, conflicts []string, err error) {
	defer explain(&err, "make the merge")
	if err := w.keep(ctx, other); err != nil {
		return Change{}, nil, err
	}
	tree, conflicts, err := w.store().mergeCommits(ctx, tip, other)
	if err != nil {
		return Change{}, nil, err
	}
	change, err = w.shipTree(ctx, tree, tip)
	return change, conflicts, err
}

// MakeRevert takes some commits off a tip, the newest first, and records that as the work's latest change.
// Files that conflict have markers. The error may be a [*MissingCommit].
func (w Work) MakeRevert(ctx context.Context, tip Commit, commits []Commit) (_ Change, conflicts []string, err error) {
	defer explain(&err, "make the revert")
	for _, commit := range commits {
		if err := w.findCommit(ctx, commit); err != nil {
			return Change{}, nil, err
		}
	}
	commits, err = w.store().newestFirst(ctx, commits)
	if err != nil {
		return Change{}, nil, err
	}
	tree := tip.Tree()
	for _, commit := range commits {
		reverted, more, err := w.store().mergeTrees(ctx, commit.Tree(), commit.Parent().Tree(), tree)
		if err != nil {
			return Change{}, nil, err
		}
		tree = reverted
		conflicts = append(conflicts, more...)
	}
	change, err := w.shipTree(ctx, tree, tip)
	return change, sortedSet(conflicts), err
}

// shipTree records a tree on a tip as the work's latest change.
func (w Work) shipTree(ctx context.Context, tree Tree, tip Commit) (Change, error) {
	commit, err := w.store().internalCommit(ctx, tree, tip)
	if err != nil {
		return Change{}, err
	}
	change, err := w.changeBetween(ctx, tip, commit)
	if err != nil {
		return Change{}, err
	}
	return change, w.markShipped(ctx, change)
}

// newestFirst sorts commits by the length of their history, which unlike their dates cannot be wrong.
func (s Store) newestFirst(ctx context.Context, commits []Commit) ([]Commit, error) {
	depths := map[Commit]int{}
	for _, commit := range commits {
		count, err := s.git().run(ctx, "rev-list", "--count", string(commit))
		if err != nil {
			return nil, err
		}
		depths[commit], _ = strconv.Atoi(count) // Git prints a number.
	}
	deepestFirst := func(a, b Commit) int { return cmp.Or(cmp.Compare(depths[b], depths[a]), cmp.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(depths), deepestFirst), nil
}

// findCommit gets the store a commit, even one that a rebase or a squash has taken out of the line's history.
func (w Work) findCommit(ctx context.Context, commit Commit) error {
	if err := w.store().openID(w.ID); err != nil { // So Compact cannot delete it between the look and the keeping.
		return err
	}
	if w.store().Has(ctx, commit) {
		return w.keep(ctx, commit)
	}
	if w.repo().git().has(ctx, string(commit)) {
		return w.takeCommit(ctx, commit)
	}
	if w.Line.hasRemote() {
		if err := w.downloadCommit(ctx, commit); err == nil {
			return nil
		}
	}
	return &MissingCommit{Commit: commit}
}
