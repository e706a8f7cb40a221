package results

import (
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// Evidence is what is known of a change whose checks have exited with 0.
type Evidence struct {
	Base, Change *Run
	// Again is a second run of the change, if there was one. It shows which names differ from run to run.
	Again *Run
	// Without is a run of the change's tests on the base's code, if there was one.
	Without *Run
	// WithoutFailed says that a check failed in that run.
	WithoutFailed bool
	// TestFiles are the test files that the change touches, and Others are the rest of its files.
	TestFiles, Others []string
	// Edited are the TestFiles that the base has too.
	Edited []string
	// Renamed is set by FollowTests.
	Renamed []Rename
	// NeedsTest asks for a test that fails without the change.
	NeedsTest bool
	// Insisted says that a person has had the work go on, after it was turned down for its tests.
	Insisted bool
}

// Verdict is what follows from the Evidence.
type Verdict struct {
	// Tests is nil where a project gives no results.
	Tests *proof.Tests
	// Problem sends the work back.
	Problem string
	// LosesTests says that the Problem is with tests that passed on the base.
	LosesTests bool
	// Flags ask for a person.
	Flags []proof.Flag
}

// Lost returns the tests that passed on the base, and do not pass now.
func (e *Evidence) Lost() []string {
	unsteady := e.unsteadyParents()
	return e.Base.Named(func(name string, was Status) bool {
		now := e.Change.Tests[name]
		renamedByChance := now == "" && unsteady[parent(name)]
		return was == Passed && now != Passed && !renamedByChance
	})
}

// unsteadyParents returns the tests whose subtests get other names in each run, such as from a port's number.
func (e *Evidence) unsteadyParents() map[string]bool {
	parents := map[string]bool{}
	if e.Again == nil {
		return parents
	}
	for name := range e.Change.Tests {
		if e.Again.Tests[name] == "" {
			parents[parent(name)] = true
		}
	}
	return parents
}

// parent is a name less its last part: a subtest's, or a parameter.
func parent(name string) string {
	own := max(strings.LastIndex(name, separator), 0)
	if at := strings.IndexAny(name[own:], "/["); at >= 0 {
		return name[:own+at]
	}
	return name[:own]
}

// Explained reports whether the change touches a file that could account for a lost test.
func (e *Evidence) Explained() bool { return len(e.TestFiles) > 0 || e.touchesInlineTests() }

// touchesInlineTests reports whether the change edits Rust, which has tests among its code.
func (e *Evidence) touchesInlineTests() bool {
	isRust := func(file string) bool { return strings.HasSuffix(file, ".rs") }
	return slices.Contains(e.Base.Runners, Cargo) && slices.ContainsFunc(e.Others, isRust)
}

// Judge gives the verdict.
func (e *Evidence) Judge() Verdict {
	if len(e.Base.Tests)+len(e.Change.Tests) == 0 {
		return e.byExitStatus()
	}
	added := e.Change.Named(func(name string, s Status) bool { return s == Passed && e.Base.Tests[name] == "" })
	revived := e.Change.Named(func(name string, s Status) bool {
		return s == Passed && (e.Base.Tests[name] == Skipped || e.Base.Tests[name] == Failed)
	})
	failing, broken := e.noticing()
	lost := e.Lost()
	v := Verdict{Tests: &proof.Tests{
		Passed:      len(e.Change.With(Passed)),
		New:         proof.SomeOf(added),
		Revived:     proof.SomeOf(revived),
		Lost:        proof.SomeOf(lost),
		Failing:     proof.SomeOf(failing),
		Broken:      proof.SomeOf(broken),
		OnlyTests:   len(e.Others) == 0,
		Inseparable: e.Without == nil && len(added) > 0,
	}}

	unheeded := e.Change.Named(func(name string, s Status) bool { return s == Failed && e.Base.Tests[name] != Failed })
	noticed := len(failing)+len(broken) > 0
	lacksTest := e.NeedsTest && !noticed && !v.Tests.OnlyTests
	switch {
	case len(unheeded) > 0:
		v.Problem = "The checks exited with 0, although these tests failed: " + some(unheeded)
	case len(lost) > 0 && !e.Explained() && !e.Insisted:
		v.LosesTests = true
		v.Problem = "Tests that passed on the branch no longer do. " +
			"They are missing, skipped or expected to fail, and no test file has changed: " + some(lost)
	case lacksTest && v.Tests.Inseparable:
		const why = "is a new test that could not be run without the change, and the work needs one that fails there"
		v.flag(proof.TestUntried, added[0], why)
	case lacksTest:
		v.Problem = "The work needs a test that fails without the change, and none does. " + addATest
	}

	for _, name := range lost {
		v.flag(proof.TestLost, name, "passed on the branch, and is now "+describeLoss(e.Change.Tests[name]))
	}
	for _, renamed := range e.Renamed {
		v.flag(proof.TestRenamed, renamed.Was, "is renamed to "+text.Line(renamed.Now, 200))
	}
	if !noticed && len(added)+len(lost)+len(e.Renamed) == 0 {
		for _, file := range e.Edited {
			v.flag(
				proof.TestEdited,
				file,
				"is a test that changed, and shows nothing: no test is new, and none fails without the change",
			)
		}
	}
	return v
}

const addATest = "Add one that shows the new behaviour."

func describeLoss(now Status) string {
	switch now {
	case Skipped:
		return "skipped or expected to fail"
	case Failed:
		return "failing"
	default:
		return "missing"
	}
}

// byExitStatus is the verdict for checks that give no result for each test.
func (e *Evidence) byExitStatus() (v Verdict) {
	for _, file := range e.Edited {
		v.flag(proof.TestEdited, file, "is a test that changed, and the checks give no results by which to judge that")
	}
	if e.NeedsTest && len(e.Others) > 0 && !e.WithoutFailed {
		v.Problem = "The work needs a test that fails without the change, and the checks pass there. " + addATest
	}
	return v
}

// noticing returns the tests that fail on the base's code, and those that cannot even be loaded there.
func (e *Evidence) noticing() (failing, broken []string) {
	if e.Without == nil {
		return nil, nil
	}
	failing = e.Change.Named(func(name string, s Status) bool { return s == Passed && e.Without.Tests[name] == Failed })
	if e.WithoutFailed {
		broken = e.Change.Named(func(name string, s Status) bool {
			return s == Passed && e.Without.Tests[name] == "" && e.Base.Tests[name] == ""
		})
	}
	return failing, broken
}

func (v *Verdict) flag(kind proof.FlagKind, what, reason string) {
	v.Flags = append(v.Flags, proof.Flag{Kind: kind, Path: what, Reason: reason})
}

func some(names []string) string { return text.Line(text.Some(names, len(names), 10), 2000) }

// Flaky returns the tests that failed in one run and passed in another.
// It also returns a problem if the change has brought any of them.
func Flaky(base, failed, passed *Run) (names []string, problem string) {
	names = failed.Named(func(name string, s Status) bool { return s == Failed && passed.Tests[name] == Passed })
	onBase := func(name string) bool { return base.Tests[name] != "" }
	brought := slices.DeleteFunc(slices.Clone(names), onBase)
	if len(brought) > 0 {
		problem = "These new tests failed once and passed once on the same files, so they are flaky: " + some(brought) +
			"\nMake them give one result, also beside another run."
	}
	return names, problem
}
