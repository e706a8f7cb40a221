package task

import "time"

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
	// Cause is why the worker is woken: Ack, Unblock, Rework, Answer, Nudge or Join.
	Cause Action     `json:"cause"`
	State claimState `json:"state"`
	// Lease is the id of the latest run, and Gateway is where that was.
	Lease   string `json:"lease,omitempty"`
	Gateway string `json:"gateway,omitempty"`
	// Due is when to look at the claim again, in Unix milliseconds; 0 is never.
	Due int64 `json:"due,omitempty"`
	// Runs counts all runs, and Tries those since the last that ended normally.
	Runs  int `json:"runs,omitempty"`
	Tries int `json:"tries,omitempty"`
	// Nudges counts the reminders to a quiet worker, or a gate's runs that gave no verdict.
	Nudges int `json:"nudges,omitempty"`
	// CutShort says that the run before this one did not end normally.
	CutShort bool `json:"cutShort,omitempty"`
}

// Settled reports whether the claim's last run ended normally.
func (c *Claim) Settled() bool { return c.State == settled }

// Running reports whether a run holds the claim, or did until it was lost.
func (c *Claim) Running() bool { return c.State == running }

// wake returns a claim that is due now.
func wake(cause Action, op string, now time.Time) *Claim {
	return &Claim{ID: op, Cause: cause, State: waiting, Due: now.UnixMilli()}
}

// Stopping keeps a reassigned task from starting until the run that had it has
// stopped, or that run's lease has lapsed.
type Stopping struct {
	Lease string `json:"lease"`
	// Until is in Unix milliseconds.
	Until int64 `json:"until"`
}

func (t Task) withClaim(c Claim) Task {
	t.State.Claim = &c
	t.revise()
	return t
}

// editClaim replaces the task's claim with an edited copy. It reports whether the task has a claim.
func (t *Task) editClaim(edit func(*Claim)) bool {
	if t.State.Claim == nil {
		return false
	}
	c := *t.State.Claim
	edit(&c)
	t.State.Claim = &c
	return true
}

// waitUntil has the claim wait for a run, which is due at a time.
func (c *Claim) waitUntil(due time.Time) {
	c.State = waiting
	c.Due = due.UnixMilli()
}

// Stalled reports whether the task's worker has ended its run, and nothing is set to wake it.
func (t *Task) Stalled() bool {
	c := t.State.Claim
	return c != nil && c.Settled() && c.Due == 0
}

// Remind has a stalled task's worker nudged now.
func Remind() Event {
	return edit(func(t *Task, now time.Time) bool {
		return t.editClaim(func(c *Claim) { c.Due = now.UnixMilli() })
	}).If((*Task).Stalled)
}

// TurnStarted notes that someone else has started a turn of the task's worker. If the worker's run had ended, the
// service follows that turn.
func TurnStarted() Event {
	return edit(func(t *Task, now time.Time) bool {
		if t.State.Claim == nil || !t.State.Claim.Settled() {
			return false
		}
		return t.editClaim(func(c *Claim) {
			c.waitUntil(now)
			c.Cause = Join
			c.CutShort = false
		})
	})
}
