package repo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// onBranch are the files by which git marks an operation on the branch that a folder has checked out.
var onBranch = [][2]string{
	{"MERGE_HEAD", "a merge"}, {"CHERRY_PICK_HEAD", "a cherry-pick"}, {"REVERT_HEAD", "a revert"},
	{"sequencer", "a cherry-pick or revert"}, {"rebase-apply", "`git am`"}, {"rebase-merge", "a rebase"},
}

// offBranch are those of an operation that leaves its branch for a while. A line in each names the branch.
var offBranch = [][2]string{
	{
		"rebase-merge/head-name",
		"a rebase",
	},
	{"rebase-apply/head-name", "a rebase"},
	{"rebase-merge/update-refs", "a rebase"},
	{"BISECT_START", "a bisect"},
}

func (r Repo) busy(operation, branch string) error {
	return Troubled(
		"branch in use",
		"",
		"In %s, %s is in progress on %s. Finish it, or abort it.",
		r.Dir,
		operation,
		branch,
	)
}

// checkoutOf returns the folder in which the person has a branch checked out, or "".
// It returns a Trouble while they are in the middle of an operation on that branch, in any of their worktrees.
func (r Repo) checkoutOf(ctx context.Context, branch string) (string, error) {
	common, err := r.commonDir(ctx)
	if err != nil {
		return "", err
	}
	gitDirs := []string{common}
	others, _ := os.ReadDir(filepath.Join(common, "worktrees")) // Mostly there are none.
	for _, other := range others {
		gitDirs = append(gitDirs, filepath.Join(common, "worktrees", other.Name()))
	}
	for _, gitDir := range gitDirs {
		for _, mark := range offBranch {
			if lines := strings.Fields(
				readLine(gitDir, mark[0]),
			); slices.Contains(lines, branch) ||
				slices.Contains(lines, "refs/heads/"+branch) {
				return "", r.busy(mark[1], branch)
			}
		}
	}
	checkout, err := r.folderOn(ctx, branch)
	if checkout == "" || err != nil {
		return "", err
	}
	gitDir, err := command{dir: checkout}.run(ctx, "rev-parse", "--absolute-git-dir")
	for _, mark := range onBranch {
		if err == nil && exists(filepath.Join(gitDir, mark[0])) {
			return "", r.busy(mark[1], branch)
		}
	}
	return checkout, err
}

func (r Repo) folderOn(ctx context.Context, branch string) (string, error) {
	// Git lists a checkout whose .git is elsewhere, as a submodule's is, under the wrong path.
	if here, _ := r.theirs().
		run(ctx, "rev-parse", "--is-inside-work-tree", "--symbolic-full-name", "HEAD"); here == "true\nrefs/heads/"+branch {
		return r.Dir, nil
	}
	lines, err := r.theirs().list(ctx, "worktree", "list", "--porcelain", "-z")
	var folder string
	for _, line := range lines {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = path
		} else if line == "branch refs/heads/"+branch && exists(folder) {
			return folder, nil
		}
	}
	return "", err
}
