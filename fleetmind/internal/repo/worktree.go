package repo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
)

// Release 0.1.0 made each task's folder a worktree of the person's repository, on the task's
// branch, and recorded no base. This file is the migration from that.

// convertWorktree makes a clone of a task's worktree, with every file in its place, and takes the worktree off the person's list.
func (r Repo) convertWorktree(ctx context.Context, t *task.Task) error {
	folder := r.Folder(t.ID)
	gitDir, err := r.worktreeOf(ctx, t.ID)
	if gitDir == "" {
		return err
	}
	if exists(folder) {
		base, err := r.taskRef(ctx, t.ID, baseRef)
		if err == nil && base == "" {
			err = r.recordWorktree(ctx, t, gitDir)
		}
		if err == nil {
			err = r.renewGitDirs(ctx, t)
		}
		if modules := filepath.Join(
			gitDir,
			"modules",
		); err == nil &&
			exists(modules) { // They may hold the worker's commits.
			err = os.CopyFS(filepath.Join(folder, ".git", "previous-modules"), os.DirFS(modules))
		}
		if err != nil {
			return err
		}
	}
	return confine.RemoveAll(gitDir)
}

// worktreeOf returns the git directory that the person's repository keeps for a task's folder, or "".
func (r Repo) worktreeOf(ctx context.Context, id string) (string, error) {
	common, err := r.commonDir(ctx)
	entries, _ := os.ReadDir(filepath.Join(common, "worktrees")) // Mostly there are none.
	for _, entry := range entries {
		gitDir := filepath.Join(common, "worktrees", entry.Name())
		folder := filepath.Dir(readLine(gitDir, "gitdir"))
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(gitDir, folder)
		}
		if sameFile(folder, r.Folder(id)) ||
			!exists(folder) && strings.HasSuffix(folder, filepath.Join(filepath.Base(r.Home), "work", id)) {
			return gitDir, err
		}
	}
	return "", err
}

// recordWorktree finds a worktree's base, and the ignored files that its index has.
func (r Repo) recordWorktree(ctx context.Context, t *task.Task, gitDir string) error {
	git := command{dir: r.Folder(t.ID), env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + r.Folder(t.ID)}}
	head, headErr := git.resolve(ctx, "HEAD")
	merging, mergingErr := git.resolve(
		ctx,
		"MERGE_HEAD",
	) // A conflict was left in it, so it has that commit's files too.
	branch, branchErr := git.resolve(ctx, "refs/heads/"+taskBranches(t.ID)[0])
	forced, err := git.list(ctx, "ls-files", "--cached", "--ignored", "--exclude-standard", "-z")
	err = cmp.Or(headErr, mergingErr, branchErr, err)
	for commit := range strings.FieldsSeq(head + " " + merging + " " + branch) {
		err = cmp.Or(err, r.takeCommit(ctx, t.ID, commit))
	}
	if err != nil {
		return err
	}
	base, err := r.forkPoint(ctx, t, cmp.Or(merging, head, branch))
	if err != nil {
		return err
	}
	return cmp.Or(
		r.takeExcludes(ctx),
		writeFile(r.storePath("tasks", t.ID, "forced"), strings.Join(forced, "\x00")+"\n"),
		r.setTaskRefs(ctx, t.ID, map[string]string{baseRef: base}),
	)
}

// forkPoint returns the newest commit in the history of a worktree's work that the branch has ever been known to have.
// Ancestry alone would count as the task's what the person has since taken off the branch.
func (r Repo) forkPoint(ctx context.Context, t *task.Task, commit string) (string, error) {
	known := []string{tipRef}
	if s := t.Evidence(); s != nil && s.Proof != nil {
		known = append(known, s.Proof.Base)
	}
	known = append(known, r.reflog(ctx, r.branchRef())...)
	if starts := r.reflog(ctx, "refs/heads/"+taskBranches(t.ID)[0]); len(starts) > 0 {
		if first, _ := r.withLine(
			ctx,
			"Work on task "+t.ID+": .*",
			starts[len(starts)-1],
		); first == "" { // Else it was handed over, with work.
			known = append(known, starts[len(starts)-1])
		}
	}
	// Of those, the store has each that matters, since it has all of the work's history.
	own, err := r.store().
		withInput("^"+strings.Join(known, "\n^")+"\n").
		run(ctx, "rev-list", "--ignore-missing", "--boundary", "--topo-order", "--stdin", commit)
	if own == "" || err != nil {
		return commit, err
	}
	var edges []string
	for line := range strings.FieldsSeq(own) {
		if edge, found := strings.CutPrefix(line, "-"); found {
			edges = append(edges, edge)
		}
	}
	if len(edges) == 0 {
		return "", Troubled(
			"no base",
			"",
			"Its work shares no history with %s in %s. Abandon the task; the work stays on its branch.",
			r.Branch,
			r.Dir,
		)
	}
	newest, err := r.store().run(ctx, append([]string{"merge-base", "--independent"}, edges...)...)
	base, _, _ := strings.Cut(newest, "\n")
	return base, err
}
