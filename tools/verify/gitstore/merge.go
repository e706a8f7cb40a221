package gitstore

import (
	"context"
	"errors"
	"path"
	"slices"
)

// Merge applies the difference from base to commit onto tip, whatever their ancestry.
// The tree has markers in the files that conflict, with tip's side first.
func (s Store) Merge(ctx context.Context, base, commit, tip Commit) (tree Tree, conflicts []string, err error) {
	defer explain(&err, "merge a change")
	return s.mergeTrees(ctx, base.Tree(), commit.Tree(), tip.Tree())
}

// mergeTrees applies the difference from base to changed onto a third tree.
func (s Store) mergeTrees(ctx context.Context, base, changed, onto Tree) (tree Tree, conflicts []string, err error) {
	if base == onto {
		tree, err = s.treeID(ctx, changed)
		return tree, nil, err
	}
	// Before git 2.40, merge-tree takes no base. So both sides are put on a commit
	// that has the base's tree and no history.
	root, err := s.internalCommit(ctx, base)
	if err != nil {
		return "", nil, err
	}
	ours, err := s.internalCommit(ctx, onto, root)
	if err != nil {
		return "", nil, err
	}
	theirs, err := s.internalCommit(ctx, changed, root)
	if err != nil {
		return "", nil, err
	}
	return s.mergeCommits(ctx, ours, theirs)
}

// mergeCommits merges two commits from where their histories part.
// As in `git merge`, the .gitattributes of ours say how, so a change cannot make its own conflicts go away.
func (s Store) mergeCommits(ctx context.Context, ours, theirs Commit) (tree Tree, conflicts []string, err error) {
	folder, remove, err := s.scratch()
	if err != nil {
		return "", nil, err
	}
	defer remove()
	// The person's config could name a merge driver, which would run on a worker's files.
	git := s.git().withoutPersonsConfig().withEnv("GIT_WORK_TREE=" + folder)
	git.dir = folder
	if err := s.writeAttributes(ctx, git, ours.Tree()); err != nil {
		return "", nil, err
	}
	args := []string{"merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(ours), string(theirs)}
	fields, err := git.list(ctx, args...)
	conflicted := answeredNo(err) && len(fields) > 0
	if err != nil && !conflicted {
		return "", nil, err
	}
	if len(fields) == 0 {
		return "", nil, errors.New("git merge-tree printed no tree")
	}
	conflicts = slices.Compact(fields[1:])
	if conflicted && len(conflicts) == 0 { // Git names no file for that conflict.
		conflicts = []string{"a renamed folder"}
	}
	if !conflicted {
		conflicts = nil
	}
	return Tree(fields[0]), conflicts, nil
}

// writeAttributes writes a tree's .gitattributes files into a command's folder.
// That is the one place where every version of git reads them for a merge.
func (s Store) writeAttributes(ctx context.Context, git command, tree Tree) error {
	entries, err := s.filesOf(ctx, tree)
	if err != nil {
		return err
	}
	var lines []string
	for file, e := range entries {
		if path.Base(file) == ".gitattributes" && e.regular() {
			lines = append(lines, e.at(file))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	index, err := s.newIndex(ctx, git, "")
	if err != nil {
		return err
	}
	defer index.remove()
	if err := index.set(ctx, lines); err != nil {
		return err
	}
	return index.git.do(ctx, "checkout-index", "--all")
}

// BroughtBy returns the set of files that merging a commit into a tip would change.
func (s Store) BroughtBy(ctx context.Context, tip, commit Commit) (files map[string]bool, err error) {
	defer explain(&err, "find what a merge brings")
	merged, _, err := s.mergeCommits(ctx, tip, commit)
	if err != nil {
		return nil, err
	}
	deltas, err := s.git().deltas(ctx, tip.Tree(), merged)
	if err != nil {
		return nil, err
	}
	files = map[string]bool{}
	for _, d := range deltas {
		files[d.path] = true
	}
	return files, nil
}

// addsNothing reports whether merging the difference from base to commit onto tip would leave tip as it is.
func (s Store) addsNothing(ctx context.Context, base, commit, tip Commit) (bool, error) {
	merged, conflicts, err := s.Merge(ctx, base, commit, tip)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	return s.sameFiles(ctx, tip.Tree(), merged)
}
