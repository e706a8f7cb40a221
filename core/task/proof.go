package task

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
)

// Folder is where a task in a repository is worked on.
type Folder struct {
	// Gateway is the id of the gateway that has it, or "" once that has handed the task over.
	Gateway string `json:"gateway,omitempty"`
	Path    string `json:"path"`
}

// Change is what a ship delivers: the difference from a base to the files in the task's folder.
type Change struct {
	// Base is the commit that the folder was made from, or last brought up to. A ship from a worktree has none.
	Base string `json:"base,omitempty"`
	// Tree is the folder's files as they were shipped, with those of its submodules.
	Tree string `json:"tree,omitempty"`
	// Commit has the change on top of Base, less what the setup and the checks make.
	Commit string `json:"commit,omitempty"`
	// LeftOut are new files that count as made by those commands, although they made others or other content.
	LeftOut []string `json:"leftOut,omitempty"`
	// InSubmodules are changed files that Commit cannot hold.
	InSubmodules []string `json:"inSubmodules,omitempty"`
}

// maxListed is how many paths of one kind a record keeps.
const maxListed = 50

// FewPaths returns as many of some paths as a record keeps, each on one line.
func FewPaths(paths []string) (few []string) {
	for _, path := range paths[:min(len(paths), maxListed)] {
		few = append(few, Line(path, 200))
	}
	return few
}

// Shipment is one ship of a task in a repository. Its proof, review and approval
// belong to its commit, and a new ship starts with none.
type Shipment struct {
	// At and Op say which ship it is.
	At Stamp  `json:"at"`
	Op string `json:"op,omitempty"`
	Change
	Proof *Proof `json:"proof,omitempty"`
	// Reviewer is the agent that must review it, if any.
	Reviewer string        `json:"reviewer,omitempty"`
	Review   *ReviewResult `json:"review,omitempty"`
	// AutoMerge is the project's setting when the proof came in.
	AutoMerge bool `json:"autoMerge,omitempty"`
	// ApprovedBy is the person who signed it off, or AutoMerged.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Landing is the commit that the branch is being moved to, and Landed the one that it was.
	Landing string `json:"landing,omitempty"`
	Landed  string `json:"landed,omitempty"`
}

// AutoMerged is the approver of work that needed no person.
const AutoMerged = "autoMerge"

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
	Untidy   bool      `json:"untidy,omitempty"`
	Commands []Command `json:"commands,omitempty"`
	// Files are the first of the FileCount that change.
	Files     []File `json:"files,omitempty"`
	FileCount int    `json:"fileCount"`
	// Flags are the reasons why a person must look, whatever autoMerge says.
	Flags []Flag `json:"flags,omitempty"`
	// Strays are files that are seldom meant to be committed. Work that has any is pushed nowhere until a person approves it.
	Strays []Flag `json:"strays,omitempty"`
}

// Command is one run of a setup or check command.
type Command struct {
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

// Flag names a change that no check can vouch for.
type Flag struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Verdict is a reviewer's answer.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Changes Verdict = "changes"
	// NoVerdict stands for a reviewer that gave none.
	NoVerdict Verdict = "none"
)

// ReviewResult is how a review came out.
type ReviewResult struct {
	By      string  `json:"by"`
	Verdict Verdict `json:"verdict"`
	Notes   string  `json:"notes,omitempty"`
}

// lastShip returns the operation of the latest ship in the history.
func (t *Task) lastShip() string {
	e, _ := t.Latest(Ship)
	return e.Op
}

// ShipID tells the work that is shipped now from that of any other ship. It is "" if none is.
func (t *Task) ShipID() string {
	if t.Status != Shipped && t.Status != SignedOff {
		return ""
	}
	op := t.lastShip()
	if s := t.LiveShipment(); s != nil {
		op = s.Op
	}
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(string(t.ShippedAt)+op)))
}

// LiveShipment returns the shipment of the work that is shipped now. A ship by
// FleetMind's own tools has none, until it is Captured.
func (t *Task) LiveShipment() *Shipment {
	if s := t.Shipment; s != nil && s.At == t.ShippedAt && cmp.Or(t.lastShip(), s.Op) == s.Op {
		return s
	}
	return nil
}

// Evidence returns the shipment to show: the live one, or else one that was turned down and not yet replaced.
func (t *Task) Evidence() *Shipment {
	if t.ShippedAt == "" || t.Landed() != "" {
		return t.Shipment
	}
	return t.LiveShipment()
}

// Landing returns the commit that the branch is being moved to, if it is.
func (t *Task) Landing() string { return cmp.Or(t.Shipment, &Shipment{}).Landing }

// Landed returns the commit that put the task's work on the branch, if one has.
func (t *Task) Landed() string { return cmp.Or(t.Shipment, &Shipment{}).Landed }

func (t *Task) changeShipment(change func(*Shipment)) {
	if t.Shipment != nil {
		s := *t.Shipment
		change(&s)
		t.Shipment = &s
	}
}

// Short returns a commit's id as people write it.
func Short(commit string) string { return commit[:min(len(commit), 10)] }

// Failure returns the command that failed the proof, if one did.
func (p *Proof) Failure() *Command {
	if i := slices.IndexFunc(p.Commands, func(c Command) bool { return c.Exit != 0 && !c.BranchTests }); i >= 0 {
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

// Account says in a few lines what we saw of the shipment.
func (s *Shipment) Account() string {
	p := s.Proof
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
		lines = append(lines, fmt.Sprintf("%s changed (+%d −%d): %s", Count(p.FileCount, "file"), added, removed, Some(names, p.FileCount, 8)))
	}
	if len(s.LeftOut) > 0 {
		lines = append(lines, "Left out, as output of the setup or the checks: "+Some(s.LeftOut, len(s.LeftOut), 8))
	}
	switch {
	case !p.Passed:
		lines = append(lines, "Failed: "+Line(p.Problem, 400))
	case len(passed) == 0:
		lines = append(lines, "The project has no checks, so none ran.")
	default:
		lines = append(lines, "Passed: "+strings.Join(passed, ", "))
	}
	for _, f := range p.Flags[:min(len(p.Flags), 10)] {
		lines = append(lines, fmt.Sprintf("Needs a person: %s %s.", Line(f.Path, 200), f.Reason))
	}
	if len(p.Flags) > 10 {
		lines = append(lines, fmt.Sprintf("Needs a person: %s more.", Count(len(p.Flags)-10, "file")))
	}
	if r := s.Review; r != nil {
		verdict := map[Verdict]string{Approve: "approved it", Changes: "asked for changes", NoVerdict: "gave no verdict"}[r.Verdict]
		who := "Reviewer " + r.By
		if r.By == "reviewer" {
			who = "The reviewer"
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s %s: %s", who, verdict, Line(r.Notes, 400)), ": "))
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
