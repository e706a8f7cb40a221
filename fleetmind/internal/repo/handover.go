package repo

import (
	"cmp"
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
)

// HandOver shares the work so far in a task's folder, for another gateway to start from. Strays and changes to protected files stay behind.
func (r Repo) HandOver(ctx context.Context, t *task.Task) error {
	tip, c, err := r.lastWork(ctx, t)
	if c.Commit == "" || err != nil {
		return err
	}
	c, lacks, err := r.withoutStrays(ctx, t, c)
	if err != nil {
		return err
	}
	protected, err := r.protectedIn(ctx, c)
	if err == nil && len(protected) > 0 && r.Remote != "" {
		var tree string
		if tree, err = r.undo(ctx, c.Commit, protected); err == nil {
			c.Commit, err = r.commit(ctx, false, tree, workMessage(t), c.Base)
		}
		lacks = append(lacks, protected[0].path)
	}
	if err != nil {
		return err
	}
	if _, err := r.Share(ctx, t, c, tip); err != nil || len(lacks) > 0 {
		return err
	}
	return r.setTaskRefs(ctx, t.ID, map[string]string{handedRef: c.Tree})
}

// lastWork returns the branch's tip, and the change in a task's folder if that is whole.
func (r Repo) lastWork(ctx context.Context, t *task.Task) (tip string, c task.Content, err error) {
	if tip, err = r.Tip(ctx); err != nil {
		return "", c, err
	}
	if _, err = r.OpenFolder(ctx, t); err == nil {
		c, err = r.lockAndRead(ctx, t)
	}
	return tip, c, err
}

// WorkSoFar returns the latest work on a task that is outside its folder: on its branch in the remote,
// shipped from here, or on its branch in the person's repository. It is new unless this gateway has seen it before.
func (r Repo) WorkSoFar(ctx context.Context, t *task.Task, tip string) (work task.Content, isNew bool, err error) {
	var shared string
	if r.Remote != "" {
		if shared, isNew, err = r.fetchTaskBranch(ctx, t.ID); err != nil {
			return work, false, err
		}
	}
	shipped, shippedErr := r.taskRef(ctx, t.ID, shippedRef)
	found, err := taskBranchesIn(ctx, r.theirs(), r.Dir, t.ID)
	if err = cmp.Or(shippedErr, err); err != nil {
		return work, false, err
	}
	commit := cmp.Or(shipped, lastBranch(found, t.ID), shared)
	switch {
	case isNew:
		commit = shared
	case commit == "":
		return task.Content{Base: tip, Commit: tip}, false, nil
	case commit != shipped && commit != shared:
		if err := r.takeCommit(ctx, t.ID, commit); err != nil {
			return work, false, err
		}
	}
	base, err := r.baseOfWork(ctx, t, commit)
	if err != nil {
		return work, false, err
	}
	work, err = r.asChange(ctx, t, base, commit)
	return work, isNew, err
}

// lastBranch returns the commit of the task's branch that was made last, or "".
func lastBranch(found map[string]string, id string) string {
	for _, name := range slices.Backward(taskBranches(id)) {
		if found[name] != "" {
			return found[name]
		}
	}
	return ""
}

func (r Repo) fetchTaskBranch(ctx context.Context, id string) (commit string, isNew bool, err error) {
	git, err := r.online(ctx)
	if err != nil {
		return "", false, err
	}
	found, err := taskBranchesIn(ctx, git, r.Remote, id)
	if commit = lastBranch(found, id); commit == "" || r.isOurs(ctx, id, commit) {
		return commit, false, err
	}
	defer r.lock("fetch")()
	return commit, true, fetch(ctx, git, r.Remote, "+"+commit+":"+taskRef(id, keptRefs+commit))
}

// baseOfWork returns the base of what a task's branch holds. Our commit there lies on it, whatever a person has added.
func (r Repo) baseOfWork(ctx context.Context, t *task.Task, commit string) (string, error) {
	ours, err := r.withLine(ctx, workTrailer+t.ID, commit, "^"+tipRef)
	if err != nil {
		return "", err
	} else if ours == "" {
		return r.forkPoint(ctx, t, commit)
	}
	return r.store().resolve(ctx, ours+"^")
}
