package repo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// Diff returns the whole lines among the first limit bytes of what a task has shipped, and
// how many bytes it leaves out. It says why if there is nothing to show.
func (r Repo) Diff(ctx context.Context, t *task.Task, limit int) (patch string, more int, err error) {
	d, err := r.Shipped(ctx, t)
	if err != nil {
		return "", 0, err
	}
	return d.head(ctx, limit)
}

// Difference is that between two trees, in a repository that has both.
type Difference struct {
	git      command
	from, to string
	// Conflicted says that the earlier tree has the markers of a conflict.
	Conflicted bool
}

// Shipped finds what a task has shipped, or says why there is nothing to show.
func (r Repo) Shipped(ctx context.Context, t *task.Task) (Difference, error) {
	s := t.Evidence()
	switch {
	case !t.InRepo:
		return Difference{}, fmt.Errorf("task %s has no diff, since project %s has no repo", t.ID, t.Project)
	case s == nil || s.Proof == nil:
		return Difference{}, fmt.Errorf(
			"task %s %s, and has no change on this gateway yet",
			t.ID,
			t.Stage().Predicate(),
		)
	case r.Dir == "":
		return Difference{}, fmt.Errorf(
			"this gateway has no repository for project %s; the work is on the branch %s",
			t.Project,
			taskBranches(t.ID)[0],
		)
	}
	// Work that does not merge is shown by itself. The store lets go of an ended task, which the person's repository may still have.
	for _, ends := range [][2]string{{s.Proof.Base, s.Proof.Tree}, {cmp.Or(s.Base, s.Commit+"^"), s.Commit}} {
		for _, git := range []command{r.store(), r.theirs()} {
			if git.has(ctx, ends[1]) {
				return Difference{git: git, from: ends[0], to: ends[1]}, nil
			}
		}
	}
	return Difference{}, fmt.Errorf(
		"this gateway does not have what task %s shipped; look on the branch %s",
		t.ID,
		taskBranches(t.ID)[0],
	)
}

// SinceRework finds what a task has changed since the ship that was sent back. That ship is
// first put on the base of the new one, so that what others have landed meanwhile does not show.
func (r Repo) SinceRework(ctx context.Context, t *task.Task) (Difference, error) {
	d, err := r.Shipped(ctx, t)
	if err != nil {
		return d, err
	} else if t.Previous == nil || t.Previous.Base == "" || !r.Has(ctx, t.Previous.Commit) || !r.Has(ctx, d.to) {
		return d, fmt.Errorf("this gateway does not have the earlier ship of task %s", t.ID)
	}
	earlier, conflicts, err := r.Merge(ctx, t.Previous.Base, t.Previous.Commit, d.from)
	return Difference{r.store(), earlier, d.to, len(conflicts) > 0}, err
}

// Print writes the whole patch.
func (d Difference) Print(ctx context.Context, w io.Writer) error {
	d.git.output = w
	return d.git.do(ctx, diffTree("--patch", "--find-renames", "--no-color", d.from, d.to)...)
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
	return Difference{git: r.store(), from: c.Base, to: c.Commit}.head(ctx, limit)
}

func (d Difference) head(ctx context.Context, limit int) (patch string, more int, err error) {
	out := head{limit: limit}
	err = d.Print(ctx, &out)
	if patch = out.text.String(); out.size > limit {
		patch = patch[:strings.LastIndexByte(patch, '\n')+1]
	}
	return strings.ToValidUTF8(patch, "\uFFFD"), out.size - len(patch), err
}
