package repo

import (
	"cmp"
	"context"

	"github.com/clawcrew/clawcrew/core/task"
)

// Saved says where the work of an ended task is.
type Saved struct {
	// Branch holds what has not landed. It is "" if nothing is left.
	Branch string
	// OnlyInFolder names what no branch has.
	OnlyInFolder []string
}

// SaveWork puts what an ended task has not landed on its branch in the person's repository: its
// last ship, and then what its folder has. With nothing left, it deletes that branch.
func (r Repo) SaveWork(ctx context.Context, t *task.Task) (saved Saved, err error) {
	tip, last, err := r.lastWork(ctx, t)
	if err != nil {
		return saved, err
	}
	if last.Commit == "" {
		if unknown, err := r.holdsUnknownFiles(ctx, t); err != nil {
			return saved, err
		} else if unknown {
			saved.OnlyInFolder = []string{"files that could not be compared with their base"}
		}
	}
	works, err := r.unlanded(ctx, t, last, tip)
	if err != nil {
		return saved, err
	}
	var head string
	for i, work := range works {
		work, lacks, err := r.leftOver(ctx, t, work, tip)
		if err != nil {
			return saved, err
		}
		if i == len(works)-1 && last.Commit != "" {
			saved.OnlyInFolder = lacks
		}
		if head != "" && work.Commit != "" {
			if work.Commit, err = r.commit(
				ctx,
				false,
				work.Commit+"^{tree}",
				workMessage(t),
				work.Base,
				head,
			); err != nil {
				return saved, err
			}
		}
		head = cmp.Or(work.Commit, head)
	}
	if head != "" {
		if saved.Branch, err = r.setTaskBranch(ctx, t.ID, head); err != nil {
			return saved, err
		}
	} else if last.Commit == "" && t.Landed() == "" {
		return saved, nil // Nothing here shows that its branch is spare, as after a crash in the middle of RemoveFolder.
	}
	return saved, r.deleteTaskBranches(ctx, t.ID, saved.Branch)
}

// unlanded returns a task's last ship unless it is on the branch, and then its folder's change unless that is the same.
func (r Repo) unlanded(
	ctx context.Context,
	t *task.Task,
	last task.Content,
	tip string,
) (works []task.Content, err error) {
	landed, landedErr := r.HoldsWorkOf(ctx, tip, t)
	handed, handedErr := r.taskRef(ctx, t.ID, handedRef)
	shipped, err := r.taskRef(ctx, t.ID, shippedRef)
	if err = cmp.Or(landedErr, handedErr, err); err != nil {
		return nil, err
	}
	unchanged := t.Evidence() != nil && t.Evidence().Tree == last.Tree
	if shipped != "" && !landed {
		ship := task.Content{Commit: shipped}
		if unchanged {
			ship.InSubmodules = t.Evidence().InSubmodules
		}
		ship.Base, err = r.store().resolve(ctx, shipped+"^")
		works = append(works, ship)
	}
	if last.Commit != "" && (!unchanged || len(works) == 0 && !landed) && (!landed || last.Tree != handed) {
		works = append(works, last)
	}
	return works, err
}

// leftOver returns some work as the task's branch is to have it, with no commit if it adds nothing to the tip.
func (r Repo) leftOver(
	ctx context.Context,
	t *task.Task,
	work task.Content,
	tip string,
) (_ task.Content, lacks []string, err error) {
	onTip, moved, err := r.rebase(ctx, t, work, tip)
	if err != nil {
		return work, nil, err
	}
	if intact, err := r.store().contains(ctx, tip, work.Base); err != nil {
		return work, nil, err
	} else if added, err := r.store().deltas(ctx, tip, onTip.Commit); err != nil {
		return work, nil, err
	} else if moved && (!intact || t.Landed() != "" || len(added) == 0) {
		work = onTip
	}
	if work, lacks, err = r.withoutStrays(ctx, t, work); err != nil {
		return work, nil, err
	}
	differences, err := r.store().deltas(ctx, work.Base, work.Commit)
	if len(differences) == 0 {
		work.Commit = ""
	}
	return work, lacks, err
}
