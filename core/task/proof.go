package task

import (
	"fmt"
	"slices"
	"strings"
)

// Proof is what we saw of a commit, merged with the branch.
type Proof struct {
	Commit string `json:"commit"`
	Branch string `json:"branch"`
	// Base is the tip of the branch that it was merged with, and Tree is the result.
	Base   string `json:"base"`
	Tree   string `json:"tree,omitempty"`
	Passed bool   `json:"passed"`
	// Problem says why it did not pass.
	Problem string `json:"problem,omitempty"`
	// Untidy says that the problem is not with what the work does: it conflicts, or has files that do not belong.
	Untidy   bool         `json:"untidy,omitempty"`
	Commands []CommandRun `json:"commands,omitempty"`
	// Conflicts are the first of the files in which it conflicts with the branch.
	Conflicts []string `json:"conflicts,omitempty"`
	// Tests is nil where the checks give no result for each.
	Tests *Tests `json:"tests,omitempty"`
	// Flaky failed, and then passed alone. NewlyFlaky are those that had never done so before.
	Flaky      Names `json:"flaky,omitzero"`
	NewlyFlaky Names `json:"newlyFlaky,omitzero"`
	// Files are the first of the FileCount that change.
	Files     []File `json:"files,omitempty"`
	FileCount int    `json:"fileCount"`
	// Flags are the reasons why a person must look, whatever autoMerge says.
	Flags []Flag `json:"flags,omitempty"`
	// Strays are files that are seldom meant to be committed. Work that has any is pushed nowhere until a person approves it.
	Strays []Flag `json:"strays,omitempty"`
}

// CommandRun is one run of a setup or check command.
type CommandRun struct {
	Command string `json:"command"`
	// Exit is -1 for a command that was killed.
	Exit    int     `json:"exit"`
	Seconds float64 `json:"seconds"`
	// Output is the end of what it printed.
	Output string `json:"output,omitempty"`
	// BranchTests marks a run with the branch's own tests in place of the task's.
	BranchTests bool `json:"branchTests,omitempty"`
}

// File is a changed file, with its lines added and removed.
type File struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Flag names a file or a test whose change no check can vouch for.
type Flag struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Short returns a commit's id as people write it.
func Short(commit string) string { return commit[:min(len(commit), 10)] }

// failure returns the command that failed the proof, if one did.
func (p *Proof) failure() *CommandRun {
	if i := slices.IndexFunc(p.Commands, func(c CommandRun) bool { return c.Exit != 0 && !c.BranchTests }); i >= 0 {
		return &p.Commands[i]
	}
	return nil
}

// complaint says why the proof did not pass, with the end of the output.
func (p *Proof) complaint() string {
	if c := p.failure(); c != nil && c.Output != "" {
		return p.Problem + "\n\nThe end of its output:\n" + c.Output
	}
	return p.Problem
}

// Account says in a few lines what we saw of the change.
func (c *Change) Account() string {
	p := c.Proof
	if p == nil {
		return "The checks have not run yet."
	}
	var added, removed int
	var names, passed []string
	for _, f := range p.Files {
		added, removed, names = added+f.Added, removed+f.Removed, append(names, Line(f.Path, 100))
	}
	for _, c := range p.Commands {
		if c.Exit == 0 && !c.BranchTests {
			passed = append(passed, fmt.Sprintf("%s (%.1f s)", Line(c.Command, 100), c.Seconds))
		}
	}
	lines := []string{fmt.Sprintf("Commit %s, merged with %s at %s.", Short(p.Commit), p.Branch, Short(p.Base))}
	if p.FileCount > 0 {
		lines = append(
			lines,
			fmt.Sprintf(
				"%s changed (+%d −%d): %s",
				Count(p.FileCount, "file"),
				added,
				removed,
				Some(names, p.FileCount, 8),
			),
		)
	}
	if len(c.LeftOut) > 0 {
		lines = append(lines, "Left out, as output of the setup or the checks: "+Some(c.LeftOut, len(c.LeftOut), 8))
	}
	switch {
	case !p.Passed:
		lines = append(lines, "Failed: "+Line(p.Problem, 400))
	case len(passed) == 0:
		lines = append(lines, "The project has no checks, so none ran.")
	default:
		lines = append(lines, "Passed: "+strings.Join(passed, ", "), p.Tests.String())
	}
	if p.NewlyFlaky.Count > 0 {
		lines = append(lines, "Flaky, since it failed and then passed alone: "+p.NewlyFlaky.String())
	}
	for _, f := range p.Flags {
		lines = append(lines, fmt.Sprintf("Needs a person: %s %s.", Line(f.Path, 200), f.Reason))
	}
	for _, r := range c.Results {
		verdict := map[Verdict]string{Approve: "approved it", Changes: "asked for changes", NoVerdict: "gave no verdict"}[r.Verdict]
		lines = append(
			lines,
			strings.TrimSuffix(fmt.Sprintf("%s %s: %s", r.judge(), verdict, Line(r.Notes, 400)), ": "),
		)
	}
	return strings.Join(lines, "\n")
}

// Some lists the first few of so many names, and counts the rest.
func Some(names []string, of, few int) string {
	shown := names[:min(len(names), few)]
	if of == len(shown) {
		return strings.Join(shown, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), of-len(shown))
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
