package repo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// Exists reports whether a task's folder is there.
func Exists(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, ".git"))
	return err == nil
}

// AddFolder makes a worktree at a commit, on the task's own branch, in place of whatever was at that path.
func (r Repo) AddFolder(ctx context.Context, id, folder, commit string) error {
	defer r.lock("worktree")()
	if err := cmp.Or(os.RemoveAll(folder), os.MkdirAll(filepath.Dir(folder), 0o700)); err != nil {
		return err
	}
	// Forced twice, git takes the path and the branch from a worktree that a crash left half made.
	_, err := git(ctx, r.Dir, "update-ref", "refs/heads/"+TaskBranch(id), commit)
	if err == nil {
		_, err = git(ctx, r.Dir, "worktree", "add", "--quiet", "--force", "--force", "--", folder, TaskBranch(id))
	}
	return cmp.Or(err, addSubmodules(ctx, folder))
}

func addSubmodules(ctx context.Context, folder string) (err error) {
	if _, none := os.Stat(filepath.Join(folder, ".gitmodules")); none == nil {
		_, err = git(ctx, folder, "submodule", "update", "--quiet", "--init", "--recursive")
	}
	return err
}

// WorkSoFar returns the latest commit of a task's own branch, here or on the remote, or "" if it has none.
func (r Repo) WorkSoFar(ctx context.Context, id string) (commit string, here bool, err error) {
	local, err := resolve(ctx, r.Dir, "refs/heads/"+TaskBranch(id))
	if err != nil || r.Remote == "" {
		return local, true, err
	}
	shared, err := r.tipOf(ctx, TaskBranch(id))
	if shared == "" || local == "" {
		return cmp.Or(shared, local), shared == "", err
	}
	if ahead, err := r.Contains(ctx, local, shared); ahead || err != nil {
		return local, true, err
	}
	return shared, false, nil
}

// Capture commits all that is in a task's folder to the task's branch, and changes
// no file there. It returns "" if the folder is not on this machine.
func Capture(ctx context.Context, t *task.Task) (string, error) {
	if t.Folder == nil {
		return "", nil
	}
	folder := t.Folder.Path
	if _, err := os.Stat(folder); errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	defer Repo{Dir: folder}.lock("capture")()
	gitDir, err := git(ctx, folder, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	// A new index has none of the flags, such as assume-unchanged, by which the old could hide a change.
	index := filepath.Join(gitDir, fmt.Sprint("index-", os.Getpid()))
	defer os.Remove(index)
	fresh := command{dir: folder, env: []string{"GIT_INDEX_FILE=" + index}}
	tracked := fresh
	if tracked.input, err = git(ctx, folder, "ls-files", "--stage", "-z"); err != nil {
		return "", err
	}
	if _, err := tracked.run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	if _, err := fresh.run(ctx, "add", "--all"); err != nil {
		return "", err
	}
	if names := seeded(folder, tracked.input); names != nil {
		if _, err := fresh.run(ctx, append([]string{"update-index", "--force-remove", "--"}, names...)...); err != nil {
			return "", err
		}
	}
	tree, err := fresh.run(ctx, "write-tree")
	if err != nil {
		return "", err
	}
	commit, err := commitFolder(ctx, t, tree)
	if err != nil {
		return "", err
	}
	ref := "refs/heads/" + TaskBranch(t.ID)
	for _, args := range [][]string{{"update-ref", ref, commit}, {"symbolic-ref", "HEAD", ref}, {"merge", "--quit"}} {
		if _, err := git(ctx, folder, args...); err != nil {
			return "", err
		}
	}
	return commit, os.Rename(index, filepath.Join(gitDir, "index"))
}

// commitFolder concludes a merge that is in progress. With nothing to commit, it returns HEAD.
func commitFolder(ctx context.Context, t *task.Task, tree string) (string, error) {
	folder := t.Folder.Path
	head, headErr := git(ctx, folder, "rev-parse", "HEAD", "HEAD^{tree}")
	merging, err := resolve(ctx, folder, "MERGE_HEAD")
	if err = cmp.Or(headErr, err); err != nil {
		return "", err
	}
	head, headTree, _ := strings.Cut(head, "\n")
	if tree == headTree && merging == "" {
		return head, nil
	}
	return commitTree(ctx, folder, tree, t.Worker, fmt.Sprintf("Work on task %s: %s", t.ID, t.Headline(60)), strings.Fields(head+" "+merging)...)
}

// CatchUp merges a commit into a task's folder, and returns the files that are left in conflict.
func (r Repo) CatchUp(ctx context.Context, t *task.Task, tip string) (conflicts []string, err error) {
	folder := t.Folder.Path
	ctx = context.WithoutCancel(ctx)
	merging, err := resolve(ctx, folder, "MERGE_HEAD")
	if merging == "" && err == nil {
		if _, err := Capture(ctx, t); err != nil {
			return nil, err
		}
		_, err = command{dir: folder, env: identity(ctx, folder, t.Worker)}.run(ctx, "merge", "--quiet", "--ff", "--no-edit", "-m", "Merge "+r.Branch, tip)
	}
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	unmerged, err := git(ctx, folder, "diff", "--name-only", "--diff-filter=U", "-z")
	return slices.Compact(fields(unmerged)), err
}

// RemoveFolder removes an ended task's folder. What it held beyond the commit
// that has landed, or beyond the branch, stays on the task's own branch.
func (r Repo) RemoveFolder(ctx context.Context, t *task.Task, folder string) error {
	housed := t.Housed(task.Folder{Path: folder})
	var last string
	if Exists(folder) {
		var err error
		if last, err = Capture(ctx, &housed); err != nil {
			return err
		}
	}
	defer r.lock("worktree")()
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	_, _ = git(ctx, r.Dir, "worktree", "remove", "--force", "--force", "--", folder) // It fails for one that git has forgotten.
	spare := last != "" && t.Landed() != "" && last == t.Shipment.Commit
	if !spare && last != "" {
		spare, _ = r.Contains(ctx, "refs/heads/"+r.Branch, last) // In doubt, keep it.
	}
	if !spare {
		return nil
	}
	_, err := git(ctx, r.Dir, "update-ref", "-d", "refs/heads/"+TaskBranch(t.ID), last)
	return err
}

// Copy checks a commit out into a new repository that borrows only the objects of
// this one. None of this one's config, hooks, excludes or attributes reach it.
func (r Repo) Copy(ctx context.Context, commit, folder string) error {
	common, err := r.commonDir(ctx)
	if err = cmp.Or(err, os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	format := map[bool]string{false: "sha1", true: "sha256"}[len(commit) == 64]
	if _, err := git(ctx, folder, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(folder, ".git", "objects", "info", "alternates"), []byte(filepath.Join(common, "objects")+"\n"), 0o600); err != nil {
		return err
	}
	if shallow, err := os.ReadFile(filepath.Join(common, "shallow")); err == nil {
		if err := os.WriteFile(filepath.Join(folder, ".git", "shallow"), shallow, 0o600); err != nil {
			return err
		}
	}
	// A submodule's address may be relative to the origin's.
	origin, _ := git(ctx, r.Dir, "config", "--get", "remote."+cmp.Or(r.Remote, "origin")+".url")
	for _, args := range [][]string{
		{"config", "remote.origin.url", cmp.Or(origin, r.Dir)}, {"config", "lfs.storage", filepath.Join(common, "lfs")},
		{"-c", "checkout.workers=0", "checkout", "--quiet", "--detach", commit},
	} {
		if _, err := git(ctx, folder, args...); err != nil {
			return err
		}
	}
	return addSubmodules(ctx, folder)
}
