package task

import (
	"fmt"
	"time"
)

const (
	maxTries  = 5 // runs in a row that fail or vanish, before the task is blocked
	maxNudges = 3 // wakes of a quiet worker, before the task is blocked
)

// ServiceName is how the history names the worker service.
const ServiceName = "worker service"

// Nudge is the Cause of a claim whose worker was woken for being quiet.
const Nudge Action = "nudge"

type claimState string

const (
	waiting claimState = "waiting" // for a run
	running claimState = "running" // under a lease
	settled claimState = "settled" // its run ended normally
)

// Claim is the worker service's promise to get the worker running on an accepted task.
type Claim struct {
	ID string `json:"id"`
	// Basis is how the task stood when the claim was made. FleetMind's own tools
	// know nothing of claims, so their moves void one by changing this.
	Basis string `json:"basis"`
	// Cause is why the worker is woken: Ack, Unblock, Rework or Nudge.
	Cause Action     `json:"cause"`
	State claimState `json:"state"`
	// Lease is the id of the latest run.
	Lease string `json:"lease,omitempty"`
	// Due is when to look at the claim again, in Unix milliseconds; 0 is never.
	Due    int64 `json:"due,omitempty"`
	Runs   int   `json:"runs,omitempty"`
	Tries  int   `json:"tries,omitempty"`
	Nudges int   `json:"nudges,omitempty"`
}

// Settled reports whether the claim's last run ended normally.
func (c *Claim) Settled() bool { return c.State == settled }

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

// Run is one attempt by a worker service to run a worker on a task. Its methods
// return the task after a step of that attempt, and each may safely be repeated.
type Run struct {
	ID      string
	Worker  string
	Lease   time.Duration
	Backoff Backoff
	// Idle is how long a worker may be quiet after a run; 0 is for ever.
	Idle time.Duration
}

func (t *Task) basis() string {
	return fmt.Sprint(t.Worker, "|", t.AcceptedAt, "|", t.UnblockedAt, "|", t.ShippedAt, "|", t.BlockedAt)
}

// LiveClaim returns the task's claim, unless it has none or a move has voided it.
func (t *Task) LiveClaim() *Claim {
	if t.Claim == nil || t.Status != Accepted || t.Claim.Basis != t.basis() {
		return nil
	}
	return t.Claim
}

// Due returns when the task needs its worker service, or the zero time if it does not.
func (t *Task) Due() time.Time {
	if t.Status == Delegated {
		return t.Touched()
	}
	if c := t.LiveClaim(); c != nil && c.Due != 0 {
		return time.UnixMilli(c.Due)
	}
	return time.Time{}
}

func (t Task) withClaim(c Claim) Task {
	t.Claim = &c
	t.Revision++
	return t
}

// Holds reports whether the task is claimed for this run.
func (r Run) Holds(t *Task) bool {
	c := t.LiveClaim()
	return c != nil && c.State == running && c.Lease == r.ID
}

// Take claims the task for this run, if it is this worker's and is due. A task
// whose tries are used up is blocked instead. lastActive is when the worker's
// session last called a tool, and matters only to a settled claim.
func (r Run) Take(t Task, lastActive, now time.Time) (Task, error) {
	due := t.Due()
	switch {
	case t.Worker != r.Worker, due.IsZero(), now.Sub(due) > StaleAfter, r.Holds(&t):
		return t, nil
	case t.Status == Delegated:
		acked, err := t.Apply(Move{Action: Ack, Worker: r.Worker, By: ServiceName}, r.ID, now)
		if err != nil || acked.Status != Accepted {
			return acked, err
		}
		return r.start(acked, Claim{ID: r.ID, Basis: acked.basis(), Cause: Ack}, now), nil
	case due.After(now):
		return t, nil
	}
	c := *t.Claim
	switch {
	case c.Tries >= maxTries:
		return r.giveUp(t, now, "the worker could not be run in %d tries; the last run was lost with its gateway", maxTries)
	case c.State != settled:
		return r.start(t, c, now), nil
	case r.Idle == 0 || lastActive.Add(r.Idle).After(now):
		c.Due = r.idleDue(lastActive)
		return t.withClaim(c), nil
	case c.Nudges >= maxNudges:
		return r.giveUp(t, now, "the worker went quiet without shipping or blocking, and %d reminders did not help", maxNudges)
	}
	c.Cause = Nudge
	c.Nudges++
	return r.start(t, c, now), nil
}

func (r Run) start(t Task, c Claim, now time.Time) Task {
	c.State, c.Lease = running, r.ID
	c.Runs++
	c.Tries++
	return r.extend(t, c, now)
}

// extend makes the claim due when its lease, and then its back-off, have run out.
func (r Run) extend(t Task, c Claim, now time.Time) Task {
	c.Due = now.Add(r.Lease + r.Backoff.After(c.Tries)).UnixMilli()
	return t.withClaim(c)
}

func (r Run) idleDue(lastActive time.Time) int64 {
	if r.Idle == 0 {
		return 0
	}
	return lastActive.Add(r.Idle).UnixMilli()
}

func (r Run) giveUp(t Task, now time.Time, format string, args ...any) (Task, error) {
	reason := clip(fmt.Sprintf(format, args...), maxNote-len(ellipsis))
	return t.Apply(Move{Action: Block, Worker: r.Worker, By: ServiceName, Note: reason}, r.ID, now)
}

// Renew extends the run's lease.
func (r Run) Renew(t Task, now time.Time) Task {
	if !r.Holds(&t) {
		return r.release(t)
	}
	return r.extend(t, *t.Claim, now)
}

// Settle records that the run ended normally.
func (r Run) Settle(t Task, now time.Time) Task {
	if !r.Holds(&t) {
		return r.release(t)
	}
	c := *t.Claim
	c.State, c.Tries, c.Due = settled, 0, r.idleDue(now)
	return t.withClaim(c)
}

// Fail records that the run failed: the claim waits for another try, or after
// the last one the task is blocked.
func (r Run) Fail(t Task, why string, now time.Time) (Task, error) {
	if !r.Holds(&t) {
		return r.release(t), nil
	}
	c := *t.Claim
	if c.Tries >= maxTries {
		return r.giveUp(t, now, "the worker could not be run in %d tries; the last one failed: %s", maxTries, why)
	}
	c.State, c.Due = waiting, now.Add(r.Backoff.After(c.Tries)).UnixMilli()
	return t.withClaim(c), nil
}

// release drops this run's claim once it is void, so that it cannot come back
// to life if the task is handed away and back again.
func (r Run) release(t Task) Task {
	if t.Claim != nil && t.Claim.Lease == r.ID && t.LiveClaim() == nil {
		t.Claim = nil
		t.Revision++
	}
	return t
}

// MoveIn records the thread that was opened for the worker.
func (r Run) MoveIn(t Task, thread Route) Task {
	if opened := (Thread{r.Worker, thread}); t.Worker == r.Worker && (t.Thread == nil || *t.Thread != opened) {
		t.Thread = &opened
		t.Revision++
	}
	return t
}
