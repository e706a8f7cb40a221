package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/mutate"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

const (
	usualMutantsTime = 3 * time.Minute
	// triesPerMutant bounds the faults that are tried in the place of those that do not build.
	triesPerMutant = 5
	// enoughToSendBack is how many mutants must survive, with none caught, before that says anything of the tests.
	enoughToSendBack = 3
	// maxSentBack is how many of them its author is then shown.
	maxSentBack      = 10
	maxMutatedSource = 1 << 20
)

// errOutOfTime ends the mutants' runs. It is no error of the proof's.
var errOutOfTime = errors.New("the time for mutants is over")

// tryMutants tests the tests of a change that has passed, by putting faults into its lines.
func (h *hearing) tryMutants(ctx context.Context, passed *run) error {
	if before := cmp.Or(h.Earlier, h.PassedBefore); before != nil {
		h.proof.Mutants = before.Mutants
		return nil
	}
	if h.Policy.Mutants <= 0 || h.Merges != "" { // The lines of a merge are the other branch's work.
		return nil
	}
	setup, checks := h.stepsOf(passed)
	// An exit status alone cannot tell a test's failure from a linter's or a compiler's.
	if !slices.ContainsFunc(checks, mutate.Step.RunsTests) {
		return nil
	}
	faults := h.chooseFaults(ctx)
	if len(faults) == 0 {
		return nil
	}
	release, err := h.takeSlot(ctx, false)
	if err != nil {
		return err
	}
	defer release()
	lab := newLab(h.Judge, h.merged, faults)
	defer lab.close()

	tally, err := h.runMutants(ctx, lab, setup, checks, faults)
	if err != nil {
		return fmt.Errorf("try faults in the change: %w", err)
	}
	h.proof.Mutants = tally.record()
	if !h.NeedsTest || !tally.showsWeakTests() {
		return nil
	}
	err = h.dropUnloaded(ctx, lab, tally)
	h.proof.Mutants = tally.record()
	if errors.Is(err, errOutOfTime) { // Without knowing that the tests load these files, we hold nothing against them.
		return nil
	}
	if err != nil {
		return fmt.Errorf("find which files the tests load: %w", err)
	}
	if tally.showsWeakTests() {
		h.proof.Problem = weakTestsProblem(h.proof.Mutants)
	}
	return nil
}

// stepsOf returns the commands of a run that has passed.
func (h *hearing) stepsOf(passed *run) (setup, checks []mutate.Step) {
	for i, ran := range passed.commands {
		step := mutate.Step{Command: ran.Command, Took: timeOf(ran)}
		if i < len(h.Policy.Setup) {
			setup = append(setup, step)
			continue
		}
		step.Tests = passed.testsByCheck[len(checks)]
		checks = append(checks, step)
	}
	return setup, checks
}

// chooseFaults returns the faults to try, in order, with some to spare.
func (h *hearing) chooseFaults(ctx context.Context) []mutate.Fault {
	hunks := map[string][]changeset.Hunk{}
	var paths []string
	for _, d := range h.diffs {
		if d.Added > 0 && mutate.IsCode(d.Now) && !h.Policy.isTest(d.Now) {
			hunks[d.Now] = d.Hunks
			paths = append(paths, d.Now)
		}
	}
	var files []mutate.File
	for _, path := range mutate.FewFiles(paths, maxFiles) {
		source := h.Store.File(ctx, h.tree, path, maxMutatedSource)
		files = append(files, mutate.File{Path: path, Source: source, Hunks: hunks[path]})
	}
	faults := mutate.Choose(files)
	return faults[:min(len(faults), triesPerMutant*min(h.Policy.Mutants, len(faults)))]
}

func (p Policy) mutantsTime() time.Duration { return cmp.Or(p.MutantsTime, usualMutantsTime) }

// outOfTime returns errOutOfTime in place of an error that the end of the mutants' time has caused.
func outOfTime(ctx context.Context, err error) error {
	if err != nil && errors.Is(context.Cause(ctx), errOutOfTime) {
		return errOutOfTime
	}
	return err
}

// runMutants tries faults until enough of them have counted, or the time is over.
func (h *hearing) runMutants(
	ctx context.Context, lab *lab, setup, checks []mutate.Step, faults []mutate.Fault,
) (*tally, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, h.Policy.mutantsTime(), errOutOfTime)
	defer cancel()
	t := &tally{}
	usable, err := lab.open(ctx, setup, checks)
	if usable {
		err = t.fill(ctx, lab, faults, h.Policy.Mutants)
	}
	if errors.Is(outOfTime(ctx, err), errOutOfTime) {
		t.cutOff = true
		return t, nil
	}
	return t, err
}

// dropUnloaded takes out the survivors in each file that can have a syntax error while the tests still pass.
// It has a little time of its own, since the mutants may have used all of theirs.
func (h *hearing) dropUnloaded(ctx context.Context, lab *lab, t *tally) error {
	ctx, cancel := context.WithTimeoutCause(ctx, h.Policy.mutantsTime()/3, errOutOfTime)
	defer cancel()
	for _, path := range pathsOfFaults(t.survivors) {
		outcome, err := lab.try(ctx, path, lab.originals[path]+mutate.SyntaxError)
		if err != nil {
			return outOfTime(ctx, err)
		}
		if outcome == mutate.Survived {
			t.survivors = slices.DeleteFunc(t.survivors, func(f mutate.Fault) bool { return f.Path == path })
		}
	}
	return nil
}

func pathsOfFaults(faults []mutate.Fault) (paths []string) {
	for _, fault := range faults {
		paths = append(paths, fault.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func weakTestsProblem(m *proof.Mutants) string {
	var b strings.Builder
	b.WriteString("The work needs tests that check what the change does. ")
	fmt.Fprintf(&b, "We put %d faults into the changed lines, one at a time, and no test failed:\n", m.Run)
	for _, survivor := range m.Survivors[:min(len(m.Survivors), maxSentBack)] {
		fmt.Fprintf(&b, "  %s\n", survivor.Describe(text.Code))
	}
	b.WriteString("Have the tests assert the results that depend on these lines.")
	return b.String()
}

// tally is the faults that have counted.
type tally struct {
	caught, survivors []mutate.Fault
	cutOff            bool
}

func (t *tally) count() int { return len(t.caught) + len(t.survivors) }

func (t *tally) showsWeakTests() bool {
	return len(t.caught) == 0 && len(t.survivors) >= enoughToSendBack
}

func (t *tally) hasLineOf(fault mutate.Fault) bool {
	sameLine := func(other mutate.Fault) bool { return other.Path == fault.Path && other.Line == fault.Line }
	return slices.ContainsFunc(t.caught, sameLine) || slices.ContainsFunc(t.survivors, sameLine)
}

// fill tries faults in order until enough have counted, at most one on each line.
func (t *tally) fill(ctx context.Context, lab *lab, faults []mutate.Fault, wanted int) error {
	for _, fault := range faults {
		if t.count() == wanted {
			break
		}
		source, fits := fault.Apply(lab.originals[fault.Path])
		if !fits || t.hasLineOf(fault) {
			continue
		}
		outcome, err := lab.try(ctx, fault.Path, source)
		if err != nil {
			return err
		}
		switch outcome {
		case mutate.Caught:
			t.caught = append(t.caught, fault)
		case mutate.Survived:
			t.survivors = append(t.survivors, fault)
		case mutate.Void:
		}
	}
	return nil
}

func (t *tally) record() *proof.Mutants {
	m := &proof.Mutants{Run: t.count(), Caught: len(t.caught), Survivors: []proof.Mutant{}, CutOff: t.cutOff}
	for _, fault := range t.survivors {
		m.Survivors = append(m.Survivors, fault.Mutant())
	}
	slices.SortFunc(m.Survivors, func(a, b proof.Mutant) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	m.Survivors = m.Survivors[:min(len(m.Survivors), proof.MaxListed)]
	return m
}
