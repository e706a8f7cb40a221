package verify

import (
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// document is what --json prints. People's scripts read it, so a field is never renamed, and no list is null.
type document struct {
	// A document has either a Verdict or an Error.
	Verdict proof.Verdict `json:"verdict,omitempty"`
	Error   string        `json:"error,omitempty"`
	Reasons []string      `json:"reasons"`
	Tests   testCounts    `json:"tests"`
	Mutants mutantCounts  `json:"mutants"`

	Base        string   `json:"base,omitempty"`
	Head        string   `json:"head,omitempty"`
	WorkingTree bool     `json:"workingTree,omitempty"`
	Setup       []string `json:"setup"`
	Checks      []string `json:"checks"`
	// Output is the end of what the command that failed has printed.
	Output string `json:"output,omitempty"`
}

type testCounts struct {
	Passed int `json:"passed"`
	New    int `json:"new"`
	// FailWithout includes the tests that do not compile without the change.
	FailWithout int `json:"failWithout"`
}

type mutantCounts struct {
	Run       int            `json:"run"`
	Caught    int            `json:"caught"`
	Survivors []proof.Mutant `json:"survivors"`
}

func (r *report) json() document {
	d := document{
		Verdict:     r.proof.Verdict(),
		Reasons:     r.proof.Reasons(),
		Base:        string(r.span.Base.Commit),
		Head:        string(r.span.Head.Commit),
		WorkingTree: r.span.WorkingTree,
		Setup:       r.policy.Setup,
		Checks:      r.policy.Checks,
		Output:      r.output(),
	}
	if d.Verdict == proof.Fail {
		d.Reasons = append([]string{text.Printable(r.proof.Problem)}, d.Reasons...)
	}
	if t := r.proof.Tests; t != nil {
		d.Tests = testCounts{Passed: t.Passed, New: t.New.Count, FailWithout: t.Failing.Count + t.Broken.Count}
	}
	if m := r.proof.Mutants; m != nil {
		d.Mutants = mutantCounts{Run: m.Run, Caught: m.Caught, Survivors: m.Survivors}
	}
	return d
}

func (d document) String() string {
	d.Reasons = orEmpty(d.Reasons)
	d.Mutants.Survivors = orEmpty(d.Mutants.Survivors)
	d.Setup = orEmpty(d.Setup)
	d.Checks = orEmpty(d.Checks)
	return string(text.JSON(d, "  "))
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
