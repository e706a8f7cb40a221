package gitstore

import "context"

// CaughtUp says what bringing a folder up to date has done to it.
type CaughtUp struct {
	// Before is the commit of the work as it was. It is "" if the folder was left alone.
	Before Commit
	// Conflicts are the files that both sides have changed. They have markers.
	Conflicts []string
	// Removed are the files that the work has changed and the branch has removed. They are gone from the folder.
	Removed []string
}

// CatchUp moves the change in a whole folder onto a tip, which becomes its base.
func (w Work) CatchUp(ctx context.Context, tip Commit) (result CaughtUp, err error) {
	defer explain(&err, "bring the work folder up to date")
	unlock, err := w.lockFolder(ctx)
	if err != nil {
		return CaughtUp{}, err
	}
	defer unlock()
	base, err := w.baseOfFolder(ctx)
	if err != nil || base == tip {
		return CaughtUp{}, err
	}
	change, err := w.readFolder(ctx)
	if err != nil {
		return CaughtUp{}, err
	}
	if len(change.InSubmodules) > 0 { // The commit lacks those edits, so a merge could write over them.
		return CaughtUp{}, nil
	}
	tree, conflicts, err := w.store().Merge(ctx, change.Base, change.Commit, tip)
	if err != nil {
		return CaughtUp{}, err
	}

	// Git keeps a file that one side has changed and the other has removed. Left there, it would come back unnoticed.
	result.Before = change.Commit
	var removals []string
	for _, file := range conflicts {
		if w.store().removedUnder(ctx, change, tip, file) {
			result.Removed = append(result.Removed, file)
			removals = append(removals, removal(file, string(tip)))
		} else {
			result.Conflicts = append(result.Conflicts, file)
		}
	}
	tree, err = w.store().editTree(ctx, tree, removals)
	if err != nil {
		return CaughtUp{}, err
	}
	merged, err := w.commit(ctx, tree, tip)
	if err != nil {
		return CaughtUp{}, err
	}
	journey := refUpdates{leavingRef: change.Commit, arrivingRef: merged, keptRefs + string(merged): merged}
	if err := w.setRefs(ctx, journey); err != nil {
		return CaughtUp{}, err
	}
	return result, w.finishCatchUp(context.WithoutCancel(ctx))
}

// removedUnder reports whether a tip has removed a file that a change edits.
func (s Store) removedUnder(ctx context.Context, change Change, tip Commit, file string) bool {
	hasFile := func(commit Commit) bool { return s.git().has(ctx, commit.Tree().at(file)) }
	return hasFile(change.Base) && hasFile(change.Commit) && !hasFile(tip)
}

// finishCatchUp writes the files of a catch-up that has begun, and only then moves the base.
// Files that were older than their base would undo the person's commits.
func (w Work) finishCatchUp(ctx context.Context) error {
	arriving, err := w.ref(ctx, arrivingRef)
	if err != nil || arriving == "" {
		return err
	}
	leaving, err := w.store().git().commitAt(ctx, workRef(w.ID, leavingRef))
	if err != nil {
		return err
	}
	tip, err := w.store().parentOf(ctx, arriving)
	if err != nil {
		return err
	}
	if err := w.store().checkOut(ctx, w.Folder(), leaving, arriving, w.cloneRefs(tip)); err != nil {
		return err
	}
	if err := w.noteForced(ctx, tip, arriving); err != nil {
		return err
	}
	return w.setRefs(ctx, refUpdates{baseRef: tip, leavingRef: "", arrivingRef: ""})
}
