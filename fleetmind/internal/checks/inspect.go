package checks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// inspect applies a change to the branch, and finds what is wrong with it without running anything.
func (p *Project) inspect(ctx context.Context, t *task.Task, s task.Content, proven *proof.Proof) ([]repo.Edit, error) {
	if len(s.InSubmodules) > 0 {
		proven.Untidy, proven.Problem = true, "A task cannot add, remove or change a submodule, so these changes could not land: "+some(
			s.InSubmodules,
		)+
			"\nUndo them. If the task needs them, block it and say so."
		return nil, nil
	}
	tree, conflicts, err := p.Merge(ctx, s.Base, s.Commit, proven.Base)
	if err != nil {
		return nil, err
	} else if len(conflicts) > 0 {
		proven.Conflicts = proof.FewPaths(conflicts)
		proven.Untidy, proven.Problem = true, fmt.Sprintf(
			"The work conflicts with %s, in: %s",
			p.Branch,
			some(conflicts),
		)
		return nil, nil
	}
	proven.Tree = tree
	edits, err := p.ownEdits(ctx, t, proven)
	if err != nil {
		return nil, err
	} else if len(edits) == 0 && t.Merges() == "" {
		proven.Problem = fmt.Sprintf("The change is empty: nothing in the task's folder differs from %s. "+
			"Ignored files do not count, nor does what the setup and the checks make by themselves.", p.Branch)
		return nil, nil
	}
	strays, err := p.Strays(ctx, proven.Base, tree, edits)
	if t.Change.ByGit {
		strays = nil
	}
	for _, stray := range strays[:min(len(strays), maxFlags)] {
		proven.Strays = append(proven.Strays, proof.Flag{Path: text.Line(stray.Path, 200), Reason: stray.Reason})
	}
	var outside, problems []string
	for _, e := range edits {
		if proven.FileCount++; proven.FileCount <= maxFiles {
			proven.Files = append(
				proven.Files,
				proof.File{Path: text.Line(e.Path, 200), Added: e.Added, Removed: e.Removed},
			)
		}
		if len(t.Paths) > 0 && !changeset.Matches(t.Paths, e.Path) {
			outside = append(outside, e.Path)
		}
	}
	if !t.WarnedOf(proven.Strays) {
		proven.Untidy, problems = true, append(problems, strayProblem(proven.Strays))
	}
	if len(outside) > 0 {
		proven.Untidy, problems = false, append(
			problems,
			fmt.Sprintf(
				"The task may change only the paths %s. Undo the changes outside them: %s",
				some(t.Paths),
				some(outside),
			),
		)
	}
	proven.Problem = strings.Join(problems, "\n")
	return edits, err
}

// ownEdits lists what a change does to the branch. In a merge that a worker has finished, a file that is as the other branch has it is not the worker's.
func (p *Project) ownEdits(ctx context.Context, t *task.Task, proven *proof.Proof) ([]repo.Edit, error) {
	edits, err := p.Edits(ctx, proven.Base, proven.Tree)
	if err != nil || t.Merges() == "" || t.Change.ByGit {
		return edits, err
	}
	departures, err := p.Edits(ctx, t.Merges(), proven.Tree)
	own := map[string]bool{}
	for _, e := range departures {
		own[e.Path] = true
	}
	brought, broughtErr := p.BroughtBy(ctx, proven.Base, t.Merges())
	// A file of the other branch's that is left as ours has it is an edit too: it drops that branch's work.
	for _, e := range departures {
		if brought[e.Path] && !slices.ContainsFunc(edits, func(own repo.Edit) bool { return own.Path == e.Path }) {
			edits = append(edits, e)
		}
	}
	return slices.DeleteFunc(edits, func(e repo.Edit) bool { return !own[e.Path] }), cmp.Or(err, broughtErr)
}

func strayProblem(strays []proof.Flag) string {
	var b strings.Builder
	b.WriteString("The change has files that are seldom meant to be committed:\n")
	for _, stray := range strays {
		fmt.Fprintf(&b, "  %s %s\n", stray.Path, stray.Reason)
	}
	return b.String() + "Mend them, remove them or have .gitignore name them. If one does belong in the repository, ship it again and say why; a person will then decide."
}

func some(paths []string) string { return text.Line(text.Some(paths, len(paths), 20), 2000) }

// leavingLinks returns the links by which a change reaches outside its copy. One
// that the branch had, and that left by itself, is the owner's affair.
func leavingLinks(folder string, links []string, edits []repo.Edit) (leaving []string) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return links
	}
	defer root.Close()
	for _, link := range links {
		target, _ := root.Readlink(link)
		inside := path.Join(path.Dir(link), target)
		plainly := filepath.IsAbs(target) || !filepath.IsLocal(inside) || changeset.Matches([]string{".git"}, inside)
		_, err := root.Stat(link)
		changed := slices.ContainsFunc(edits, func(e repo.Edit) bool { return e.Path == link })
		if plainly && changed || !plainly && err != nil && !errors.Is(err, fs.ErrNotExist) {
			leaving = append(leaving, link)
		}
	}
	return leaving
}
