package proof

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/text"
)

// fewNames is how many files a line of the account names.
const fewNames = 8

// Account says what we saw, a line for each thing. leftOut are the files that were not counted as part of the change.
func (p *Proof) Account(leftOut []string) []string { return p.AccountWith(leftOut, asIs) }

// AccountWith is Account, with the code of each mutant passed through mark.
func (p *Proof) AccountWith(leftOut []string, mark func(code string) string) []string {
	lines := []string{fmt.Sprintf("Commit %s, merged with %s at %s.", Short(p.Commit), p.Branch, Short(p.Base))}
	if p.FileCount > 0 {
		lines = append(lines, p.filesLine())
	}
	if len(leftOut) > 0 {
		names := text.Some(leftOut, len(leftOut), fewNames)
		lines = append(lines, "Left out, as output of the setup or the checks: "+names)
	}
	lines = append(lines, p.checksLines()...)
	if p.Passed {
		lines = append(lines, p.Mutants.LinesWith(mark)...)
	}
	if p.NewlyFlaky.Count > 0 {
		lines = append(lines, "Flaky, since it failed and then passed alone: "+p.NewlyFlaky.String())
	}
	for _, reason := range p.Reasons() {
		lines = append(lines, "Needs a person: "+reason)
	}
	return lines
}

func (p *Proof) filesLine() string {
	var added, removed int
	var paths []string
	for _, file := range p.Files {
		added += file.Added
		removed += file.Removed
		paths = append(paths, text.Line(file.Path, 100))
	}
	// A proof of an earlier release has no totals.
	added = max(added, p.Added)
	removed = max(removed, p.Removed)
	names := text.Some(paths, p.FileCount, fewNames)
	return fmt.Sprintf("%s changed (+%d −%d): %s", text.Count(p.FileCount, "file"), added, removed, names)
}

func (p *Proof) checksLines() []string {
	if !p.Passed {
		return []string{"Failed: " + text.Line(p.Problem, 400)}
	}
	var passed []string
	for _, run := range p.Commands {
		if run.Exit == 0 && !run.BranchTests {
			passed = append(passed, fmt.Sprintf("%s (%.1f s)", text.Line(run.Command, 100), run.Seconds))
		}
	}
	if len(passed) == 0 {
		return []string{"The project has no checks, so none ran."}
	}
	return []string{"Passed: " + strings.Join(passed, ", "), p.Tests.String()}
}
