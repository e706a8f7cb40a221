package taskgit

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// Capture fixes the change in a task's folder for a ship, and alters no file there.
// The content has no commit if the folder is not on this gateway, or is not whole.
func (r Repo) Capture(ctx context.Context, t *task.Task) (task.Content, error) {
	if !r.folderIsHere(t) {
		return task.Content{}, nil
	}
	change, err := r.Work(t).Capture(ctx)
	return ContentOf(change), err
}

// Capturer returns Capture for whichever of a team's projects a task is in. Home is the gateway's own folder.
func Capturer(home string, team *roster.Team) func(context.Context, *task.Task) (task.Content, error) {
	return func(ctx context.Context, t *task.Task) (task.Content, error) {
		repo := Repo{Dir: team.Projects[t.Project].Repo, Home: home, Project: t.Project}
		return repo.Capture(ctx, t)
	}
}

// HasContent reports whether the store has what a task has shipped, with its base.
func (r Repo) HasContent(ctx context.Context, t *task.Task) bool {
	return t.Change != nil && t.Change.Base != "" && r.Store().Has(ctx, gitstore.Commit(t.Change.Commit))
}

// Recall gets a ship that the store lacks from the person's repository. It has no commit if it is lost.
func (r Repo) Recall(ctx context.Context, t *task.Task, shipped task.Content) (task.Content, error) {
	change, err := r.Work(t).Recall(ctx, ChangeOf(shipped))
	return ContentOf(change), err
}

// Make makes a task's undo or merge on a tip, and keeps it as the task's last ship.
// It also returns the files that conflict, which have markers.
func (r Repo) Make(ctx context.Context, t *task.Task, tip gitstore.Commit) (task.Content, []string, error) {
	if t.Merges() == "" {
		return r.makeUndo(ctx, t, tip)
	}
	change, conflicts, err := r.Work(t).MakeMerge(ctx, tip, gitstore.Commit(t.Merges()))
	return ContentOf(change), conflicts, err
}

func (r Repo) makeUndo(ctx context.Context, t *task.Task, tip gitstore.Commit) (task.Content, []string, error) {
	var commits []gitstore.Commit
	taskOf := map[gitstore.Commit]string{}
	for _, undone := range t.Git.Undo {
		commit := gitstore.Commit(undone.Commit)
		commits = append(commits, commit)
		taskOf[commit] = undone.Task
	}
	change, conflicts, err := r.Work(t).MakeRevert(ctx, tip, commits)
	if missing, ok := errors.AsType[*gitstore.MissingCommit](err); ok {
		const reason = "The commit of task %s, %s, is no longer to be had. " +
			"Fetch it into %s, or revert that work yourself and abandon this task."
		short := proof.Short(string(missing.Commit))
		err = gitstore.Troubled(gitstore.NoCommit, "", reason, taskOf[missing.Commit], short, r.Dir)
	}
	return ContentOf(change), conflicts, err
}

// Share puts work that has passed on the task's own branch, where a person can look at it.
// In a plan with a pull request it pushes nothing: the forge would run its CI on each such branch, and keep them all.
func (r Repo) Share(ctx context.Context, t *task.Task, work task.Content, tip gitstore.Commit) error {
	share := r.Work(t).Share
	if t.Branch != "" {
		share = r.Work(t).ShareLocally
	}
	_, err := share(ctx, ChangeOf(work), tip)
	return err
}

// HasAlready reports whether a tip has all of a task's change, as it does after a person has merged,
// picked or squashed that. An empty change counts only if git made it, as the undo of what is undone already,
// or if the task answers a question.
func (r Repo) HasAlready(ctx context.Context, t *task.Task, shipped task.Content, tip gitstore.Commit) (bool, error) {
	if t.Merges() != "" {
		return r.Store().Contains(ctx, tip, gitstore.Commit(t.Merges()))
	}
	change := ChangeOf(shipped)
	empty, err := r.Store().IsEmpty(ctx, change)
	if err != nil {
		return false, err
	}
	if empty {
		return t.Change.ByGit || t.MayOnlyAnswer(), nil
	}
	return r.Work(t).MergedByHand(ctx, change, tip)
}
