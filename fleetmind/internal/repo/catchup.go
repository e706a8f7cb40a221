package repo

import (
	"context"

	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/task"
)

// CatchUp moves the change in a whole folder onto the branch's tip, which becomes its base.
func (r Repo) CatchUp(ctx context.Context, t *task.Task, tip string) (up prompt.CaughtUp, err error) {
	unlock, err := r.lockFolder(ctx, t.ID)
	if err != nil {
		return up, err
	}
	defer unlock()
	if base, err := r.baseOfFolder(ctx, t.ID); base == tip || err != nil {
		return up, err
	}
	c, err := r.readFolder(ctx, t)
	if err != nil || len(c.InSubmodules) > 0 { // The commit lacks those edits, so a merge could write over them.
		return up, err
	}
	tree, conflicts, err := r.Merge(ctx, c.Base, c.Commit, tip)
	if err != nil {
		return up, err
	}
	// Git keeps a file that one side has changed and the other has removed. Left there, it would ship again unnoticed.
	var removals []string
	for _, file := range conflicts {
		if r.Has(ctx, c.Base+":"+file) && r.Has(ctx, c.Commit+":"+file) && !r.Has(ctx, tip+":"+file) {
			up.Removed, removals = append(up.Removed, file), append(removals, entry{modeAbsent, tip}.at(file))
		} else {
			up.Conflicts = append(up.Conflicts, file)
		}
	}
	if tree, err = r.edit(ctx, tree, removals); err != nil {
		return up, err
	}
	merged, err := r.commit(ctx, false, tree, workMessage(t), tip)
	if err != nil {
		return up, err
	}
	if err := r.setTaskRefs(
		ctx,
		t.ID,
		map[string]string{leavingRef: c.Commit, arrivingRef: merged, keptRefs + merged: merged},
	); err != nil {
		return up, err
	}
	up.Before = c.Commit
	return up, r.finishCatchUp(context.WithoutCancel(ctx), t.ID)
}

// finishCatchUp writes the files, and only then moves the base. Files that are older than their base would undo the person's commits.
func (r Repo) finishCatchUp(ctx context.Context, id string) error {
	merged, err := r.taskRef(ctx, id, arrivingRef)
	if merged == "" {
		return err
	}
	tip, err := r.store().resolve(ctx, merged+"^")
	if err != nil {
		return err
	}
	if err := r.checkOut(ctx, r.Folder(id), taskRef(id, leavingRef), merged, r.cloneRefs(id, tip)); err != nil {
		return err
	}
	if err := r.noteForced(ctx, id, tip, merged); err != nil {
		return err
	}
	return r.setTaskRefs(ctx, id, map[string]string{baseRef: tip, leavingRef: "", arrivingRef: ""})
}
