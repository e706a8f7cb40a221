package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrMoved means that the branch is no longer where it was expected.
var ErrMoved = errors.New("the branch has moved")

// TaskBranch returns the name of a task's own branch.
func TaskBranch(id string) string { return "fleetmind/" + id }

// CheckedOut returns the branch that a repository's folder is on, or "".
func CheckedOut(ctx context.Context, dir string) string {
	branch, _ := git(ctx, dir, "branch", "--show-current") // Usable says what is wrong with the folder.
	return branch
}

// Usable finds a missing repository, and a git that is missing or too old.
func (r Repo) Usable(ctx context.Context) error {
	version, err := git(ctx, os.TempDir(), "version")
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "git version %d.%d", &major, &minor); err == nil && major*100+minor < 238 {
		return Troubled("no git", "", "The gateway has %s; install git 2.38 or later.", version)
	}
	if _, err := git(ctx, r.Dir, "rev-parse", "--git-dir"); err != nil {
		return Troubled("no repository", err.Error(), "%s is not a git repository that the gateway can use; mend it, or the project's repo.", r.Dir)
	}
	return nil
}

// Tip returns the commit that the branch is at. With a remote, it asks the remote.
func (r Repo) Tip(ctx context.Context) (string, error) {
	tip, err := r.tipOf(ctx, r.Branch)
	if tip != "" {
		return tip, nil
	}
	if err := r.Usable(ctx); err != nil {
		return "", err
	}
	if err != nil && r.Remote != "" {
		return "", Troubled("no remote", err.Error(), "The remote %s of %s cannot be reached; check it, and the gateway's credentials.", r.Remote, r.Dir)
	} else if err != nil {
		if tip, err = r.tipOf(ctx, r.Branch); tip != "" || err != nil { // It may have been mended just now.
			return tip, err
		}
	}
	where := r.Dir
	if r.Remote != "" {
		where = "The remote " + r.Remote + " of " + where
	}
	return "", Troubled("no branch", "", "%s has no branch %s; make it, or mend the project's branch.", where, r.Branch)
}

// tipOf returns "" for a branch that does not exist.
func (r Repo) tipOf(ctx context.Context, branch string) (string, error) {
	ref := "refs/heads/" + branch
	if r.Remote != "" {
		defer r.lock("fetch")()
		fetched := "refs/fleetmind/fetched/" + branch
		_, err := git(ctx, r.Dir, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--", r.Remote, "+"+ref+":"+fetched)
		if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
			return "", nil
		} else if err != nil {
			return "", err
		}
		ref = fetched
	}
	return resolve(ctx, r.Dir, ref+"^{commit}")
}

// Contains reports whether a commit is in the history of another.
func (r Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	if known, err := resolve(ctx, r.Dir, commit+"^{commit}"); known == "" {
		return false, err
	}
	_, err := git(ctx, r.Dir, "merge-base", "--is-ancestor", commit, tip)
	if answeredNo(err) {
		return false, nil
	}
	return err == nil, err
}

// Commit makes a commit of a tree, on top of another commit and on no branch.
func (r Repo) Commit(ctx context.Context, tree, parent, worker, message string) (string, error) {
	return commitTree(ctx, r.Dir, tree, worker, message, parent)
}

// Share pushes a commit as a task's own branch, if there is a remote.
func (r Repo) Share(ctx context.Context, id, commit string) error {
	if r.Remote == "" {
		return nil
	}
	if err := r.push(ctx, commit, "+"+commit+":refs/heads/"+TaskBranch(id)); err != nil {
		return Troubled("push refused", err.Error(), "The remote %s did not take the task's branch %s, which is in %s.", r.Remote, TaskBranch(id), r.Dir)
	}
	return nil
}

func (r Repo) push(ctx context.Context, commit, refspec string) error {
	// LFS uploads from a hook, and ours are off.
	common, err := r.commonDir(ctx)
	if _, missing := os.Stat(filepath.Join(common, "lfs", "objects")); err == nil && missing == nil {
		_, err = git(ctx, r.Dir, "lfs", "push", r.Remote, commit)
	}
	if err == nil {
		_, err = git(ctx, r.Dir, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--", r.Remote, refspec)
	}
	return err
}

func (r Repo) commonDir(ctx context.Context) (string, error) {
	return git(ctx, r.Dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// Advance moves the branch from one commit to its child, or returns ErrMoved.
// After any other error, ask Tip what has happened.
func (r Repo) Advance(ctx context.Context, id, from, to string) error {
	ctx = context.WithoutCancel(ctx) // Half a move would leave a person's checkout in disorder.
	if r.Remote == "" {
		return r.advanceHere(ctx, from, to)
	}
	if err := r.push(ctx, to, to+":refs/heads/"+r.Branch); err != nil {
		if tip, _ := r.Tip(ctx); tip != "" && tip != from {
			return ErrMoved
		}
		return Troubled("push refused", err.Error(), "The remote %s refused the push to %s. The work is on its branch %s: allow the push, or merge that yourself and abandon the task.",
			r.Remote, r.Branch, TaskBranch(id))
	}
	// The local branch follows if it can. One that has commits or edits of its own is the person's to bring up to date.
	if here, _ := resolve(ctx, r.Dir, "refs/heads/"+r.Branch); here != "" {
		if behind, _ := r.Contains(ctx, to, here); behind {
			_ = r.advanceHere(ctx, here, to)
		}
	}
	return nil
}

func (r Repo) advanceHere(ctx context.Context, from, to string) error {
	ref := "refs/heads/" + r.Branch
	checkout, err := r.checkoutOf(ctx, ref)
	if err != nil {
		return err
	}
	moved := func() bool {
		tip, _ := resolve(ctx, r.Dir, ref)
		return tip != from
	}
	switch {
	case checkout == "":
		_, err = git(ctx, r.Dir, "update-ref", "-m", "fleetmind: land", ref, to, from)
	case moved():
		return ErrMoved
	default:
		_, err = git(ctx, checkout, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)
	}
	switch {
	case err == nil:
		return nil
	case moved():
		return ErrMoved
	case strings.Contains(err.Error(), "would be overwritten"), strings.Contains(err.Error(), "would lose"):
		return Troubled("edits in the way", err.Error(), "Uncommitted edits in %s are in the way of landing. Commit or stash them.", checkout)
	}
	return err
}

// checkoutOf returns the folder in which a branch is checked out, or "".
func (r Repo) checkoutOf(ctx context.Context, ref string) (string, error) {
	list, err := git(ctx, r.Dir, "worktree", "list", "--porcelain", "-z")
	var folder string
	for _, line := range fields(list) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			folder = path
		} else if _, gone := os.Stat(folder); line == "branch "+ref && gone == nil {
			return folder, nil
		}
	}
	return "", err
}
