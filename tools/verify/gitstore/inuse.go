package gitstore

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// operationMark is a file in a git directory that shows that an operation is in progress.
type operationMark struct{ file, operation string }

// marksOnBranch show an operation on the branch that is checked out.
var marksOnBranch = []operationMark{
	{file: "MERGE_HEAD", operation: "a merge"},
	{file: "CHERRY_PICK_HEAD", operation: "a cherry-pick"},
	{file: "REVERT_HEAD", operation: "a revert"},
	{file: "sequencer", operation: "a cherry-pick or revert"},
	{file: "rebase-apply", operation: "`git am`"},
	{file: "rebase-merge", operation: "a rebase"},
}

// marksOffBranch show an operation that leaves its branch for a while. A line in each file names the branch.
var marksOffBranch = []operationMark{
	{file: "rebase-merge/head-name", operation: "a rebase"},
	{file: "rebase-apply/head-name", operation: "a rebase"},
	{file: "rebase-merge/update-refs", operation: "a rebase"},
	{file: "BISECT_START", operation: "a bisect"},
}

// checkoutOf returns the folder in which the person has a branch checked out, or "". It returns a
// Trouble while they are in the middle of an operation on that branch, in any of their worktrees.
func (r Repository) checkoutOf(ctx context.Context, branch Branch) (string, error) {
	common, err := r.commonDir(ctx)
	if err != nil {
		return "", err
	}
	for _, gitDir := range append([]string{common}, worktreeGitDirs(common)...) {
		for _, mark := range marksOffBranch {
			lines := strings.Fields(readText(gitDir, mark.file))
			if slices.Contains(lines, string(branch)) || slices.Contains(lines, branch.ref()) {
				return "", r.inProgress(mark, branch)
			}
		}
	}
	checkout, err := r.folderOn(ctx, branch)
	if err != nil || checkout == "" {
		return "", err
	}
	gitDir, err := gitIn(checkout).run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	for _, mark := range marksOnBranch {
		if exists(filepath.Join(gitDir, mark.file)) {
			return "", r.inProgress(mark, branch)
		}
	}
	return checkout, nil
}

func (r Repository) inProgress(mark operationMark, branch Branch) error {
	const reason = "In %s, %s is in progress on %s. Finish it, or abort it."
	return Troubled(BranchInUse, "", reason, r.Dir, mark.operation, branch)
}

// folderOn returns the worktree whose HEAD is a branch, or "".
func (r Repository) folderOn(ctx context.Context, branch Branch) (string, error) {
	// Git lists a checkout whose .git is elsewhere, as a submodule's is, under the wrong path. So ask there first.
	here, _ := r.git().run(ctx, "rev-parse", "--is-inside-work-tree", "--symbolic-full-name", "HEAD")
	if here == "true\n"+branch.ref() {
		return r.Dir, nil
	}
	lines, err := r.git().list(ctx, "worktree", "list", "--porcelain", "-z")
	if err != nil {
		return "", err
	}
	var folder string
	for _, line := range lines {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = path
		}
		if line == "branch "+branch.ref() && exists(folder) {
			return folder, nil
		}
	}
	return "", nil
}

// inUse reports whether the person has a branch checked out or is working on it. In doubt, they are.
func (r Repository) inUse(ctx context.Context, branch Branch) bool {
	checkout, err := r.checkoutOf(ctx, branch)
	return checkout != "" || err != nil
}
