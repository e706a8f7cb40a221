package repo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// Change is one file that differs between two trees.
type Change struct {
	task.File
	// Gone and Link say what it has become, and Shorter that it has lost lines or, if it is binary, bytes.
	Gone, Link, Shorter bool
	// was is its old mode and object, as git's index takes them.
	was string
}

// Merge returns the tree that merging a commit into another gives, or else the files that conflict.
func (r Repo) Merge(ctx context.Context, tip, commit string) (tree string, conflicts []string, err error) {
	out, err := git(ctx, r.Dir, "merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z", tip, commit)
	switch parts := fields(out); {
	case len(parts) > 0 && err == nil:
		return parts[0], nil, nil
	case len(parts) == 1 && answeredNo(err):
		return "", []string{"a renamed folder"}, nil
	case len(parts) > 1 && answeredNo(err):
		return "", slices.Compact(parts[1:]), nil
	}
	return "", nil, err
}

var plainDiff = []string{"diff-tree", "-r", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}

// Changes lists the files that differ between two trees. A renamed file is one gone and one new.
func (r Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	out, err := git(ctx, r.Dir, append(slices.Clone(plainDiff), "--no-renames", "--raw", "--numstat", "-z", from, to)...)
	if err != nil {
		return nil, err
	}
	// First come two fields for each file, and then one with its counts.
	parts := fields(out)
	changes := make([]Change, len(parts)/3)
	for i := range changes {
		raw, counts := strings.Fields(parts[2*i][1:]), strings.SplitN(parts[2*len(changes)+i], "\t", 3)
		c := Change{Gone: raw[4] == "D", Link: raw[1] == "120000", was: raw[0] + " " + raw[2]}
		c.Path = parts[2*i+1]
		c.Added, _ = strconv.Atoi(counts[0]) // A binary file has dashes.
		c.Removed, _ = strconv.Atoi(counts[1])
		c.Shorter = c.Removed > c.Added
		if counts[0] == "-" && (raw[4] == "M" || raw[4] == "T") {
			sizes, err := command{dir: r.Dir, input: raw[2] + "\n" + raw[3] + "\n"}.run(ctx, "cat-file", "--batch-check=%(objectsize)")
			var before, after int
			if _, unread := fmt.Sscan(sizes, &before, &after); err != nil || unread != nil {
				return nil, cmp.Or(err, unread)
			}
			c.Shorter = after < before
		}
		changes[i] = c
	}
	return changes, nil
}

// Without returns a tree with some of its changes undone.
func (r Repo) Without(ctx context.Context, tree string, changes []Change) (string, error) {
	scratch, err := os.MkdirTemp("", "fleetmind-index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := command{dir: r.Dir, env: []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}}
	if _, err := index.run(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	var undo strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&undo, "%s\t%s\x00", c.was, c.Path) // The mode of a new file was 0, which removes it.
	}
	if _, err := (command{dir: r.Dir, env: index.env, input: undo.String()}).run(ctx, "update-index", "--add", "--replace", "-z", "--index-info"); err != nil {
		return "", err
	}
	return index.run(ctx, "write-tree")
}

// Unresolved lists the files in which a change leaves the markers of a conflict with the branch.
func (r Repo) Unresolved(ctx context.Context, from, to string) ([]string, error) {
	out, err := git(ctx, r.Dir, append(slices.Clone(plainDiff), "--name-only", "-z", "--diff-filter=AM", "--pickaxe-regex", "-S^>{7} [0-9a-f]{40,64}$", from, to)...)
	if out == "" || err != nil {
		return nil, err
	}
	// That lists a file that has lost its markers too.
	still, err := git(ctx, r.Dir, append([]string{"grep", "-l", "-z", "-E", "^>{7} [0-9a-f]{40,64}$", to, "--"}, fields(out)...)...)
	if answeredNo(err) {
		return nil, nil
	}
	return fields(strings.ReplaceAll(still, to+":", "")), err
}

// Links lists the symbolic links of a tree.
func (r Repo) Links(ctx context.Context, tree string) (paths []string, err error) {
	out, err := git(ctx, r.Dir, "ls-tree", "-r", "-z", tree)
	for _, entry := range fields(out) {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "120000") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// head keeps the first bytes that are written to it, and counts them all.
type head struct {
	text        strings.Builder
	limit, size int
}

func (h *head) Write(p []byte) (int, error) {
	h.text.Write(p[:max(min(len(p), h.limit-h.size), 0)])
	h.size += len(p)
	return len(p), nil
}

// Diff returns the whole lines among the first limit bytes of what a proof covers, and how many bytes it leaves out.
func (r Repo) Diff(ctx context.Context, p *task.Proof, limit int) (patch string, more int, err error) {
	from, to := p.Base, p.Tree
	if to == "" { // It does not merge, so show what the task did by itself.
		if from, err = git(ctx, r.Dir, "merge-base", p.Base, p.Commit); err != nil {
			return "", 0, err
		}
		to = p.Commit
	}
	out := head{limit: limit}
	_, err = command{dir: r.Dir, output: &out}.run(ctx, append(slices.Clone(plainDiff), "--patch", "--find-renames", "--no-color", from, to)...)
	if patch = out.text.String(); out.size > limit {
		patch = patch[:strings.LastIndexByte(patch, '\n')+1]
	}
	return strings.ToValidUTF8(patch, "\uFFFD"), out.size - len(patch), err
}

// DiffOf is Diff for what a task has shipped in a repository, and says why if there is nothing to show.
func DiffOf(ctx context.Context, dir string, t *task.Task, limit int) (patch string, more int, err error) {
	switch s := t.Evidence(); {
	case !t.InRepo:
		return "", 0, fmt.Errorf("task %s has no diff, since project %s has no repo", t.ID, t.Project)
	case s == nil || s.Proof == nil:
		return "", 0, fmt.Errorf("task %s %s, and has a diff once its work is shipped and checked", t.ID, t.Stage().Predicate())
	case dir == "":
		return "", 0, fmt.Errorf("this gateway has no repository for project %s; the work is on the branch %s", t.Project, TaskBranch(t.ID))
	default:
		return Repo{Dir: dir}.Diff(ctx, s.Proof, limit)
	}
}

// File returns the start of a file as a commit has it, or "" if it has none.
func (r Repo) File(ctx context.Context, commit, path string, limit int) string {
	out := head{limit: limit}
	if _, err := (command{dir: r.Dir, output: &out}).run(ctx, "cat-file", "blob", commit+":"+path); err != nil {
		return ""
	}
	return strings.ToValidUTF8(out.text.String(), "")
}
