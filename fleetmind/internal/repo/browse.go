package repo

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Browse shows a model what a tree of the store has at a path, from a line on: a file's text, or
// the files below a folder. With a search, it shows the lines there that match.
func (r Repo) Browse(ctx context.Context, tree, name, search string, from int) (string, error) {
	const maxRead, maxShown, maxLine = 8 << 20, 40 << 10, 1000
	name = strings.Trim(path.Clean("/"+name), "/")
	kind, err := r.store().
		withInput(tree+":"+strings.ReplaceAll(name, "\n", "")+"\n").
		run(ctx, "cat-file", "--batch-check=%(objecttype)")
	var args []string
	switch {
	case err != nil:
		return "", err
	case kind != "blob" && kind != "tree":
		return "", task.Refuse(
			task.BadInput,
			"there is no file or folder %q; give a path from the top of the repository, or none to list them",
			text.Line(name, 200),
		)
	case search != "":
		args = []string{
			"grep",
			"--line-number",
			"--no-color",
			"--no-column",
			"--no-textconv",
			"-I",
			"--extended-regexp",
			"-e",
			search,
			tree,
			"--",
			cmp.Or(name, "."),
		}
	case kind == "blob":
		args = []string{"cat-file", "blob", tree + ":" + name}
	default:
		args = []string{"ls-tree", "-r", "--name-only", tree, "--", cmp.Or(name, ".")}
	}
	words, size, err := r.store().read(ctx, maxRead, args...)
	if answeredNo(err) {
		return "No line matches.", nil
	} else if err != nil || strings.Contains(words, "\x00") {
		return "It is a binary file.", err
	}
	var shown strings.Builder
	n := 0
	for line := range strings.Lines(strings.ToValidUTF8(words, "\uFFFD")) {
		if n++; shown.Len() > maxShown {
			return shown.String() + fmt.Sprintf("There is more. To go on, set fromLine to %d.", n), nil
		} else if line = strings.TrimPrefix(line, tree+":"); n >= from && len(line) > maxLine {
			shown.WriteString(strings.ToValidUTF8(line[:maxLine], "") + "…\n")
		} else if n >= from {
			shown.WriteString(line)
		}
	}
	if size > maxRead {
		shown.WriteString("\nThe rest is left out. Search, or give a narrower path.")
	}
	return cmp.Or(shown.String(), fmt.Sprintf("It has %s.", text.Count(n, "line"))), nil
}

// Subjects returns those of the last few commits that people have made on the branch, as their repository has it.
func (r Repo) Subjects(ctx context.Context) []string {
	ref := r.branchRef()
	if there, _ := r.theirs().resolve(ctx, ref); there == "" {
		ref = "HEAD"
	}
	subjects, _ := r.theirs().
		list(ctx, "log", "-z", "--max-count=5", "--no-merges", "--format=%s", "--invert-grep", "--basic-regexp", "--grep=FleetMind-", ref, "--")

		// A prompt can do without.
	return subjects
}

// AddBranch makes a branch in the person's repository, at the tip of ours.
func (r Repo) AddBranch(ctx context.Context, name string) error {
	return r.theirs().do(ctx, "branch", "--no-track", "--", name, r.branchRef())
}
