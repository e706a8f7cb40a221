package mutate_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/mutate"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/results"
)

// runOf returns a run in which some tests have failed, and the others have passed.
func runOf(failed ...string) *results.Run {
	run := &results.Run{Runners: []string{results.Go}, Tests: map[string]results.Status{
		"steady": results.Passed, "flaky": results.Passed, "a.py › flake8": results.Passed,
	}}
	for _, name := range failed {
		run.Tests[name] = results.Failed
	}
	return run
}

var flaky = map[string]int{"flaky": 1}

func TestOnlyATestCatchesAMutant(t *testing.T) {
	none := &results.Run{Runners: []string{results.Go}}
	for name, c := range map[string]struct {
		exit   int
		output string
		tests  *results.Run
		want   mutate.Outcome
	}{
		"all pass":                  {0, "", runOf(), mutate.Survived},
		"a test fails":              {1, "", runOf("steady"), mutate.Caught},
		"the status hides that":     {0, "", runOf("steady"), mutate.Caught},
		"a flaky test fails":        {1, "FAIL\ta\t0.1s", runOf("flaky"), mutate.Survived},
		"a linter is run as a test": {1, "", runOf("a.py › flake8"), mutate.Survived},
		"a linter fails afterwards": {1, "a.go:1: unused", runOf(), mutate.Survived},
		"a linter fails first":      {1, "a.go:1: unused", &results.Run{}, mutate.Void},
		"it does not build":         {1, "FAIL\ta [build failed]", none, mutate.Void},
		"it does not parse":         {1, "SyntaxError: bad", none, mutate.Void},
		"the tests crash":           {1, "FAIL\ta\t0.1s", none, mutate.Caught},
		"the tests hang":            {-1, "", none, mutate.Caught},
	} {
		ran := proof.CommandRun{Exit: c.exit, Output: c.output}
		same(t, name, mutate.Step{Tests: runOf()}.Judge(ran, c.tests, flaky), c.want)
	}
	same(t, "a build hangs", mutate.Step{}.Judge(proof.CommandRun{Exit: -1}, nil, nil), mutate.Void)
}

func TestAStepThatHasLostASteadyTestDoesNotPassAgain(t *testing.T) {
	for lost, want := range map[string]bool{"none": true, "flaky": true, "steady": false} {
		now := runOf()
		delete(now.Tests, lost)
		same(t, lost, mutate.Step{Tests: runOf()}.PassesAgain(proof.CommandRun{}, now, flaky), want)
	}
}

func TestAMutantGetsTheBuildsAndTheTestsButNoLinter(t *testing.T) {
	silent := &results.Run{}
	var got []string
	for _, step := range mutate.WithoutLinters([]mutate.Step{
		{Command: "golangci-lint run ./test", Tests: silent},
		{Command: "tsc --noEmit", Tests: silent},
		{Command: "npm run build", Tests: silent},
		{Command: "go vet ./... && go test ./...", Tests: runOf()},
		{Command: "cd lint && ruff check . && pytest format", Tests: runOf()},
		{Command: "eslint 'a && b' && jest", Tests: runOf()},
		{Command: "sh e2e.sh", Tests: silent},
		{Command: "cargo build --release", Tests: silent},
	}) {
		got = append(got, step.Command)
	}
	same(t, "commands", got, []string{
		"npm run build", "go test -vet=off ./...", "cd lint && pytest format", "eslint 'a && b' && jest", "sh e2e.sh",
	})
}
