package taskgit

import (
	"context"

	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Folder returns the path of a task's folder on this gateway.
func (r Repo) Folder(id string) string { return r.workByID(id).Folder() }

// KeptFolder returns where a task's folder would be set aside.
func (r Repo) KeptFolder(id string) string { return r.workByID(id).KeptFolder() }

// folderIsHere reports whether a task's record names this gateway's folder for it.
func (r Repo) folderIsHere(t *task.Task) bool {
	return t.Folder != nil && t.Folder.Path == r.Folder(t.ID)
}

// OpenFolder reports whether a task has a whole folder here. See [gitstore.Work.OpenFolder].
func (r Repo) OpenFolder(ctx context.Context, t *task.Task) (whole bool, err error) {
	return r.Work(t).OpenFolder(ctx)
}

// MakeFolder gives a task a new folder that holds some work. See [gitstore.Work.MakeFolder].
func (r Repo) MakeFolder(ctx context.Context, t *task.Task, work task.Content, setup func() error) error {
	return r.Work(t).MakeFolder(ctx, ChangeOf(work), setup)
}

// CatchUp moves the change in a task's folder onto the branch's tip, and returns what its worker must be told.
func (r Repo) CatchUp(ctx context.Context, t *task.Task, tip gitstore.Commit) (prompt.CaughtUp, error) {
	result, err := r.Work(t).CatchUp(ctx, tip)
	return prompt.CaughtUp{Before: string(result.Before), Conflicts: result.Conflicts, Removed: result.Removed}, err
}

// WorkSoFar returns the latest work on a task that is outside its folder, and whether it is new here.
// See [gitstore.Work.SoFar].
func (r Repo) WorkSoFar(ctx context.Context, t *task.Task, tip gitstore.Commit) (task.Content, bool, error) {
	change, isNew, err := r.Work(t).SoFar(ctx, tip)
	return ContentOf(change), isNew, err
}

// HandOver shares the work in a task's folder, for another gateway to start from.
func (r Repo) HandOver(ctx context.Context, t *task.Task) error { return r.Work(t).HandOver(ctx) }

// SaveWork puts what an ended task has not landed on its branch. See [gitstore.Work.Save].
func (r Repo) SaveWork(ctx context.Context, t *task.Task) (gitstore.Saved, error) {
	ending := gitstore.Ending{Landed: gitstore.Commit(t.Landed())}
	if evidence := t.Evidence(); evidence != nil {
		ending.Captured = new(ChangeOf(evidence.Content))
	}
	return r.Work(t).Save(ctx, ending)
}

// DeleteRemoteBranches deletes a landed task's branches in the remote. See [gitstore.Work.DeleteRemoteBranches].
func (r Repo) DeleteRemoteBranches(ctx context.Context, t *task.Task) error {
	return r.workByID(t.ID).DeleteRemoteBranches(ctx, gitstore.Commit(t.Landed()))
}

// RemoveFolder removes all that we have of an ended task. Call SaveWork before it.
// With keep, the folder is set aside instead.
func (r Repo) RemoveFolder(ctx context.Context, id string, keep bool) error {
	return r.workByID(id).RemoveFolder(ctx, keep)
}
