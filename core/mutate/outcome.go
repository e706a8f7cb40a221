package mutate

import (
	"regexp"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
)

// Outcome is what became of a mutant.
type Outcome string

// The outcomes.
const (
	Caught   Outcome = "caught"
	Survived Outcome = "survived"
	// Void counts neither way: the mutant did not build, or something stopped the run before the tests had their say.
	Void Outcome = "void"
)

// A runner gives no result for a test that it never reached, so only its output can say why.
var (
	notCompiled = regexp.MustCompile(`(?m)\[(build|setup) failed\]$|^error: could not compile|\berror TS\d+:`)
	notParsed   = regexp.MustCompile(`SyntaxError|IndentationError|PARSE_ERROR|Transform failed|Parse failure`)
	// crashed matches the words of Go, Cargo, pytest and the runners of JavaScript for tests that died or did not load.
	crashed = regexp.MustCompile(
		`(?m)^FAIL\t\S+\t\d|^error: test failed|^Traceback |` +
			`'test failed'|Test suite failed to run|Failed Suites|Unhandled Errors?|^\W*\w*Error( \[\w+\])?: `,
	)
	// crashedEarly matches the deaths of pytest, unittest, Mocha, AVA and Bun that may leave no report at all.
	crashedEarly = regexp.MustCompile(
		`while loading conftest|Fatal Python error|errors? during collection|FAILED \(errors=|` +
			`Exception during run|\d uncaught exception|Unhandled error between tests`,
	)
	// linterAsTest matches the tests that pytest's plugins make of linters.
	linterAsTest = regexp.MustCompile(`(?i)(› |::)(flake-?8|mypy(-status)?|ruff(::format)?|pylint|black|pycodestyle)$`)
)

// PassesAgain reports whether the step has done as well on the change itself as it did in the checks.
func (s Step) PassesAgain(ran proof.CommandRun, now *results.Run, flaky map[string]int) bool {
	if s.Judge(ran, now, flaky) != Survived {
		return false
	}
	if !s.RunsTests() {
		return true
	}
	steady := func(name string, status results.Status) bool { return status == results.Passed && flaky[name] == 0 }
	again := Step{Tests: now}
	return again.RunsTests() && len(now.Named(steady)) >= len(s.Tests.Named(steady))
}

// Judge says what one run of the step shows of a mutant. flaky has the tests whose failure means nothing.
func (s Step) Judge(ran proof.CommandRun, now *results.Run, flaky map[string]int) Outcome {
	if !s.RunsTests() {
		if ran.Exit != 0 {
			return Void
		}
		return Survived
	}
	if notCompiled.MatchString(ran.Output) && ran.Exit != 0 {
		return Void
	}
	var missing, failedByChance bool
	for _, name := range s.Tests.With(results.Passed) {
		switch status := now.Tests[name]; {
		case status == "":
			missing = true
		case status != results.Failed:
		case flaky[name] > 0, linterAsTest.MatchString(name):
			failedByChance = true
		default:
			return Caught
		}
	}
	allReported := !missing && !s.Tests.Scripts
	testsDied := len(now.Runners) > 0 && crashed.MatchString(ran.Output) || crashedEarly.MatchString(ran.Output)
	switch {
	case ran.Exit == 0:
		return Survived
	case ran.Exit < 0: // It hung, or died of a signal.
		return Caught
	case notParsed.MatchString(ran.Output) && !allReported:
		return Void
	case testsDied && !failedByChance:
		return Caught
	case allReported: // What failed came after the tests, as a linter or a limit on coverage may.
		return Survived
	}
	return Void
}
