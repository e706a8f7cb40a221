package gitstore

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// operationMark is a ref, or a file in a git directory, that shows that an operation is in progress.
type operationMark struct{ name, operation string }

// refsOnBranch show an operation on the branch that is checked out. In a reftable they are no files, so we ask git.
var refsOnBranch = []operationMark{
	{name: "MERGE_HEAD", operation: "a merge"},
	{name: "CHERRY_PICK_HEAD", operation: "a cherry-pick"},
	{name: "REVERT_HEAD", operation: "a revert"},
}

// marksOnBranch show the same. Like marksOffBranch, they are files however the refs are stored,
// and git tells of them only in the prose of `git status`.
var marksOnBranch = []operationMark{
	{name: "sequencer", operation: "a cherry-pick or revert"},
	{name: "rebase-apply", operation: "`git am`"},
	{name: "rebase-merge", operation: "a rebase"},
}

// marksOffBranch show an operation that leaves its branch for a while. A line in each file names the branch.
var marksOffBranch = []operationMark{
	{name: "rebase-merge/head-name", operation: "a rebase"},
	{name: "rebase-apply/head-name", operation: "a rebase"},
	{name: "rebase-merge/update-refs", operation: "a rebase"},
	{name: "BISECT_START", operation: "a bisect"},
}

// checkout is a folder in which the person has a branch checked out, with that folder's own git directory.
type checkout struct{ folder, gitDir string }

// checkoutOf returns where the person has a branch checked out, or the zero value. It returns a Trouble while
// they are in the middle of an operation on that branch, in any of their worktrees, or while git takes that
// checkout for a bare repository.
func (r Repository) checkoutOf(ctx context.Context, branch Branch) (checkout, error) {
	common, err := r.commonDir(ctx)
	if err != nil {
		return checkout{}, err
	}
	for _, gitDir := range append([]string{common}, worktreeGitDirs(common)...) {
		for _, mark := range marksOffBranch {
			lines := strings.Fields(readText(gitDir, mark.name))
			if slices.Contains(lines, string(branch)) || slices.Contains(lines, branch.ref()) {
				return checkout{}, r.inProgress(mark, branch)
			}
		}
	}
	folder, err := r.folderOn(ctx, branch)
	if err != nil {
		return checkout{}, err
	}
	if folder == "" {
		return checkout{}, r.checkNoCheckoutIsHidden(ctx, common, branch)
	}
	found, err := checkoutAt(ctx, folder)
	if err != nil {
		return checkout{}, err
	}
	return found, r.checkIsAtRest(ctx, found, branch)
}

// checkoutAt asks git where a worktree has its files and its git directory.
func checkoutAt(ctx context.Context, folder string) (checkout, error) {
	git := Repository{Dir: folder}.git()
	answers, err := git.run(ctx, "rev-parse", "--is-bare-repository", "--absolute-git-dir")
	if err != nil {
		return checkout{}, err
	}
	bare, gitDir, _ := strings.Cut(answers, "\n")
	if bare == "true" {
		return checkout{}, markedBare(folder)
	}
	top, err := git.run(ctx, "rev-parse", "--show-toplevel")
	return checkout{folder: filepath.Clean(top), gitDir: gitDir}, err
}

// checkIsAtRest returns a Trouble if an operation is in progress in a checkout.
func (r Repository) checkIsAtRest(ctx context.Context, c checkout, branch Branch) error {
	// Git prints the full name of each ref that exists. That of a tag or a branch of the same name starts with refs/.
	git := gitIn(c.folder).withEnv("GIT_DIR=" + c.gitDir).withConfig("core.warnAmbiguousRefs=false")
	for _, mark := range refsOnBranch {
		name, err := git.run(ctx, "rev-parse", "--verify", "--quiet", "--symbolic-full-name", mark.name)
		if err != nil && !answeredNo(err) {
			return err
		}
		if name == mark.name {
			return r.inProgress(mark, branch)
		}
	}
	for _, mark := range marksOnBranch {
		if exists(filepath.Join(c.gitDir, mark.name)) {
			return r.inProgress(mark, branch)
		}
	}
	return nil
}

// checkNoCheckoutIsHidden returns a Trouble if the repository's first worktree has the branch checked out, and git
// does not list it because core.bare is set. If only the ref moved, the person's next commit would undo the landing.
//
// Such a git directory is some folder's .git, and its index has files. One that is really bare lacks one or the other.
func (r Repository) checkNoCheckoutIsHidden(ctx context.Context, common string, branch Branch) error {
	git := gitIn(common).withEnv("GIT_DIR=" + common)
	state, _ := git.run(ctx, "rev-parse", "--is-bare-repository", "--symbolic-full-name", "HEAD") // HEAD may be unborn.
	if state != "true\n"+branch.ref() {
		return nil
	}
	folder := r.Dir
	if filepath.Base(common) == ".git" {
		folder = filepath.Dir(common)
	}
	if sameFile(folder, common) {
		return nil
	}
	_, listed, err := git.read(ctx, 0, "ls-files", "--cached")
	if err != nil || listed == 0 {
		return err
	}
	return markedBare(folder)
}

func markedBare(folder string) error {
	const reason = "Something has set core.bare in %s, so git does not see the files that are checked out there, " +
		"and a landing would leave them behind. Run `git config core.bare false` there. " +
		"If the repository is meant to be bare, remove the file index from its git directory."
	return Troubled(MarkedBare, "", reason, folder)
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
	found, err := r.checkoutOf(ctx, branch)
	return found.folder != "" || err != nil
}
