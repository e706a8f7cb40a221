package taskgit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Shipped finds what a task has shipped, or says why there is nothing to show.
func (r Repo) Shipped(ctx context.Context, t *task.Task) (gitstore.Patch, error) {
	var none gitstore.Patch
	evidence := t.Evidence()
	branch := r.workByID(t.ID).Branch()
	if !t.InRepo {
		return none, fmt.Errorf("task %s has no diff, since project %s has no repo", t.ID, t.Project)
	}
	if evidence == nil || evidence.Proof == nil {
		return none, fmt.Errorf("task %s %s, and has no change on this gateway yet", t.ID, t.Stage().Predicate())
	}
	if r.Dir == "" {
		const complaint = "this gateway has no repository for project %s; the work is on the branch %s"
		return none, fmt.Errorf(complaint, t.Project, branch)
	}
	checked := evidence.Proof
	if patch, found := r.Store().FindPatch(ctx, gitstore.Commit(checked.Base), gitstore.Tree(checked.Tree)); found {
		return patch, nil
	}
	// Work that does not merge is shown by itself.
	change := ChangeOf(evidence.Content)
	base := cmp.Or(change.Base, change.Commit.Parent())
	if patch, found := r.Store().FindPatch(ctx, base, change.Commit.Tree()); found {
		return patch, nil
	}
	return none, fmt.Errorf("this gateway does not have what task %s shipped; look on the branch %s", t.ID, branch)
}

// SinceRework finds what a task has changed since the ship that was sent back.
func (r Repo) SinceRework(ctx context.Context, t *task.Task) (gitstore.Patch, error) {
	shipped, err := r.Shipped(ctx, t)
	if err != nil {
		return gitstore.Patch{}, err
	}
	var earlier gitstore.Change
	if t.Previous != nil {
		earlier = gitstore.Change{Base: gitstore.Commit(t.Previous.Base), Commit: gitstore.Commit(t.Previous.Commit)}
	}
	patch, found, err := r.Store().Interdiff(ctx, earlier, shipped)
	if err == nil && !found {
		err = fmt.Errorf("this gateway does not have the earlier ship of task %s", t.ID)
	}
	return patch, err
}

// Diff returns the whole lines among the first limit bytes of what a task has shipped, and
// how many bytes it leaves out. Its error says why if there is nothing to show.
func (r Repo) Diff(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	shipped, err := r.Shipped(ctx, t)
	if err != nil {
		return "", 0, err
	}
	return shipped.Head(ctx, limit)
}

// InProgress reports whether a task's change is the one in its folder, and not one that has been checked.
func InProgress(t *task.Task) bool {
	checked := t.Change != nil && t.Change.Proof != nil
	return t.Open() && t.Folder != nil && !checked
}

// DiffSoFar is like Diff, but shows work in progress as its folder has it. It alters no file there.
func (r Repo) DiffSoFar(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	if !InProgress(t) || !r.folderIsHere(t) {
		return r.Diff(ctx, t, limit)
	}
	change, err := r.Work(t).ReadFolder(ctx)
	if err != nil {
		return "", 0, err
	}
	soFar, found := r.Store().FindPatch(ctx, change.Base, change.Commit.Tree())
	if !found {
		return r.Diff(ctx, t, limit)
	}
	return soFar.Head(ctx, limit)
}
