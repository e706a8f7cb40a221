package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	maxTries  = 5 // runs in a row that fail or vanish, before the task is blocked
	maxNudges = 3 // wakes of a quiet worker, before the task is blocked

	// A worker that has shipped or blocked may finish its turn. It has less time
	// when something else is waiting for its folder or its session.
	longGrace  = 10 * time.Minute
	shortGrace = 30 * time.Second
)

// Run is one attempt by a service at a step of a task. Its methods return the
// task after a part of that attempt, and each may safely be repeated.
type Run struct {
	ID      string
	Worker  string
	Lease   time.Duration
	Backoff Backoff
	// Idle is how long a worker may be quiet after a run; 0 is for ever.
	Idle time.Duration
	// Step is StepWork when empty.
	Step    Step
	Gateway string
	// Heir says that an earlier process of this gateway is known to be gone, so
	// that its lease need not lapse first.
	Heir bool
	// Joins says that the host still has the turn of that process, which this run carries on.
	Joins bool
}

func (r Run) step() Step { return cmp.Or(r.Step, StepWork) }

// endOp is the operation under which Take or Fail gives a task up. The run's own id is that of its acknowledgement.
func (r Run) endOp() string { return r.ID + "-end" }

// Holds reports whether the task is claimed for this run.
func (r Run) Holds(t *Task) bool {
	c := t.LiveClaim()
	return c != nil && c.State == running && c.Lease == r.ID
}

// Wanted reports whether the run should go on: it holds the task, or it is
// finishing the turn in which its agent made its own move.
func (r Run) Wanted(t *Task, now time.Time) bool {
	if r.Holds(t) {
		return true
	}
	grace := longGrace
	if t.InRepo || t.Status == Accepted {
		grace = shortGrace
	}
	c := t.LiveClaim()
	switch {
	case r.step() != StepWork && r.step() != StepReview, t.Dismissed(r.Worker):
		return false
	case c != nil && c.step() == r.step() && c.Runs > 0: // Another run has taken over.
		return false
	}
	return now.Sub(t.Touched()) < grace
}

// Dismissed reports whether nothing more may run for a worker on this task, as it stands.
func (t *Task) Dismissed(worker string) bool {
	return t.Worker != worker || t.Status == Delegated || t.Status == Abandoned || t.BlockCause() == ByBudget
}

// Take claims the task for this run, if it is this worker's and the run's step is
// due. A task whose tries are used up is blocked instead. lastActive is when the
// worker's session last called a tool, and matters only to a settled claim.
func (r Run) Take(t Task, lastActive, now time.Time) (Task, error) {
	step, due := t.Next()
	live := t.LiveClaim()
	inherited := r.Heir && live != nil && live.Running() && live.Gateway == r.Gateway
	switch {
	case t.Worker != r.Worker, step != r.step(), t.TooOld(now), r.Holds(&t):
		return t, nil
	case inherited && r.Joins:
		c := *live
		c.Lease = r.ID
		return r.extend(t, c, now), nil
	case due.After(now) && !inherited && (live != nil || t.Stopping != nil): // Without either, only a clock that is ahead makes it so.
		return t, nil
	case step != StepWork:
		return r.start(t, *cmp.Or(live, &Claim{ID: r.ID, Basis: t.basis(), Step: step}), now), nil
	case t.Status == Delegated:
		acked, err := t.Apply(Move{Action: Ack, Worker: r.Worker, By: ServiceName}, r.ID, now)
		if err != nil || acked.Status != Accepted {
			return acked, err
		}
		acked.Stopping = nil
		return r.start(acked, Claim{ID: r.ID, Basis: acked.basis(), Cause: Ack}, now), nil
	}
	c := *live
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
	if h := t.LiveHold(); h != nil && h.Kind == Quiet {
		t.Hold = nil
	}
	c.CutShort = c.CutShort || c.State == running
	c.State, c.Lease, c.Gateway = running, r.ID, r.Gateway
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
	return t.BlockedBy(ByFailure, clip(fmt.Sprintf(format, args...), maxNote-len(ellipsis)), r.endOp(), now)
}

// Renew extends the run's lease.
func (r Run) Renew(t Task, now time.Time) Task {
	if !r.Holds(&t) {
		return r.dropVoidClaim(t)
	}
	return r.extend(t, *t.Claim, now)
}

// Settle records that the run ended normally. An answer that its worker has not read wakes it again.
func (r Run) Settle(t Task, now time.Time) Task {
	if !r.Holds(&t) {
		return r.dropVoidClaim(t)
	}
	c := *t.Claim
	c.State, c.Tries, c.CutShort, c.Due = settled, 0, false, r.idleDue(now)
	if t.Unread != "" {
		c.State, c.Cause, c.Due = waiting, Answer, now.UnixMilli()
	}
	return t.withClaim(c)
}

// Fail records that the run failed: the claim waits for another try, or after
// the last one the task is blocked. A review has three tries, and then goes to the person.
func (r Run) Fail(t Task, why string, now time.Time) (Task, error) {
	if !r.Holds(&t) {
		return r.dropVoidClaim(t), nil
	}
	c := *t.Claim
	wait := r.Backoff.After(c.Tries)
	switch {
	case r.step() == StepReview:
		if c.Nudges++; c.Nudges >= maxNudges {
			return t.Unreviewed(fmt.Sprintf("it was asked %d times; the last time, %s", c.Nudges, why), r.endOp(), now)
		}
		wait = r.Backoff.First
	case r.step() == StepWork && c.Tries >= maxTries:
		return r.giveUp(t, now, "the worker could not be run in %d tries; the last one failed: %s", maxTries, why)
	}
	c.State, c.CutShort, c.Due = waiting, true, now.Add(wait).UnixMilli()
	return t.withClaim(c), nil
}

// Postpone records that the run could not go on through no fault of the task. It uses up no try.
func (r Run) Postpone(t Task, until time.Time) Task {
	if !r.Holds(&t) {
		return r.dropVoidClaim(t)
	}
	c := *t.Claim
	c.State, c.CutShort, c.Tries, c.Due = waiting, true, max(c.Tries-1, 0), until.UnixMilli()
	return t.withClaim(c)
}

// Leave records that the service is shutting down. The lease stays, since the
// host may still be running the turn, but its loss will use up no try.
func (r Run) Leave(t Task) Task {
	if !r.Holds(&t) || t.Claim.Tries == 0 {
		return t
	}
	c := *t.Claim
	c.Tries = 0
	return t.withClaim(c)
}

// End records that nothing of the run is left, so that a new worker may start.
func (r Run) End(t Task) Task {
	if t.Stopping != nil && t.Stopping.Lease == r.ID {
		t.Stopping = nil
		t.revise()
	}
	return r.dropVoidClaim(t)
}

// dropVoidClaim keeps this run's claim from coming back to life, if the task is handed away and back again.
func (r Run) dropVoidClaim(t Task) Task {
	if t.Claim != nil && t.Claim.Lease == r.ID && t.LiveClaim() == nil {
		t.Claim = nil
		t.revise()
	}
	return t
}

// MoveIn records the thread that was opened for the worker.
func (r Run) MoveIn(t Task, thread Route) Task {
	if opened := (Thread{r.Worker, thread}); t.Worker == r.Worker && (t.Thread == nil || *t.Thread != opened) {
		t.Thread = &opened
		t.revise()
	}
	return t
}

// Latest returns the last entry of the history that has one of the actions.
func (t *Task) Latest(actions ...Action) (Entry, bool) {
	for _, e := range slices.Backward(t.History) {
		if slices.Contains(actions, e.Action) {
			return e, true
		}
	}
	return Entry{}, false
}
