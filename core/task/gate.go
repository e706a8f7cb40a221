package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// A change passes gates on its way to the branch: the checks, then each that its Rules list, and last a person's sign-off.

// maxRounds is how many ships in a row may be turned down, before the task is blocked.
const maxRounds = 3

// maxCollisions is how often a task's work may conflict with the branch. That is no fault of its worker's, and costs no round.
const maxCollisions = 10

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

// nextGate returns the first gate that a change has yet to pass, or "" if only the sign-off is left.
// A ship by FleetMind's own tools has no change, until the checks find its content.
func (c *Change) nextGate() Step {
	if c == nil || c.Proof == nil || c.Rules == nil || !c.Proof.Passed {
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
	return Approved{c.Proof}, true
}

// ProvenFor reports whether the change's proof and its gates' results hold on a tip of the branch, under some rules.
func (c *Change) ProvenFor(tip string, rules Rules) bool {
	if c.nextGate() == StepCheck {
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
	if c.ApprovedBy == AutoMerged || c.hasNewFlag(p) {
		c.ApprovedBy = ""
	}
	c.Results = c.resultsUnder(rules)
	c.Proof = &p
	c.Rules = &rules
}

// hasNewFlag reports whether a later proof raises a flag that the change's own does not.
func (c *Change) hasNewFlag(later proof.Proof) bool {
	if c.Proof == nil {
		return false
	}
	return slices.ContainsFunc(later.Flags, func(f proof.Flag) bool { return !slices.Contains(c.Proof.Flags, f) })
}

// warn notes the strays that a worker is about to be told of. The newest stay, if there are too many.
func (t *Task) warn(strays []proof.Flag) {
	warned := slices.Clone(t.Warned)
	for _, stray := range strays {
		warned = append(slices.DeleteFunc(warned, func(path string) bool { return path == stray.Path }), stray.Path)
	}
	t.Warned = warned[max(len(warned)-proof.MaxListed, 0):]
}

// WarnedOf reports whether the work has been sent back for each of these strays, so that its worker must mean to keep them.
func (w *RepoWork) WarnedOf(strays []proof.Flag) bool {
	return !slices.ContainsFunc(strays, func(f proof.Flag) bool { return !slices.Contains(w.Warned, f.Path) })
}

// pass takes a change that has passed a gate on to the next. After the last, it approves one that needs no person,
// of which the chat then hears only when it has landed.
func (t Task) pass(e Entry, now time.Time) (Task, error) {
	c := t.Change
	if c.nextGate() == "" && c.ApprovedBy == "" {
		if c.Rules.AutoMerge && !t.asksForSignoff() && len(c.Proof.Flags) == 0 &&
			!slices.ContainsFunc(c.Results, Result.doubts) {
			t.editChange(func(c *Change) { c.ApprovedBy = AutoMerged })
		} else {
			e.Ready = true
		}
	}
	if stage := t.shippedStage(); stage != StageLanding ||
		t.Stage() != StageLanding { // A landing that has checked again goes on.
		t.enter(stage)
	}
	return t.log(e, now)
}

func (t *Task) asksForSignoff() bool { return t.Lifecycle != ShippedIsDone && !t.DefaultLifecycle }

// turnDown sends a shipped task back to its worker, or blocks it if that was its last round.
func (t Task) turnDown(by, reason, op string, now time.Time) (Task, error) {
	t.editChange(func(c *Change) { c.ApprovedBy = "" })
	rejected := t.Change
	cause := rejected.rejection()
	var tally string
	if cause == ForConflict {
		t.Collisions++
		tally = fmt.Sprintf("conflicted with the branch %d times", t.Collisions)
	} else {
		t.Rounds++
		tally = fmt.Sprintf("was turned down %d times", t.Rounds)
	}

	if t.Rounds >= maxRounds || t.Collisions >= maxCollisions {
		t.keepSummary()
		t.Change = nil
		t.Rejected = rejected
		t.ReworkReason = reason
		t.SentBackFor = cause
		return t.blockFor(ByRounds, fmt.Sprintf("Its work %s. The last time: %s", tally, reason), op, now)
	}
	t, err := t.move(&Move{Action: Rework, by: by, Note: reason}, op, now)
	if err != nil {
		return Task{}, err
	}
	t.Rejected = rejected
	t.SentBackFor = cause
	return t, nil
}

// Rejection is the cause for which work was sent back, where a rule depends on it. Any other cause is "".
type Rejection string

// The rejections.
const (
	ForConflict  Rejection = "conflict"   // it conflicts with the branch
	ForLostTests Rejection = "lost tests" // tests that passed on the branch are gone, and nothing explains that
)

// rejection returns the cause for which the checks turned the change down.
func (c *Change) rejection() Rejection {
	switch {
	case c == nil || c.Proof == nil || c.Proof.Passed:
		return ""
	case len(c.Proof.Conflicts) > 0:
		return ForConflict
	case c.Proof.LosesTests:
		return ForLostTests
	}
	return ""
}

// judge records the result of the gate that the task's change is in.
func (t Task) judge(r Result, action Action, op string, now time.Time) (Task, error) {
	const maxNotes = 16 << 10
	r.Gate, r.Notes = t.step(), text.Head(r.Notes, maxNotes)
	t.editChange(func(c *Change) {
		if c.Results = append(slices.Clone(c.Results), r); r.doubts() {
			c.ApprovedBy = ""
		}
	})
	if r.refuses() {
		t.remark(Remark{By: r.By, Review: true, Text: r.Notes})
		return t.turnDown(r.By, "The reviewer asks for changes:\n"+r.Notes, op, now)
	}
	return t.pass(Entry{Op: op, Action: action, By: r.By, Note: cmp.Or(r.Notes, string(r.Verdict))}, now)
}

var reviewCommand = Command{
	Action: Review, ToolHelp: "Give your verdict on work that you were asked to review. This ends your turn.",
	Note: Note{Name: "notes", Help: "What you found. With changes, what the worker must do."}, Verdict: true,
	permission: permission{anywhere: []Role{AsProjectReviewer}}, do: Task.review,
}

func (t Task) review(m *Move, op string, now time.Time) (Task, error) {
	switch {
	case t.step() != StepReview:
		return Task{}, refuse(WrongStatus, "task %s %s, and is not in review", t.ID, t.Stage().Predicate())
	case m.Verdict == Changes:
		if err := checkGiven("note on what to change", m.Note); err != nil {
			return Task{}, err
		}
	case m.Verdict != Approve:
		return Task{}, refuse(BadInput, "a verdict is %s or %s", Approve, Changes)
	}
	return t.judge(Result{By: m.by, Verdict: m.Verdict, Notes: m.Note}, Review, op, now)
}

// LastRound reports whether the task's next ship is the last that may be turned down before a person is asked.
func (w *RepoWork) LastRound() bool { return w.Rounds == maxRounds-1 }

// Escalate is that the task's worker now runs on another model than its usual one or, with "", no longer does.
func Escalate(model string) Event {
	return edit(func(t *Task, _ time.Time) bool {
		was := t.Escalated
		t.Escalated = model
		return was != model
	})
}

// Conflicts returns the files in which the task's work conflicted with the branch, if that is why it is back with its worker.
func (w *RepoWork) Conflicts() []string {
	if w.Rejected == nil || w.Rejected.Proof == nil {
		return nil
	}
	return w.Rejected.Proof.Conflicts
}

// Overtaken reports whether the branch has moved under the task's checks time after time, since it was last ready to land.
func (t *Task) Overtaken() bool {
	const often = 4
	n := len(t.History)
	return n >= often && !slices.ContainsFunc(t.History[n-often:], func(e Entry) bool { return e.Action != Prove })
}

// InsistedOn reports whether a person has had the task go on after its work was turned down for losing tests.
func (t *Task) InsistedOn() bool {
	personSteppedIn := t.Rounds == 0
	return t.SentBackFor == ForLostTests && personSteppedIn
}
