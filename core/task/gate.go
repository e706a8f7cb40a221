package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// A change passes gates on its way to the branch: the checks, then each that its Rules list, and last a person's
// sign-off.

// Verdict is a gate's answer.
type Verdict string

// The verdicts.
const (
	Approve Verdict = "approve"
	Changes Verdict = "changes"
	// NoVerdict stands for a gate that gave none, and leaves the change to a person.
	NoVerdict Verdict = "none"
)

// Result is how a gate came out.
type Result struct {
	Gate    Step    `json:"gate,omitempty"`
	By      string  `json:"by"`
	Verdict Verdict `json:"verdict"`
	Notes   string  `json:"notes,omitempty"`
}

func (r Result) refuses() bool { return r.Verdict == Changes }
func (r Result) doubts() bool  { return r.Verdict != Approve }

// Result returns how a gate came out, if it has.
func (c *Change) Result(gate Step) *Result {
	if i := slices.IndexFunc(c.Results, func(r Result) bool { return r.Gate == gate }); i >= 0 {
		return &c.Results[i]
	}
	return nil
}

// passedChecks reports whether there is a change, and it has a proof that passed.
func (c *Change) passedChecks() bool {
	return c != nil && c.Rules != nil && c.Proof != nil && c.Proof.Passed
}

// nextGate returns the first gate that a change has yet to pass, or "" if only the sign-off is left.
// A ship by FleetMind's own tools has no change, until the checks find its content.
func (c *Change) nextGate() Step {
	if !c.passedChecks() {
		return StepCheck
	}
	for _, gate := range c.Rules.Gates {
		if r := c.Result(gate); r == nil || r.refuses() {
			return gate
		}
	}
	return ""
}

// Approved is a change that has passed every gate. Only Change.Approved makes one, and only one can begin a landing.
type Approved struct{ proof *proof.Proof }

// Approved returns the change as one that may land, if it may.
func (c *Change) Approved() (Approved, bool) {
	if c.nextGate() != "" || c.ApprovedBy == "" {
		return Approved{}, false
	}
	return Approved{proof: c.Proof}, true
}

// ProvenFor reports whether the change's proof and its gates' results hold on a tip of the branch, under some rules.
func (c *Change) ProvenFor(tip string, rules Rules) bool {
	if !c.passedChecks() {
		return false
	}
	sameWork := c.Proof.Commit == c.Commit && c.Proof.Base == tip
	sameRules := c.Rules.Digest == rules.Digest && slices.Equal(c.Rules.Gates, rules.Gates)
	return sameWork && sameRules && len(c.resultsUnder(rules)) == len(c.Results)
}

// RecordProof stores the result of the checks, which ran under some rules. A failed proof sends the work back.
func RecordProof(p proof.Proof, rules Rules) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if !t.awaitsProofOf(p.Commit) {
			return t, nil
		}
		t.editChange(func(c *Change) { c.replaceProof(p, rules) })
		t.remember(p.RefusedHosts())
		if failed := p.Failure(); failed != nil {
			t.want(failed.Refused)
		}
		if !p.Passed {
			t.warn(p.Strays)
			return t.turnDown(ServiceName, p.Complaint(), op, now)
		}
		note := fmt.Sprintf("%s on %s", proof.Short(p.Commit), proof.Short(p.Base))
		return t.pass(Entry{Op: op, Action: Prove, By: ServiceName, Note: note}, now)
	})
}

// awaitsProofOf reports whether the commit is the shipped work, and is being checked: for the first time, or again
// before it lands.
func (t *Task) awaitsProofOf(commit string) bool {
	if t.ShipID() == "" || t.Change == nil || t.Change.Commit != commit {
		return false
	}
	return t.step() == StepCheck || (t.step() == StepLand && t.Intent() == nil)
}

// replaceProof stores a proof, and drops whatever the proof or its rules have made void.
//
// A gate whose settings have changed loses its result, and so runs again. An automatic approval is always decided
// afresh. A person approved the content, which is the same, so that approval stays unless there is a flag that they
// have not seen. A gate that runs again and does not approve takes it away too.
func (c *Change) replaceProof(p proof.Proof, rules Rules) {
	hasNewFlag := c.Proof != nil && p.RaisesMoreThan(c.Proof)
	if c.ApprovedBy == AutoMerged || hasNewFlag {
		c.ApprovedBy = ""
	}
	c.Results = c.resultsUnder(rules)
	c.Proof = &p
	c.Rules = &rules
}

// pass takes a change that has passed a gate on to the next. After the last gate it approves a change that needs no
// person, and the chat then hears of that change only when it has landed.
func (t Task) pass(e Entry, now time.Time) (Task, error) {
	t.approveRule()
	if t.Change.nextGate() == "" && t.Change.ApprovedBy == "" {
		if t.mayAutoMerge() {
			t.editChange(func(c *Change) { c.ApprovedBy = AutoMerged })
		} else {
			e.Ready = true
		}
	}
	stage := t.shippedStage()
	stillLanding := stage == StageLanding && t.Stage() == StageLanding // The run that checked again keeps its claim.
	if !stillLanding {
		t.enter(stage)
	}
	return t.log(e, now)
}

// mayAutoMerge reports whether a change that is through its gates may land without a person.
func (t *Task) mayAutoMerge() bool {
	if t.HouseRule() != nil { // It instructs every agent from then on.
		return false
	}
	c := t.Change
	// In a pull request, a person reads what has become of the tests on the forge, before they merge.
	leftToForge := t.Branch != "" && c.Proof.Passed && c.Proof.FlagsOnlyTests()
	needsLook := c.Proof.Verdict() != proof.Pass && !leftToForge
	inDoubt := needsLook || slices.ContainsFunc(c.Results, Result.doubts)
	return c.Rules.AutoMerge && !t.AsksForSignoff() && !inDoubt
}

// AsksForSignoff reports whether whoever made the task chose the lifecycle that needs a sign-off.
func (t *Task) AsksForSignoff() bool { return t.Lifecycle != ShippedIsDone && !t.DefaultLifecycle }

// recordResult stores the result of the gate that the task's change is in, and moves the task on or sends it back.
func (t Task) recordResult(r Result, action Action, op string, now time.Time) (Task, error) {
	const maxNotes = 16 << 10
	r.Gate = t.step()
	r.Notes = text.Head(r.Notes, maxNotes)
	t.editChange(func(c *Change) {
		c.Results = append(slices.Clone(c.Results), r)
		if r.doubts() {
			c.ApprovedBy = ""
		}
	})
	if r.refuses() {
		t.remark(Remark{By: r.By, Review: true, Text: r.Notes})
		return t.turnDown(r.By, "The reviewer asks for changes:\n"+r.Notes, op, now)
	}
	note := cmp.Or(r.Notes, string(r.Verdict))
	return t.pass(Entry{Op: op, Action: action, By: r.By, Note: note}, now)
}

// Overtaken reports whether the branch keeps moving under the task's checks: its latest entries are all proofs.
func (t *Task) Overtaken() bool {
	const often = 4
	latest := lastFew(t.History, often)
	return len(latest) == often && !slices.ContainsFunc(latest, func(e Entry) bool { return e.Action != Prove })
}
