package task

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// Account says in a few lines what we saw of the change.
func (c *Change) Account() string {
	p := c.Proof
	if p == nil {
		return "The checks have not run yet."
	}
	var added, removed int
	var names, passed []string
	for _, f := range p.Files {
		added, removed, names = added+f.Added, removed+f.Removed, append(names, text.Line(f.Path, 100))
	}
	for _, c := range p.Commands {
		if c.Exit == 0 && !c.BranchTests {
			passed = append(passed, fmt.Sprintf("%s (%.1f s)", text.Line(c.Command, 100), c.Seconds))
		}
	}
	lines := []string{
		fmt.Sprintf("Commit %s, merged with %s at %s.", proof.Short(p.Commit), p.Branch, proof.Short(p.Base)),
	}
	if p.FileCount > 0 {
		lines = append(
			lines,
			fmt.Sprintf(
				"%s changed (+%d −%d): %s",
				text.Count(p.FileCount, "file"),
				added,
				removed,
				text.Some(names, p.FileCount, 8),
			),
		)
	}
	if len(c.LeftOut) > 0 {
		lines = append(
			lines,
			"Left out, as output of the setup or the checks: "+text.Some(c.LeftOut, len(c.LeftOut), 8),
		)
	}
	switch {
	case !p.Passed:
		lines = append(lines, "Failed: "+text.Line(p.Problem, 400))
	case len(passed) == 0:
		lines = append(lines, "The project has no checks, so none ran.")
	default:
		lines = append(lines, "Passed: "+strings.Join(passed, ", "), p.Tests.String())
	}
	if p.NewlyFlaky.Count > 0 {
		lines = append(lines, "Flaky, since it failed and then passed alone: "+p.NewlyFlaky.String())
	}
	for _, f := range p.Flags {
		lines = append(lines, fmt.Sprintf("Needs a person: %s %s.", text.Line(f.Path, 200), f.Reason))
	}
	for _, r := range c.Results {
		verdict := map[Verdict]string{Approve: "approved it", Changes: "asked for changes", NoVerdict: "gave no verdict"}[r.Verdict]
		lines = append(
			lines,
			strings.TrimSuffix(fmt.Sprintf("%s %s: %s", r.judge(), verdict, text.Line(r.Notes, 400)), ": "),
		)
	}
	return strings.Join(lines, "\n")
}

// judge names whoever gave a result, at the start of a sentence.
func (r Result) judge() string {
	switch {
	case r.Gate != StepReview:
		return "The gate " + string(r.Gate)
	case r.By == "reviewer":
		return "The reviewer"
	}
	return "Reviewer " + r.By
}
