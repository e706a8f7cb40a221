package repo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// Capture fixes the change in a task's folder for a ship, and alters no file there.
// The change has no commit if the folder is not on this gateway, or is not whole.
func (r Repo) Capture(ctx context.Context, t *task.Task) (task.Content, error) {
	if err := r.checkStore(); t.Folder == nil || t.Folder.Path != r.Folder(t.ID) || errors.Is(err, fs.ErrNotExist) {
		return task.Content{}, nil
	} else if err != nil {
		return task.Content{}, err
	}
	c, err := r.lockAndRead(ctx, t)
	if c.Commit == "" || err != nil {
		return c, err
	}
	return c, r.setTaskRefs(ctx, t.ID, map[string]string{shippedRef: c.Commit})
}

func (r Repo) lockAndRead(ctx context.Context, t *task.Task) (task.Content, error) {
	unlock, err := r.lockFolder(ctx, t.ID)
	if err != nil {
		return task.Content{}, err
	}
	defer unlock()
	return r.readFolder(ctx, t)
}

// readFolder returns the difference from the recorded base to a whole folder's files, less what the setup made.
func (r Repo) readFolder(ctx context.Context, t *task.Task) (c task.Content, err error) {
	if c.Base, err = r.baseOfFolder(ctx, t.ID); c.Base == "" || err != nil {
		return task.Content{}, err
	}
	l, err := r.layoutOf(ctx, c.Base)
	if err != nil {
		return c, err
	}
	forced := strings.FieldsFunc(readLine(r.storePath("tasks", t.ID, "forced")), func(r rune) bool { return r == 0 })
	files, filesErr := r.snapshot(ctx, r.Folder(t.ID), l, forced)
	setup, err := r.setupProducts(ctx, t.ID)
	if err = cmp.Or(filesErr, err); err != nil {
		return c, err
	}
	if c.Tree, c.LeftOut, err = r.subtract(ctx, l.files, files, setup); err != nil {
		return c, err
	}
	return r.commitChange(ctx, t, c, l, c.Tree)
}

func (r Repo) setupProducts(ctx context.Context, id string) (p Products, err error) {
	if p.after, err = r.taskRef(ctx, id, setupRef); p.after == "" {
		return p, err
	}
	start, err := r.store().resolve(ctx, p.after+"^")
	if err != nil {
		return p, err
	}
	l, err := r.layoutOf(ctx, start)
	p.before = l.files
	return p, err
}

// commitChange gives a change the commit that has some files on its base, less what they do to submodules.
func (r Repo) commitChange(
	ctx context.Context,
	t *task.Task,
	c task.Content,
	base layout,
	files string,
) (task.Content, error) {
	deltas, err := r.store().deltas(ctx, base.files, files)
	if err != nil {
		return c, err
	}
	var entries, inModules []string
	for _, d := range deltas {
		if base.inModule(d.path) {
			inModules = append(inModules, d.path)
		} else {
			entries = append(entries, d.now.at(d.path))
		}
	}
	tree := files
	if len(base.modules)+len(inModules) > 0 {
		if tree, err = r.edit(ctx, base.commit+"^{tree}", entries); err != nil {
			return c, err
		}
	}
	c.InSubmodules, c.LeftOut = proof.FewPaths(inModules), proof.FewPaths(c.LeftOut)
	if c.Commit, err = r.commit(ctx, false, tree, workMessage(t), c.Base); err != nil {
		return c, err
	}
	return c, r.keep(ctx, t.ID, c.Commit, c.Tree)
}

// Trim returns a shipped change less what commands make of its base.
func (r Repo) Trim(ctx context.Context, t *task.Task, c task.Content, made Products) (task.Content, error) {
	l, err := r.layoutOf(ctx, c.Base)
	if err != nil {
		return c, err
	}
	files, leftOut, err := r.subtract(ctx, l.files, c.Tree, made)
	if err != nil || files == c.Tree {
		return c, err
	}
	c.LeftOut = slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.LeftOut, leftOut))))
	if c, err = r.commitChange(ctx, t, c, l, files); err != nil {
		return c, err
	}
	return c, r.setTaskRefs(ctx, t.ID, map[string]string{shippedRef: c.Commit})
}

// IsEmpty reports whether a change leaves its base as it is.
func (r Repo) IsEmpty(ctx context.Context, c task.Content) (bool, error) {
	deltas, err := r.store().deltas(ctx, c.Base, c.Commit)
	return len(deltas)+len(c.InSubmodules) == 0, err
}

// Has reports whether the store has an object.
func (r Repo) Has(ctx context.Context, id string) bool { return r.store().has(ctx, id) }

// HasContent reports whether the store has what a task has shipped, with its base.
func (r Repo) HasContent(ctx context.Context, t *task.Task) bool {
	return t.Change != nil && t.Change.Base != "" && r.Has(ctx, t.Change.Commit)
}

// Recall returns a shipped change that the store lacks, from the person's repository. That is
// where a worktree's ship is, and a copy of any that has passed. It has no commit if it is lost.
func (r Repo) Recall(ctx context.Context, t *task.Task, c task.Content) (task.Content, error) {
	if !r.theirs().has(ctx, c.Commit) {
		return task.Content{}, nil
	}
	err := r.takeCommit(ctx, t.ID, c.Commit)
	if err == nil && c.Base == "" {
		c.Base, err = r.forkPoint(ctx, t, c.Commit)
	}
	if err != nil {
		return c, err
	}
	if c, err = r.asChange(ctx, t, c.Base, c.Commit); err != nil {
		return c, err
	}
	return c, r.setTaskRefs(ctx, t.ID, map[string]string{shippedRef: c.Commit})
}

// takeCommit fetches a commit of a task's from the person's repository.
func (r Repo) takeCommit(ctx context.Context, id, commit string) error {
	defer r.lock("fetch")()
	if err := r.setTaskRefs(ctx, id, nil); err != nil {
		return err
	}
	return r.fetchLocal(ctx, r.Dir, "+"+commit+":"+taskRef(id, keptRefs+commit))
}

// asChange returns the difference between any two commits as a change.
func (r Repo) asChange(ctx context.Context, t *task.Task, base, commit string) (c task.Content, err error) {
	l, err := r.layoutOf(ctx, commit)
	if err != nil {
		return c, err
	}
	c.Base = base
	if c.Tree, err = r.store().resolve(ctx, l.files); err != nil {
		return c, err
	}
	if c.Commit, err = r.commit(ctx, false, commit+"^{tree}", workMessage(t), base); err != nil {
		return c, err
	}
	return c, r.keep(ctx, t.ID, c.Commit, c.Tree)
}

// Checked makes the commit of a tree on the branch's tip that the checks or a reviewer get a copy of.
func (r Repo) Checked(ctx context.Context, t *task.Task, tree, tip string) (string, error) {
	commit, err := r.commit(ctx, false, tree, t.Headline(72), tip)
	if err != nil {
		return "", err
	}
	return commit, r.setTaskRefs(ctx, t.ID, map[string]string{checkedRef: commit})
}

// KeepProof has the store hold what a proof names.
func (r Repo) KeepProof(ctx context.Context, id string, p *proof.Proof) error {
	return r.keep(ctx, id, p.Base, cmp.Or(p.Tree, p.Base))
}
