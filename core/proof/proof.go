// Package proof is the report on one change: what ran, how the tests came out, and what needs a person.
package proof

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/text"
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
	Untidy bool `json:"untidy,omitempty"`
	// LosesTests says that the problem is with tests that passed on the branch, and no longer do.
	LosesTests bool         `json:"losesTests,omitempty"`
	Commands   []CommandRun `json:"commands,omitempty"`
	// Refused are the hosts that those commands have asked for in vain, whether or not they passed.
	Refused []string `json:"refused,omitempty"`
	// Conflicts are the first of the files in which it conflicts with the branch.
	Conflicts []string `json:"conflicts,omitempty"`
	// Tests is nil where the checks give no result for each.
	Tests *Tests `json:"tests,omitempty"`
	// Mutants is nil if none were asked for, the change has no line to put one in, or Tests is nil.
	Mutants *Mutants `json:"mutants,omitempty"`
	// Flaky failed, and then passed alone. NewlyFlaky are those that had never done so before.
	Flaky      Names `json:"flaky,omitzero"`
	NewlyFlaky Names `json:"newlyFlaky,omitzero"`
	// Files are the first of the FileCount that change.
	Files     []File `json:"files,omitempty"`
	FileCount int    `json:"fileCount"`
	// Added and Removed count the lines of all those files.
	Added   int `json:"added,omitempty"`
	Removed int `json:"removed,omitempty"`
	// Flags are the reasons why a person must look, whatever autoMerge says: the first few of each kind.
	Flags []Flag `json:"flags,omitempty"`
	// FlagCounts counts them all.
	FlagCounts map[FlagKind]int `json:"flagCounts,omitempty"`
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
	// Refused are the hosts that a command which failed had asked for in vain. A name may carry a secret.
	Refused []string `json:"refused,omitempty"`
	// OverBound says which bound on memory or processes it was ended at, if any. It follows "because".
	OverBound string `json:"overBound,omitempty"`
	// ServicePort is set if the command is a service that did not come up.
	ServicePort int `json:"servicePort,omitempty"`
	// Lack says what a command which failed seems to have lacked. It speaks of this machine, so it is not stored.
	Lack string `json:"-"`
	// BranchTests marks a run with the branch's own tests in place of the task's.
	BranchTests bool `json:"branchTests,omitempty"`
}

// File is a changed file, with its lines added and removed.
type File struct {
	Path    string `json:"path"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
}

// Short returns a commit's id as people write it.
func Short(commit string) string { return commit[:min(len(commit), 10)] }

// Failure returns the command that failed the proof, if one did.
func (p *Proof) Failure() *CommandRun {
	if i := slices.IndexFunc(p.Commands, func(c CommandRun) bool { return c.Exit != 0 && !c.BranchTests }); i >= 0 {
		return &p.Commands[i]
	}
	return nil
}

// Complaint says why the proof did not pass, with the end of the output.
func (p *Proof) Complaint() string {
	if c := p.Failure(); c != nil && c.Output != "" {
		return p.Problem + "\n\nThe end of its output:\n" + c.Output
	}
	return p.Problem
}

// MaxListed is how many paths of one kind a record keeps.
const MaxListed = 50

// FewPaths returns as many of some paths as a record keeps, each on one line.
func FewPaths(paths []string) (few []string) {
	for _, path := range paths[:min(len(paths), MaxListed)] {
		few = append(few, text.Line(path, 200))
	}
	return few
}
