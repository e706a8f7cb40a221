package gitstore

import "context"

// Ending says how far an ended work had come.
type Ending struct {
	// Captured is the last change that was captured for it, if the caller has one on record.
	Captured *Change
	// Landed is the commit that it landed as, or "".
	Landed Commit
}

// Saved says where an ended work is.
type Saved struct {
	// Branch holds what has not landed. It is "" if nothing is left.
	Branch Branch
	// OnlyInFolder names what no branch has.
	OnlyInFolder []string
}

// Save puts what an ended work has not landed on its branch in the person's repository: its last
// captured change, and then what its folder has. With nothing left, it deletes that branch.
func (w Work) Save(ctx context.Context, ending Ending) (saved Saved, err error) {
	defer explain(&err, "save what is left of the work")
	tip, inFolder, err := w.tipAndFolder(ctx)
	if err != nil {
		return Saved{}, err
	}
	whole := inFolder.Commit != ""
	changes, err := w.unlanded(ctx, ending, inFolder, tip)
	if err != nil {
		return Saved{}, err
	}
	head, lacks, err := w.stack(ctx, changes, tip, ending)
	if err != nil {
		return Saved{}, err
	}
	if whole {
		saved.OnlyInFolder = lacks
	} else {
		precious, err := w.holdsOnlyCopy(ctx)
		if err != nil {
			return Saved{}, err
		}
		if precious {
			saved.OnlyInFolder = []string{"files that could not be compared with their base"}
		}
	}
	if head != "" {
		saved.Branch, err = w.setLocalBranch(ctx, head)
		if err != nil {
			return Saved{}, err
		}
	}
	if head == "" && !whole && ending.Landed == "" {
		// Nothing here shows that its branch is spare, as after a crash in the middle of RemoveFolder.
		return saved, nil
	}
	return saved, w.deleteLocalBranches(ctx, saved.Branch)
}

// unlanded returns the last captured change unless the line has it, and then the folder's unless that is the same.
func (w Work) unlanded(ctx context.Context, ending Ending, inFolder Change, tip Commit) ([]Change, error) {
	landed, err := w.StillLanded(ctx, ending.Landed, tip)
	if err != nil {
		return nil, err
	}
	handed, err := w.handedTree(ctx)
	if err != nil {
		return nil, err
	}
	shipped, err := w.ref(ctx, shippedRef)
	if err != nil {
		return nil, err
	}
	asCaptured := ending.Captured != nil && ending.Captured.Tree == inFolder.Tree

	var changes []Change
	if shipped != "" && !landed {
		base, err := w.store().parentOf(ctx, shipped)
		if err != nil {
			return nil, err
		}
		captured := Change{Base: base, Commit: shipped}
		if asCaptured {
			captured.InSubmodules = ending.Captured.InSubmodules
		}
		changes = append(changes, captured)
	}

	captureIsSafe := landed || len(changes) > 0
	finishedElsewhere := landed && inFolder.Tree == handed
	folderIsSpare := finishedElsewhere || asCaptured && captureIsSafe
	if inFolder.Commit != "" && !folderIsSpare {
		changes = append(changes, inFolder)
	}
	return changes, nil
}

// stack returns a commit that has the files of the last change that adds something, and the earlier
// ones in its history. It is "" if none adds anything. It also names what is missing of the last change.
func (w Work) stack(ctx context.Context, changes []Change, tip Commit, ending Ending) (Commit, []string, error) {
	var head Commit
	var lacks []string
	for _, change := range changes {
		change, err := w.placeForSaving(ctx, change, tip, ending)
		if err != nil {
			return "", nil, err
		}
		change, lacks, err = w.withoutStrays(ctx, change)
		if err != nil {
			return "", nil, err
		}
		empty, err := w.store().sameFiles(ctx, change.Base.Tree(), change.Commit.Tree())
		if err != nil {
			return "", nil, err
		}
		if empty {
			continue
		}
		if head != "" {
			change.Commit, err = w.commit(ctx, change.Commit.Tree(), change.Base, head)
			if err != nil {
				return "", nil, err
			}
		}
		head = change.Commit
	}
	return head, lacks, nil
}

// placeForSaving leaves a change on its base, as its worker knew it, unless that would mislead: because the
// base has left the line, or because the line has some or all of the change. Then it is moved onto the tip.
func (w Work) placeForSaving(ctx context.Context, change Change, tip Commit, ending Ending) (Change, error) {
	onTip, moved, err := w.rebase(ctx, change, tip)
	if err != nil || !moved {
		return change, err
	}
	baseOnLine, err := w.store().Contains(ctx, tip, change.Base)
	if err != nil {
		return Change{}, err
	}
	addsNothing, err := w.store().sameFiles(ctx, tip.Tree(), onTip.Commit.Tree())
	if err != nil {
		return Change{}, err
	}
	if !baseOnLine || ending.Landed != "" || addsNothing {
		return onTip, nil
	}
	return change, nil
}
