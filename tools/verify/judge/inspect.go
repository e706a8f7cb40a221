package judge

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// inspect merges the change with the tip, and finds what is wrong with it without running anything.
func (h *hearing) inspect(ctx context.Context) error {
	if len(h.InSubmodules) > 0 {
		h.proof.Untidy = true
		h.proof.Problem = "A task cannot add, remove or change a submodule, so these changes could not land: " +
			some(h.InSubmodules) + "\nUndo them. If the task needs them, block it and say so."
		return nil
	}
	tree, conflicts, err := h.Store.Merge(ctx, h.Base, h.Commit, h.Tip)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		h.proof.Untidy = true
		h.proof.Conflicts = proof.FewPaths(conflicts)
		h.proof.Problem = fmt.Sprintf("The work conflicts with %s, in: %s", h.Branch, some(conflicts))
		return nil
	}
	h.tree = tree
	h.proof.Tree = string(tree)

	h.edits, err = h.ownEdits(ctx)
	if err != nil {
		return err
	}
	if len(h.edits) == 0 && h.Merges == "" {
		h.proof.Problem = fmt.Sprintf("The change is empty: nothing in the task's folder differs from %s. ", h.Branch) +
			"Ignored files do not count, nor does what the setup and the checks make by themselves."
		return nil
	}
	if err := h.listFiles(ctx); err != nil {
		return err
	}
	if err := h.findStrays(ctx); err != nil {
		return err
	}
	h.checkFiles()
	return nil
}

// ownEdits lists what the change does to the tip. In a merge that an author has
// finished, a file that is as the other branch has it is not that author's.
func (h *hearing) ownEdits(ctx context.Context) ([]gitstore.Edit, error) {
	edits, err := h.Store.Edits(ctx, h.Tip.Tree(), h.tree)
	if err != nil || h.Merges == "" || h.ByGit {
		return edits, err
	}
	departures, err := h.Store.Edits(ctx, h.Merges.Tree(), h.tree)
	if err != nil {
		return nil, err
	}
	brought, err := h.Store.BroughtBy(ctx, h.Tip, h.Merges)
	if err != nil {
		return nil, err
	}
	edited, departs := pathsOf(edits), pathsOf(departures)
	own := slices.DeleteFunc(edits, func(e gitstore.Edit) bool { return !departs[e.Path] })
	// A file of the other branch's that is left as the tip has it is an edit too: it drops that branch's work.
	for _, e := range departures {
		if brought[e.Path] && !edited[e.Path] {
			own = append(own, e)
		}
	}
	return own, nil
}

func pathsOf(edits []gitstore.Edit) map[string]bool {
	paths := map[string]bool{}
	for _, e := range edits {
		paths[e.Path] = true
	}
	return paths
}

// listFiles reads the lines of the edits, and gives the proof its files and totals.
func (h *hearing) listFiles(ctx context.Context) error {
	diffs, err := h.Store.Diffs(ctx, h.Tip.Tree(), h.tree)
	if err != nil {
		return err
	}
	unlisted := pathsOf(h.edits)
	for _, d := range diffs {
		if unlisted[d.Was] || unlisted[d.Now] {
			h.diffs = append(h.diffs, d)
			delete(unlisted, d.Was)
			delete(unlisted, d.Now)
		}
	}
	for _, e := range h.edits {
		if unlisted[e.Path] { // A merge has dropped this work of the other branch's, so the tip shows no difference.
			h.diffs = append(h.diffs, diffOf(e))
		}
	}
	h.proof.FileCount = len(h.diffs)
	for _, d := range h.diffs {
		h.proof.Added += d.Added
		h.proof.Removed += d.Removed
		if len(h.proof.Files) < maxFiles {
			file := proof.File{Path: text.Line(d.Path(), 200), Added: d.Added, Removed: d.Removed}
			h.proof.Files = append(h.proof.Files, file)
		}
	}
	return nil
}

func diffOf(e gitstore.Edit) changeset.Diff {
	d := changeset.Diff{Added: e.Added, Removed: e.Removed, Smaller: e.Shorter}
	if !e.New {
		d.Was = e.Path
	}
	if !e.Gone {
		d.Now = e.Path
	}
	return d
}

func (h *hearing) findStrays(ctx context.Context) error {
	if h.ByGit {
		return nil
	}
	strays, err := h.Store.Strays(ctx, h.Tip.Tree(), h.tree, h.edits)
	if err != nil {
		return err
	}
	for _, stray := range strays[:min(len(strays), maxStrays)] {
		flag := proof.Flag{Kind: proof.StrayFile, Path: text.Line(stray.Path, 200), Reason: stray.Reason}
		h.proof.Strays = append(h.proof.Strays, flag)
	}
	return nil
}

// checkFiles fails a change that has strays which its author has not been told of, or files outside its paths.
func (h *hearing) checkFiles() {
	var problems []string
	unmeant := func(stray proof.Flag) bool { return !slices.Contains(h.MeantStrays, stray.Path) }
	if slices.ContainsFunc(h.proof.Strays, unmeant) {
		h.proof.Untidy = true
		problems = append(problems, strayProblem(h.proof.Strays))
	}
	if outside := h.outsidePaths(); len(outside) > 0 {
		const problem = "The task may change only the paths %s. Undo the changes outside them: %s"
		h.proof.Untidy = false
		problems = append(problems, fmt.Sprintf(problem, some(h.Paths), some(outside)))
	}
	h.proof.Problem = strings.Join(problems, "\n")
}

func (h *hearing) outsidePaths() (outside []string) {
	if len(h.Paths) == 0 {
		return nil
	}
	for _, e := range h.edits {
		if !changeset.Matches(h.Paths, e.Path) {
			outside = append(outside, e.Path)
		}
	}
	return outside
}

func strayProblem(strays []proof.Flag) string {
	var b strings.Builder
	b.WriteString("The change has files that are seldom meant to be committed:\n")
	for _, stray := range strays {
		fmt.Fprintf(&b, "  %s %s\n", stray.Path, stray.Reason)
	}
	b.WriteString("Mend them, remove them or have .gitignore name them. ")
	b.WriteString("If one does belong in the repository, ship it again and say why; a person will then decide.")
	return b.String()
}
