// Package results reads how each test came out, from what the usual runners print or write,
// and judges a change by comparing them with its base's.
package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Status is how one test came out.
type Status string

// The statuses. One that is expected to fail counts as skipped.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// The runners that are recognised. Those that write a journal name themselves in it.
const (
	Go    = "go test"
	Node  = "node --test"
	Cargo = "cargo test"
	Jest  = "Jest or Vitest"
	JUnit = "JUnit XML"
	Bun   = "bun test"
)

// Limits on what one run may report. A test beyond them is not seen, and so counts as missing.
const (
	maxTests = 1_000_000
	maxName  = 300
)

// Run is the tests of one run of a project's checks.
type Run struct {
	// Tests are by name, which starts with that of their package, file or suite.
	Tests map[string]Status `json:"tests,omitempty"`
	// Runners are those that were recognised, even if they found no test.
	Runners []string `json:"runners,omitempty"`
	// Scripts says that a runner has run files that name no test, and that pass or fail as a whole.
	Scripts bool `json:"scripts,omitempty"`
	// Packages are the Go packages that go test has reported on, with or without tests.
	Packages map[string]bool `json:"packages,omitempty"`

	repeats map[string]int
}

// separator joins the parts of a test's name.
const separator = " › "

// controls keeps a name on one line, and spells it as TAP does.
var controls = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

// add notes a test. Those with one name are told apart by their order.
func (r *Run) add(status Status, parts ...string) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" })
	name := controls.Replace(strings.Join(parts, separator))
	name = strings.ToValidUTF8(name[:min(len(name), maxName)], "")
	if r.Tests == nil {
		r.Tests = map[string]Status{}
	}
	if r.repeats == nil {
		r.repeats = map[string]int{}
	}
	if r.Tests[name] != "" {
		r.repeats[name]++
		name = fmt.Sprintf("%s #%d", name, r.repeats[name]+1)
	}
	if len(r.Tests) < maxTests {
		r.Tests[name] = status
	}
}

func (r *Run) saw(runner string) {
	if !slices.Contains(r.Runners, runner) {
		r.Runners = append(r.Runners, runner)
	}
}

func (r *Run) sawPackage(importPath string) {
	if r.Packages == nil {
		r.Packages = map[string]bool{}
	}
	if len(r.Packages) < maxTests {
		r.Packages[importPath] = true
	}
}

// Fill adds the tests that it lacks from another account of the same run.
func (r *Run) Fill(other *Run) {
	lacking := *other
	lacking.Tests = maps.Clone(other.Tests)
	maps.DeleteFunc(lacking.Tests, func(name string, _ Status) bool { return r.Tests[name] != "" })
	r.Add(&lacking)
}

// Add adds the tests of another run, such as the next command's.
func (r *Run) Add(other *Run) {
	for _, name := range slices.Sorted(maps.Keys(other.Tests)) {
		r.add(other.Tests[name], name)
	}
	for importPath := range other.Packages {
		r.sawPackage(importPath)
	}
	r.Scripts = r.Scripts || other.Scripts
	for _, runner := range other.Runners {
		r.saw(runner)
	}
}

// Named returns the tests for which something holds, in order.
func (r *Run) Named(holds func(name string, s Status) bool) (names []string) {
	for name, status := range r.Tests {
		if holds(name, status) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// With returns the tests that have a status.
func (r *Run) With(status Status) []string {
	return r.Named(func(_ string, s Status) bool { return s == status })
}
