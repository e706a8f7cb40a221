package judge

import (
	"context"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/proof"
)

// protectedFlags returns a flag for each edited file that only a person may approve.
func (h *hearing) protectedFlags(ctx context.Context) (flags []proof.Flag, err error) {
	linked, err := h.linkedInstructions(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range h.edits {
		protection := changeset.Protected(e.Path)
		switch {
		case protection == changeset.Instructions, linked[e.Path]:
			reason := string(changeset.Instructions)
			flags = append(flags, proof.Flag{Kind: proof.Instructions, Path: e.Path, Reason: reason})
		case changeset.Matches(h.Policy.Protect, e.Path):
			flags = append(flags, proof.Flag{Kind: proof.ProtectedFile, Path: e.Path, Reason: "is protected"})
		case protection != "":
			flags = append(flags, proof.Flag{Kind: proof.ProtectedFile, Path: e.Path, Reason: string(protection)})
		}
	}
	return flags, nil
}

// linkedInstructions returns the paths that an agent reads through a link such as AGENTS.md, with each link on the way.
func (h *hearing) linkedInstructions(ctx context.Context) (map[string]bool, error) {
	links, err := h.Store.Links(ctx, h.tree)
	if err != nil {
		return nil, err
	}
	reached := map[string]bool{}
	for _, link := range links {
		if changeset.Protected(link) != changeset.Instructions {
			continue
		}
		route, err := h.Store.Follow(ctx, h.tree, link)
		if err != nil {
			return nil, err
		}
		for _, passed := range route.Links {
			reached[passed] = true
		}
		reached[route.Path] = true
	}
	return reached, nil
}

// testFiles is what a change does to test files, once those that have only moved are accounted for.
type testFiles struct {
	flags []proof.Flag
	// edited were there before, have changed, and have no flag for being shorter.
	edited []string
	// sources are the files that tests have moved from.
	sources []string
	// intact has both paths of each file that has only been renamed.
	intact map[string]bool
	// changed says that any of them has done more than move.
	changed bool
}

// readTestFiles follows the moves of tests. That needs their results, which alone show that a test is still run.
func (h *hearing) readTestFiles(hasResults bool) testFiles {
	files := testFiles{intact: map[string]bool{}}
	diffs := h.testDiffs(hasResults)
	for _, d := range diffs {
		if d.Renamed() && d.Same {
			files.intact[d.Was] = true
			files.intact[d.Now] = true
		}
	}
	for _, d := range changeset.WithoutMoves(diffs) {
		if d.GaveTests || d.Renamed() {
			files.sources = append(files.sources, d.Was)
		}
		if d.Same {
			continue
		}
		files.changed = true
		switch {
		case d.Was == "": // A new file weakens nothing.
		case d.Now == "":
			files.flag(proof.TestFileGone, d.Was, "is a test, and is gone")
		case d.Shorter():
			files.flag(proof.TestShorter, d.Now, "is a test, and is shorter")
		default:
			files.edited = append(files.edited, d.Now)
		}
	}
	return files
}

func (f *testFiles) flag(kind proof.FlagKind, file, reason string) {
	f.flags = append(f.flags, proof.Flag{Kind: kind, Path: file, Reason: reason})
}

// testDiffs returns the diffs of test files. A rename that could hide a test counts as one file gone and one new.
func (h *hearing) testDiffs(followMoves bool) (diffs []changeset.Diff) {
	for _, d := range h.diffs {
		wasTest := d.Was != "" && h.Policy.isTest(d.Was)
		isTest := d.Now != "" && h.Policy.isTest(d.Now)
		if !followMoves {
			d.Hunks = nil
		}
		followed := followMoves && wasTest && isTest && d.MovedSafely()
		if !d.Renamed() || followed {
			if wasTest || isTest {
				diffs = append(diffs, d)
			}
			continue
		}
		if wasTest {
			diffs = append(diffs, changeset.Diff{Was: d.Was})
		}
		if isTest {
			diffs = append(diffs, changeset.Diff{Now: d.Now})
		}
	}
	return diffs
}
