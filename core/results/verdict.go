package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// Evidence is what is known of a change whose checks have exited with 0.
type Evidence struct {
	Base, Change *Run
	// Again is a second run of the change, if there was one. It shows which names differ from run to run.
	Again *Run
	// Without is a run of the change's tests on the base's code, if there was one, and WithoutFailed says that a check failed there.
	Without       *Run
	WithoutFailed bool
	// TestFiles are those that the change touches, Edited those of them that were there, and Others the rest of its files.
	TestFiles, Edited, Others []string
	NeedsTest                 bool
	// Insisted says that a person has had the work go on, after it was turned down for its tests.
	Insisted bool
}

// Verdict is what follows from it.
type Verdict struct {
	// Tests is nil where a project gives no results.
	Tests *proof.Tests
	// Problem sends the work back, and Flags ask for a person.
	Problem string
	Flags   []proof.Flag
}

// Lost returns the tests that passed on the base, and do not pass now.
func (e *Evidence) Lost() []string {
	unsteady := map[string]bool{}
	if e.Again != nil {
		for _, name := range e.Change.Named(func(name string, _ Status) bool { return e.Again.Tests[name] == "" }) {
			unsteady[parent(name)] = true
		}
	}
	return e.Base.Named(func(name string, s Status) bool {
		now := e.Change.Tests[name]
		return s == Passed && now != Passed && (now != "" || !unsteady[parent(name)])
	})
}

// parent is a name less its last part: a subtest's, or a parameter.
func parent(name string) string {
	own := max(strings.LastIndex(name, separator), 0)
	if at := strings.IndexAny(name[own:], "/["); at >= 0 {
		return name[:own+at]
	}
	return name[:own]
}

// Explained reports whether the change touches a file that could account for a lost test. Rust has tests among its code.
func (e *Evidence) Explained() bool { return len(e.TestFiles) > 0 || e.inline() }

func (e *Evidence) inline() bool {
	return slices.Contains(e.Base.Runners, Cargo) &&
		slices.ContainsFunc(e.Others, func(file string) bool { return strings.HasSuffix(file, ".rs") })
}

// Judge gives the verdict.
func (e *Evidence) Judge() (v Verdict) {
	if len(e.Base.Tests)+len(e.Change.Tests) == 0 {
		return e.byExitStatus()
	}
	added := e.Change.Named(func(name string, s Status) bool { return s == Passed && e.Base.Tests[name] == "" })
	failing, broken := e.noticing()
	lost := e.Lost()
	v.Tests = &proof.Tests{
		Passed: len(
			e.Change.With(Passed),
		),
		New:         proof.SomeOf(added),
		Lost:        proof.SomeOf(lost),
		Failing:     proof.SomeOf(failing),
		Broken:      proof.SomeOf(broken),
		OnlyTests:   len(e.Others) == 0,
		Inseparable: e.Without == nil && len(added) > 0,
	}
	unheeded := e.Change.Named(func(name string, s Status) bool { return s == Failed && e.Base.Tests[name] != Failed })
	switch noticed := len(failing)+len(broken) > 0; {
	case len(unheeded) > 0:
		v.Problem = "The checks exited with 0, although these tests failed: " + some(unheeded)
	case len(lost) > 0 && !e.Explained() && !e.Insisted:
		v.Problem = task.LostTests + " They are missing, skipped or expected to fail, and no test file has changed: " + some(
			lost,
		)
	case e.NeedsTest && !noticed && !v.Tests.OnlyTests && v.Tests.Inseparable:
		v.flag(
			added[0],
			"is a new test that could not be run without the change, and the task needs one that fails there",
		)
	case e.NeedsTest && !noticed && !v.Tests.OnlyTests:
		v.Problem = "This task needs a test that fails without the change, and none does. Add one that shows the new behaviour."
	}
	for _, name := range lost {
		v.flag(
			name,
			"passed on the branch, and is now "+cmp.Or(
				map[Status]string{Skipped: "skipped or expected to fail", Failed: "failing"}[e.Change.Tests[name]],
				"missing",
			),
		)
	}
	if len(added)+len(failing)+len(broken)+len(lost) == 0 {
		for _, file := range e.Edited {
			v.flag(file, "is a test that changed, and shows nothing: no test is new, and none fails without the change")
		}
	}
	return v
}

func (e *Evidence) byExitStatus() (v Verdict) {
	for _, file := range e.Edited {
		v.flag(file, "is a test that changed, and the checks give no results by which to judge that")
	}
	if e.NeedsTest && len(e.Others) > 0 && !e.WithoutFailed {
		v.Problem = "This task needs a test that fails without the change, and the checks pass there. Add one that shows the new behaviour."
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

func (v *Verdict) flag(what, reason string) {
	v.Flags = append(v.Flags, proof.Flag{Path: text.Line(what, 200), Reason: reason})
}

func some(names []string) string { return text.Line(text.Some(names, len(names), 10), 2000) }

// Flaky returns the tests that failed in one run and passed in another, and a problem if the change has brought any of them.
func Flaky(base, failed, passed *Run) (names []string, problem string) {
	names = failed.Named(func(name string, s Status) bool { return s == Failed && passed.Tests[name] == Passed })
	if own := slices.DeleteFunc(
		slices.Clone(names),
		func(name string) bool { return base.Tests[name] != "" },
	); len(
		own,
	) > 0 {
		problem = fmt.Sprintf(
			"These new tests failed once and passed once on the same files, so they are flaky: %s\nMake them give one result, also beside another run.",
			some(own),
		)
	}
	return names, problem
}
