package gitstore

import (
	"context"
	"io"
	"strings"
)

// Patch is the difference from a commit to a tree, in a repository that has both.
type Patch struct {
	// Conflicted says that the earlier side has the markers of a conflict.
	Conflicted bool

	git      command
	from, to Tree
}

// FindPatch looks for a difference in the store, and then in the person's repository,
// which may still have what the store has let go of.
func (s Store) FindPatch(ctx context.Context, from Commit, to Tree) (patch Patch, found bool) {
	for _, git := range []command{s.git(), s.Repo.git()} {
		if git.has(ctx, string(to)) {
			return Patch{git: git, from: from.Tree(), to: to}, true
		}
	}
	return Patch{}, false
}

// Interdiff returns what a patch does beyond an earlier change. That change is first put on the patch's
// base, so that what others have landed meanwhile does not show. The store must have both.
func (s Store) Interdiff(ctx context.Context, earlier Change, later Patch) (patch Patch, found bool, err error) {
	defer explain(&err, "compare a change with an earlier one")
	if earlier.Base == "" || !s.Has(ctx, earlier.Commit) || !s.HasTree(ctx, later.to) {
		return Patch{}, false, nil
	}
	moved, conflicts, err := s.mergeTrees(ctx, earlier.Base.Tree(), earlier.Commit.Tree(), later.from)
	if err != nil {
		return Patch{}, false, err
	}
	return Patch{Conflicted: len(conflicts) > 0, git: s.git(), from: moved, to: later.to}, true, nil
}

// Print writes the whole patch.
func (p Patch) Print(ctx context.Context, w io.Writer) error {
	p.git.output = w
	return p.git.do(ctx, diffTree(p.from, p.to, "--patch", "--find-renames", "--no-color")...)
}

// Head returns the whole lines among the patch's first limit bytes, and how many bytes that leaves out.
func (p Patch) Head(ctx context.Context, limit int) (lines string, more int, err error) {
	out := headWriter{limit: limit}
	if err := p.Print(ctx, &out); err != nil {
		return "", 0, err
	}
	lines = out.kept.String()
	if out.size > limit {
		lines = lines[:strings.LastIndexByte(lines, '\n')+1]
	}
	return strings.ToValidUTF8(lines, "\uFFFD"), out.size - len(lines), nil
}
