package task

import (
	"cmp"
	"fmt"
	"time"
)

// ServiceName is how the history names the worker service.
const ServiceName = "worker service"

// The causes of a claim, besides the moves that lead to one.
const (
	// Nudge wakes a worker for being quiet.
	Nudge Action = "nudge"
	// Join wakes nobody: someone else has started a turn in the task's session.
	Join Action = "join"
)

type claimState string

const (
	waiting claimState = "waiting" // for a run
	running claimState = "running" // under a lease
	settled claimState = "settled" // its run ended normally
)

// Claim is the service's promise to see one step of a task through.
type Claim struct {
	ID string `json:"id"`
	// Basis is how the task stood when the claim was made. FleetMind's own tools
	// know nothing of claims, so their moves void one by changing this.
	Basis string `json:"basis"`
	// Step is StepWork when empty.
	Step Step `json:"step,omitempty"`
	// Cause is why the worker is woken: Ack, Unblock, Rework, Answer, Nudge or Join.
	Cause Action     `json:"cause"`
	State claimState `json:"state"`
	// Lease is the id of the latest run, and Gateway is where that was.
	Lease   string `json:"lease,omitempty"`
	Gateway string `json:"gateway,omitempty"`
	// Due is when to look at the claim again, in Unix milliseconds; 0 is never.
	Due    int64 `json:"due,omitempty"`
	Runs   int   `json:"runs,omitempty"`
	Tries  int   `json:"tries,omitempty"`
	Nudges int   `json:"nudges,omitempty"`
	// CutShort says that the run before this one did not end normally.
	CutShort bool `json:"cutShort,omitempty"`
}

// Settled reports whether the claim's last run ended normally.
func (c *Claim) Settled() bool { return c.State == settled }

// Running reports whether a run holds the claim, or did until it was lost.
func (c *Claim) Running() bool { return c.State == running }

func (c *Claim) step() Step { return cmp.Or(c.Step, StepWork) }

// Stopping keeps a reassigned task from starting until the run that had it has
// stopped, or that run's lease has lapsed.
type Stopping struct {
	Lease string `json:"lease"`
	// Until is in Unix milliseconds.
	Until int64 `json:"until"`
}

// Backoff is a wait that doubles with each try, from First up to Max.
type Backoff struct{ First, Max time.Duration }

// After returns the wait after the given try, counted from 1.
func (b Backoff) After(try int) time.Duration {
	wait := b.First
	for ; try > 1 && wait < b.Max; try-- {
		wait *= 2
	}
	return min(wait, b.Max)
}

func (t *Task) basis() string {
	return fmt.Sprint(t.Worker, "|", t.AcceptedAt, "|", t.UnblockedAt, "|", t.ShippedAt, "|", t.BlockedAt)
}

// LiveClaim returns the task's claim, unless it has none or a move has voided it.
func (t *Task) LiveClaim() *Claim {
	if t.Claim == nil || t.Status == Delegated && t.Landing() == "" || t.Claim.step() != t.step() || t.Claim.Basis != t.basis() {
		return nil
	}
	return t.Claim
}

func (t Task) withClaim(c Claim) Task {
	t.Claim = &c
	t.revise()
	return t
}

// Stalled reports whether the task's worker has ended its run, and nothing is set to wake it.
func (t *Task) Stalled() bool {
	c := t.LiveClaim()
	return c != nil && c.Settled() && c.Due == 0
}

// Reminded returns a stalled task due for a nudge now.
func (t Task) Reminded(now time.Time) Task {
	if !t.Stalled() {
		return t
	}
	c := *t.Claim
	c.Due = now.UnixMilli()
	return t.withClaim(c)
}

// Rejoined returns a task whose worker's run had ended, due for the service to follow a new turn.
func (t Task) Rejoined(now time.Time) Task {
	c := t.LiveClaim()
	if c == nil || !c.Settled() {
		return t
	}
	joined := *c
	joined.Cause, joined.State, joined.Due, joined.CutShort = Join, waiting, now.UnixMilli(), false
	return t.withClaim(joined)
}
