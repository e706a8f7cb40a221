package gitstore

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// Release 0.1.0 made each work's folder a worktree of the person's repository, on the work's
// branch, and recorded no base. This file is the migration from that.

// convertWorktree makes a clone of the work's worktree, with every file in its place, and takes the
// worktree off the person's list. It does nothing if the folder is no worktree.
func (w Work) convertWorktree(ctx context.Context) error {
	gitDir, err := w.worktreeGitDir(ctx)
	if err != nil || gitDir == "" {
		return err
	}
	if exists(w.Folder()) {
		if err := w.cloneInPlace(ctx, gitDir); err != nil {
			return err
		}
	}
	return sandbox.RemoveAll(gitDir)
}

func (w Work) cloneInPlace(ctx context.Context, gitDir string) error {
	base, err := w.ref(ctx, baseRef)
	if err != nil {
		return err
	}
	if base == "" { // Otherwise an earlier try came this far.
		if err := w.recordWorktree(ctx, gitDir); err != nil {
			return err
		}
	}
	if err := w.renewClone(ctx); err != nil {
		return err
	}
	modules := filepath.Join(gitDir, "modules") // They may hold the worker's commits.
	if !exists(modules) {
		return nil
	}
	return os.CopyFS(filepath.Join(w.Folder(), ".git", "previous-modules"), os.DirFS(modules))
}

// worktreeGitDir returns the git directory that the person's repository keeps for the work's folder, or "".
func (w Work) worktreeGitDir(ctx context.Context) (string, error) {
	common, err := w.repo().commonDir(ctx)
	if err != nil {
		return "", err
	}
	// A folder that is gone cannot be compared, so the end of its path must do.
	ending := filepath.Join(filepath.Base(w.store().Home), "work", w.ID)
	for _, gitDir := range worktreeGitDirs(common) {
		folder := filepath.Dir(readText(gitDir, "gitdir"))
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(gitDir, folder)
		}
		wasOurs := !exists(folder) && strings.HasSuffix(folder, ending)
		if wasOurs || sameFile(folder, w.Folder()) {
			return gitDir, nil
		}
	}
	return "", nil
}

// recordWorktree records a worktree's base, and the ignored files that its index has.
func (w Work) recordWorktree(ctx context.Context, gitDir string) error {
	git := gitIn(w.Folder()).withEnv("GIT_DIR="+gitDir, "GIT_WORK_TREE="+w.Folder())
	// MERGE_HEAD counts first: if a conflict was left in the folder, it has that commit's files too.
	var newest Commit
	for _, revision := range []string{"MERGE_HEAD", "HEAD", w.Branch().ref()} {
		commit, err := git.resolve(ctx, revision)
		if err != nil {
			return err
		}
		if commit == "" {
			continue
		}
		if err := w.takeCommit(ctx, commit); err != nil {
			return err
		}
		newest = cmp.Or(newest, commit)
	}
	base, err := w.forkPoint(ctx, newest)
	if err != nil {
		return err
	}
	forced, err := git.ignoredInIndex(ctx)
	if err != nil {
		return err
	}
	if err := w.store().takeExcludes(ctx); err != nil {
		return err
	}
	if err := w.writeForced(forced); err != nil {
		return err
	}
	// The base goes last, because it says that all the rest is done.
	return w.setRefs(ctx, refUpdates{baseRef: base})
}

// forkPoint returns the newest commit in the history of some work that the line has ever been known to have.
// Ancestry alone would count as the work's what the person has since taken off the line.
func (w Work) forkPoint(ctx context.Context, commit Commit) (Commit, error) {
	var exclusions strings.Builder
	for _, known := range w.knownOnLine(ctx) {
		exclusions.WriteString(known.excluded() + "\n")
	}
	// The store has each of those that matters, since it has all of the work's history.
	args := []string{"rev-list", "--ignore-missing", "--boundary", "--topo-order", "--stdin", string(commit)}
	own, err := w.store().git().withInput(exclusions.String()).run(ctx, args...)
	if err != nil {
		return "", err
	}
	if own == "" { // The work has no commit of its own.
		return commit, nil
	}
	var boundary []string
	for line := range strings.FieldsSeq(own) {
		if id, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			boundary = append(boundary, id)
		}
	}
	if len(boundary) == 0 {
		const reason = "Its work shares no history with %s in %s. Abandon the task; the work stays on its branch."
		return "", Troubled(NoBase, "", reason, w.Line.Branch, w.repo().Dir)
	}
	newest, err := w.store().git().run(ctx, append([]string{"merge-base", "--independent"}, boundary...)...)
	if err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(newest, "\n")
	return Commit(first), nil
}

// knownOnLine returns commits that the line has or once had.
func (w Work) knownOnLine(ctx context.Context) []Commit {
	known := []Commit{tipRef}
	if w.CheckedOn != "" {
		known = append(known, w.CheckedOn)
	}
	known = append(known, w.repo().reflog(ctx, w.Line.Branch.ref())...)

	// The work's branch began on the line too, unless it was handed over with work on it.
	positions := w.repo().reflog(ctx, w.Branch().ref())
	if len(positions) == 0 {
		return known
	}
	start := positions[len(positions)-1]
	handedOver, _ := w.store().findByLine(ctx, "Work on task "+w.ID+": .*", string(start))
	if handedOver == "" {
		known = append(known, start)
	}
	return known
}
