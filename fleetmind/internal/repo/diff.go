package repo

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// Diff returns the whole lines among the first limit bytes of what a task has shipped, and
// how many bytes it leaves out. It says why if there is nothing to show.
func (r Repo) Diff(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	s := t.Evidence()
	switch {
	case !t.InRepo:
		return "", 0, fmt.Errorf("task %s has no diff, since project %s has no repo", t.ID, t.Project)
	case s == nil || s.Proof == nil:
		return "", 0, fmt.Errorf("task %s %s, and has no change on this gateway yet", t.ID, t.Stage().Predicate())
	case r.Dir == "":
		return "", 0, fmt.Errorf("this gateway has no repository for project %s; the work is on the branch %s", t.Project, taskBranches(t.ID)[0])
	}
	// Work that does not merge is shown by itself. The store lets go of an ended task, which the person's repository may still have.
	for _, ends := range [][2]string{{s.Proof.Base, s.Proof.Tree}, {cmp.Or(s.Base, s.Commit+"^"), s.Commit}} {
		for _, git := range []command{r.store(), r.theirs()} {
			if !git.has(ctx, ends[1]) {
				continue
			}
			return git.patch(ctx, ends[0], ends[1], limit)
		}
	}
	return "", 0, fmt.Errorf("this gateway does not have what task %s shipped; look on the branch %s", t.ID, taskBranches(t.ID)[0])
}

// InProgress reports whether a task's change is that of its folder, and not one that has been checked.
func InProgress(t *task.Task) bool {
	return t.Open() && t.Folder != nil && (t.Change == nil || t.Change.Proof == nil)
}

// DiffSoFar is Diff, but shows work in progress as its folder has it now. It alters no file there.
func (r Repo) DiffSoFar(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	if !InProgress(t) || t.Folder.Path != r.Folder(t.ID) || r.checkStore() != nil {
		return r.Diff(ctx, t, limit)
	}
	c, err := r.lockAndRead(ctx, t)
	if err != nil {
		return "", 0, err
	} else if c.Commit == "" {
		return r.Diff(ctx, t, limit)
	}
	return r.store().patch(ctx, c.Base, c.Commit, limit)
}

func (c command) patch(ctx context.Context, from, to string, limit int) (patch string, more int, err error) {
	patch, size, err := c.read(ctx, limit, diffTree("--patch", "--find-renames", "--no-color", from, to)...)
	if size > limit {
		patch = patch[:strings.LastIndexByte(patch, '\n')+1]
	}
	return strings.ToValidUTF8(patch, "\uFFFD"), size - len(patch), err
}
