package repo

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// TipOf is Tip for another branch, which ours is to take in. Call Tip before it.
func (r Repo) TipOf(ctx context.Context, branch string) (string, error) {
	const ref = "refs/followed"
	defer r.lock("fetch")()
	r.Branch, r.Start = branch, ""
	refspec := "+" + r.branchRef() + ":" + ref
	var err error
	if r.Remote == "" {
		err = r.fetchFromPerson(ctx, refspec)
	} else {
		err = r.fetchRemote(ctx, refspec)
	}
	if err != nil {
		return "", r.whyNoTip(ctx, err)
	}
	return r.store().run(ctx, "rev-parse", "--verify", ref+"^{commit}")
}

// Contains reports whether a commit is in the history of another.
func (r Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	return r.store().contains(ctx, tip, commit)
}

// Make makes a task's undo or merge on a tip, and keeps it as the task's last ship. Files that conflict have markers.
func (r Repo) Make(ctx context.Context, t *task.Task, tip string) (c task.Content, conflicts []string, err error) {
	var tree string
	if t.Merges() == "" {
		tree, conflicts, err = r.revert(ctx, t, tip)
	} else if err = r.keep(ctx, t.ID, t.Merges()); err == nil {
		tree, conflicts, err = r.mergeCommits(ctx, tip, t.Merges())
	}
	if err != nil {
		return c, nil, err
	}
	commit, err := r.note(ctx, tree, tip)
	if err != nil {
		return c, nil, err
	}
	if c, err = r.asChange(ctx, t, tip, commit); err != nil {
		return c, nil, err
	}
	return c, conflicts, r.setTaskRefs(ctx, t.ID, map[string]string{shippedRef: c.Commit})
}

// BroughtBy returns the files that merging a commit into a tip would change.
func (r Repo) BroughtBy(ctx context.Context, tip, commit string) (map[string]bool, error) {
	tree, _, err := r.mergeCommits(ctx, tip, commit)
	if err != nil {
		return nil, err
	}
	deltas, err := r.store().deltas(ctx, tip, tree)
	files := map[string]bool{}
	for _, d := range deltas {
		files[d.path] = true
	}
	return files, err
}

// revert takes some landings off a tip, the newest first.
func (r Repo) revert(ctx context.Context, t *task.Task, tip string) (tree string, conflicts []string, err error) {
	depths := map[string]int{}
	for _, undone := range t.Git.Undo {
		if err := r.findCommit(ctx, t.ID, undone); err != nil {
			return "", nil, err
		}
		count, err := r.store().run(ctx, "rev-list", "--count", undone.Commit)
		if err != nil {
			return "", nil, err
		}
		depths[undone.Commit], _ = strconv.Atoi(count) // Git prints a number.
	}
	tree = tip
	for _, commit := range slices.SortedFunc(maps.Keys(depths), func(a, b string) int { return cmp.Or(depths[b]-depths[a], cmp.Compare(a, b)) }) {
		var more []string
		if tree, more, err = r.Merge(ctx, commit, commit+"^", tree); err != nil {
			return "", nil, err
		}
		conflicts = append(conflicts, more...)
	}
	return tree, slices.Compact(slices.Sorted(slices.Values(conflicts))), nil
}

// findCommit gets the store a landing that a rebase or a squash has taken out of the branch's history.
func (r Repo) findCommit(ctx context.Context, id string, u task.Undone) error {
	switch {
	case r.Has(ctx, u.Commit):
		return r.keep(ctx, id, u.Commit)
	case r.theirs().has(ctx, u.Commit):
		return r.takeCommit(ctx, id, u.Commit)
	case r.Remote != "":
		defer r.lock("fetch")()
		if r.fetchRemote(ctx, "+"+u.Commit+":"+taskRef(id, keptRefs+u.Commit)) == nil {
			return nil
		}
	}
	return Troubled(
		"no commit",
		"",
		"The commit of task %s, %s, is no longer to be had. Fetch it into %s, or revert that work yourself and abandon this task.",
		u.Task,
		proof.Short(u.Commit),
		r.Dir,
	)
}

// HasAlready reports whether a tip has all of a task's change, as it does after a person has merged, picked or squashed that.
func (r Repo) HasAlready(ctx context.Context, t *task.Task, c task.Content, tip string) (bool, error) {
	if t.Merges() != "" {
		return r.Contains(ctx, tip, t.Merges())
	} else if empty, err := r.IsEmpty(ctx, c); err != nil || empty || c.Base == tip || len(c.InSubmodules) > 0 {
		return empty && t.Change.ByGit, err
	}
	if merged, err := r.withLine(ctx, workTrailer+t.ID, tip, "^"+c.Base); err != nil {
		return false, err
	} else if merged != "" { // Later commits may have changed the same lines, so that only history can show it.
		if differences, err := r.store().deltas(ctx, merged, c.Commit); err != nil || len(differences) == 0 {
			return err == nil, err
		}
	}
	return r.addsNothing(ctx, c.Base, c.Commit, tip)
}

// addsNothing reports whether making a change on a tip would leave it as it is.
func (r Repo) addsNothing(ctx context.Context, base, commit, tip string) (bool, error) {
	tree, conflicts, err := r.Merge(ctx, base, commit, tip)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	differences, err := r.store().deltas(ctx, tip, tree)
	return len(differences) == 0 && err == nil, err
}
