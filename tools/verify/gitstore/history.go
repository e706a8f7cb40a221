package gitstore

import (
	"context"
	"strings"
)

// resolve returns the commit that a ref or another revision stands for, or "" if there is none.
func (c command) resolve(ctx context.Context, revision string) (Commit, error) {
	id, err := c.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)
	if answeredNo(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return Commit(id), nil
}

// commitAt returns the commit of a ref that must be there.
func (c command) commitAt(ctx context.Context, ref string) (Commit, error) {
	id, err := c.run(ctx, "rev-parse", "--verify", ref+"^{commit}")
	if err != nil {
		return "", err
	}
	return Commit(id), nil
}

// has reports whether an object is there.
func (c command) has(ctx context.Context, object string) bool {
	return object != "" && c.do(ctx, "cat-file", "-e", object) == nil
}

// contains reports whether a commit is in the history of a revision. One that is not there at all is not.
func (c command) contains(ctx context.Context, revision string, commit Commit) (bool, error) {
	known, err := c.resolve(ctx, string(commit)+"^{commit}")
	if err != nil || known == "" {
		return false, err
	}
	err = c.do(ctx, "merge-base", "--is-ancestor", string(commit), revision)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// commitsIn reads the commits that git has printed, one on each line.
func commitsIn(out string) []Commit {
	var commits []Commit
	for id := range strings.FieldsSeq(out) {
		commits = append(commits, Commit(id))
	}
	return commits
}

// Has reports whether the store has a commit.
func (s Store) Has(ctx context.Context, commit Commit) bool { return s.git().has(ctx, string(commit)) }

// HasTree reports whether the store has a tree.
func (s Store) HasTree(ctx context.Context, tree Tree) bool { return s.git().has(ctx, string(tree)) }

// Contains reports whether a commit is in the history of a tip.
func (s Store) Contains(ctx context.Context, tip, commit Commit) (bool, error) {
	return s.git().contains(ctx, string(tip), commit)
}

// TreeOf returns the id of a commit's tree.
func (s Store) TreeOf(ctx context.Context, commit Commit) (Tree, error) {
	return s.treeID(ctx, commit.Tree())
}

func (s Store) treeID(ctx context.Context, tree Tree) (Tree, error) {
	id, err := s.git().run(ctx, "rev-parse", "--verify", string(tree))
	if err != nil {
		return "", err
	}
	return Tree(id), nil
}

// parentOf returns the id of a commit's first parent, or "" if it has none.
func (s Store) parentOf(ctx context.Context, commit Commit) (Commit, error) {
	return s.git().resolve(ctx, string(commit.Parent()))
}

// findByLine returns the newest commit whose message has a line that matches a basic regular expression,
// or "" if there is none. It looks among the commits that rev-list selects for the other arguments.
func (s Store) findByLine(ctx context.Context, pattern string, revisions ...string) (Commit, error) {
	args := []string{"rev-list", "--max-count=1", "--basic-regexp", "--grep=^" + pattern + "$"}
	id, err := s.git().run(ctx, append(args, revisions...)...)
	return Commit(id), err
}
