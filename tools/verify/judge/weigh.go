package judge

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// weighing is a hearing whose checks have exited with 0, and whose tests have yet to be weighed.
type weighing struct {
	*hearing
	evidence results.Evidence
	// testEdits are the edits to test files, but for mere renames. codeEdits are those to all other files.
	testEdits, codeEdits []gitstore.Edit
	testFiles            testFiles
	// weakened flags the test files, if the branch's own fail in their place.
	weakened []proof.Flag
}

// weigh finds what passing checks cannot vouch for.
func (h *hearing) weigh(ctx context.Context, checked confirmed) error {
	before, err := h.resultsBefore(ctx)
	if err != nil {
		return err
	}
	w := &weighing{hearing: h, evidence: results.Evidence{Base: before, Change: checked.last.tests}}
	w.sortEdits()
	if err := w.weighFlaky(checked.flaky); err != nil || w.failed() {
		return err
	}
	if err := w.confirmLosses(ctx); err != nil {
		return err
	}
	var verdict results.Verdict
	if w.Earlier == nil {
		verdict, err = w.judgeAfresh(ctx)
		if err != nil {
			return err
		}
	} else {
		verdict = w.judgeAgain()
	}
	w.proof.Tests = verdict.Tests
	w.proof.Problem = verdict.Problem
	w.proof.LosesTests = verdict.LosesTests

	unchecked, err := w.uncheckedModules(ctx)
	if err != nil {
		return err
	}
	protected, err := w.protectedFlags(ctx)
	if err != nil {
		return err
	}
	w.proof.AddFlags(slices.Concat(w.proof.Strays, protected, unchecked, w.testFiles.flags, w.weakened, verdict.Flags))
	return nil
}

// sortEdits tells tests from code, and follows the tests that have moved or been renamed.
func (w *weighing) sortEdits() {
	w.testFiles = w.readTestFiles(len(w.evidence.Base.Tests) > 0)
	w.evidence.Edited = w.testFiles.edited
	w.evidence.FollowTests(w.diffs, w.testFiles.sources)
	for _, e := range w.edits {
		if !w.Policy.isTest(e.Path) {
			w.codeEdits = append(w.codeEdits, e)
			w.evidence.Others = append(w.evidence.Others, e.Path)
			continue
		}
		w.evidence.TestFiles = append(w.evidence.TestFiles, e.Path)
		if !w.testFiles.intact[e.Path] {
			w.testEdits = append(w.testEdits, e)
		}
	}
}

// confirmLosses runs the checks again if tests are lost for no visible reason.
// A test may skip itself now and then, or take its name from chance.
func (w *weighing) confirmLosses(ctx context.Context) error {
	if len(w.evidence.Lost()) == 0 || w.evidence.Explained() {
		return nil
	}
	again, err := w.run(ctx, w.merged.exclusively())
	if err != nil {
		return err
	}
	if again.failure() == nil {
		w.evidence.Again = w.evidence.Change
		w.evidence.Change = again.tests
	}
	return nil
}

func (w *weighing) judgeAfresh(ctx context.Context) (results.Verdict, error) {
	w.evidence.NeedsTest = w.NeedsTest
	w.evidence.Insisted = w.MayLoseTests
	// With only tests or only code, each half of the change is a tree that has been checked already.
	hasBoth := w.testFiles.changed && len(w.codeEdits) > 0
	if hasBoth && len(w.Policy.Checks) > 0 {
		if err := w.runWithoutCode(ctx); err != nil {
			return results.Verdict{}, err
		}
		if err := w.runWithBranchTests(ctx); err != nil {
			return results.Verdict{}, err
		}
	}
	return w.evidence.Judge(), nil
}

// judgeAgain keeps what the earlier proof found of the change itself, which the branch's moving does not alter.
func (w *weighing) judgeAgain() results.Verdict {
	earlier := w.Earlier.Tests
	w.proof.Flags = w.Earlier.Flags
	w.proof.FlagCounts = w.Earlier.FlagCounts
	w.evidence.Edited = nil
	w.evidence.Insisted = w.MayLoseTests || earlier != nil && earlier.Lost.Count > 0
	verdict := w.evidence.Judge()
	if earlier != nil && verdict.Tests != nil {
		verdict.Tests.Failing = earlier.Failing
		verdict.Tests.Broken = earlier.Broken
		verdict.Tests.Inseparable = earlier.Inseparable
	}
	return verdict
}

// runWithoutCode runs the change's tests on the branch's code, to see which of them notice the change.
func (w *weighing) runWithoutCode(ctx context.Context) error {
	on, err := w.without(ctx, w.codeEdits, WithoutCode)
	if err != nil {
		return err
	}
	ran, err := w.run(ctx, on)
	if err != nil {
		return err
	}
	for name := range w.Flaky() {
		delete(ran.tests.Tests, name)
	}
	w.evidence.Without = ran.tests
	w.evidence.WithoutFailed = ran.failure() != nil
	return nil
}

// runWithBranchTests runs the branch's tests on the change's code, to see whether the change has weakened them.
func (w *weighing) runWithBranchTests(ctx context.Context) error {
	on, err := w.without(ctx, w.testEdits, WithBranchTests)
	if err != nil {
		return err
	}
	ran, err := w.run(ctx, on)
	if err != nil {
		return err
	}
	if !w.failsBothWays(ran) { // Then a failure may be chance.
		checked, err := w.confirm(ctx, on, ran)
		if err != nil {
			return err
		}
		ran = checked.last
	}
	for _, command := range ran.commands {
		command.BranchTests = true
		w.proof.Commands = append(w.proof.Commands, command)
	}
	if ran.failure() == nil {
		return nil
	}
	reason := fmt.Sprintf("is a test that changed, and with the tests of %s in its place the checks fail", w.Branch)
	for _, e := range w.testEdits {
		w.weakened = append(w.weakened, proof.Flag{Kind: proof.TestWeakened, Path: e.Path, Reason: reason})
	}
	w.evidence.Edited = nil // They have their reason.
	return nil
}

// failsBothWays reports whether tests have failed with the branch's test files, and each of them
// fails on the branch's code too. The change has then altered what those tests expect.
func (w *weighing) failsBothWays(withBranchTests *run) bool {
	failing := withBranchTests.tests.With(results.Failed)
	onlyThisWay := func(name string) bool { return w.evidence.Without.Tests[name] != results.Failed }
	return len(failing) > 0 && !slices.ContainsFunc(failing, onlyThisWay)
}

// without returns the target that has the merged change with some of its edits undone.
func (w *weighing) without(ctx context.Context, edits []gitstore.Edit, purpose Purpose) (target, error) {
	tree, err := w.Store.Without(ctx, w.tree, edits)
	if err != nil {
		return target{}, err
	}
	commit, err := w.Store.Throwaway(ctx, w.ID, tree, w.Tip, w.Subject)
	if err != nil {
		return target{}, err
	}
	return target{id: w.ID, purpose: purpose, branch: w.Branch, commit: commit, tip: w.Tip, trial: true}, nil
}

// portInUse matches the system's words for a port that another run has.
var portInUse = regexp.MustCompile(`(?i)address already in use|EADDRINUSE`)

// weighFlaky deals with a run that failed before the same files passed, if there was one.
func (w *weighing) weighFlaky(failed *run) error {
	if w.Earlier != nil {
		w.proof.Flaky = w.Earlier.Flaky
		w.proof.NewlyFlaky = w.Earlier.NewlyFlaky
	}
	if failed == nil {
		return nil
	}
	names, problem := results.Flaky(w.evidence.Base, failed.tests, w.evidence.Change)
	// Two runs that want one port are no fault of either's tests.
	if problem != "" && !portInUse.MatchString(failed.failure().Output) {
		w.proof.Problem = problem
		return nil
	}
	if len(names) == 0 {
		names = []string{"the check " + text.Line(failed.failure().Command, 100)}
	}
	added, err := w.noteFlaky(names)
	if err != nil {
		return err
	}
	all := slices.Concat(w.proof.Flaky.First, names)
	slices.Sort(all)
	w.proof.Flaky = proof.SomeOf(slices.Compact(all))
	w.proof.NewlyFlaky = proof.SomeOf(slices.Concat(w.proof.NewlyFlaky.First, added))
	return nil
}
