package check

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

func TestChangedFileFailsTheCheckAndIsPutBack(t *testing.T) {
	file := filepath.Join(t.TempDir(), "go.mod")
	write := func(text string) func() error {
		return func() error { return os.WriteFile(file, []byte(text), 0o644) }
	}
	if err := write("old")(); err != nil {
		t.Fatal(err)
	}
	if err := unchangedBy("sync", []string{file}, write("old")); err != nil {
		t.Error(err)
	}
	err := unchangedBy("sync", []string{file}, write("new"))
	if after, _ := os.ReadFile(file); err == nil || string(after) != "old" {
		t.Errorf("%v, and the file has %q", err, after)
	}
}

func TestMisspeltStepOrModuleIsAnErrorAndNotAnEmptyRun(t *testing.T) {
	for _, options := range []Options{{Only: []string{"typo"}}, {Modules: []string{"typo"}}, {Suites: []string{"typo"}}} {
		if err := Run(t.Context(), io.Discard, options); err == nil || !strings.Contains(err.Error(), `"typo"`) {
			t.Errorf("%+v: %v", options, err)
		}
	}
}

func stepNames(t *testing.T, options Options) []string {
	t.Helper()
	chosen, err := chooseSteps(options)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, step := range chosen {
		names = append(names, step.name)
	}
	return names
}

func TestQuickRunHasTheLintersAndEveryTestThatNeedsNoGateway(t *testing.T) {
	want := []string{"generated", "lint-go", "lint-js", "lint-workflows", "unit-js", "unit", "faults"}
	if diff := cmp.Diff(want, stepNames(t, Options{Quick: true})); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"e2e"}, stepNames(t, Options{Quick: true, Only: []string{"e2e"}})); diff != "" {
		t.Errorf("a slow step that is asked for by name: %s", diff)
	}
}

// readAtRoot returns a file of the checkout.
func readAtRoot(t *testing.T, name string) string {
	t.Helper()
	root, err := workspace.Root()
	if err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// listedAfter returns the names, with commas between them, that follow a prefix anywhere in a text.
func listedAfter(prefix, text string) []string {
	var names []string
	for _, match := range regexp.MustCompile(regexp.QuoteMeta(prefix)+`(\S+)`).FindAllStringSubmatch(text, -1) {
		names = append(names, strings.Split(match[1], ",")...)
	}
	return names
}

func asSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func TestWorkflowsJobsAddUpToTheWholeCheck(t *testing.T) {
	workflow := readAtRoot(t, ".github/workflows/check.yml")
	if diff := cmp.Diff(asSet(stepNames(t, Options{})), asSet(listedAfter("--only ", workflow))); diff != "" {
		t.Errorf("steps: %s", diff)
	}

	whole, err := newRun(io.Discard, Options{})
	if err != nil {
		t.Fatal(err)
	}
	suites, err := whole.suites()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(asSet(suites), asSet(listedAfter("--suite ", workflow))); diff != "" {
		t.Errorf("suites: %s", diff)
	}
}

func TestEveryModuleOfTheWorkspaceIsChecked(t *testing.T) {
	whole, err := newRun(io.Discard, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(asSet(listedAfter("./", readAtRoot(t, "go.work"))), asSet(whole.modules())); diff != "" {
		t.Error(diff)
	}
}
