package task

import (
	"cmp"
	"fmt"
	"time"
)

const (
	maxTries  = 5 // runs in a row that fail or vanish, before the task is blocked
	maxNudges = 3 // wakes of a quiet worker or reviewer, before a person is asked

	// A worker that has shipped or blocked may finish its turn. It has less time
	// when something else is waiting for its folder or its session.
	longGrace  = 10 * time.Minute
	shortGrace = 30 * time.Second
)

// Run is one attempt by a service at a step of a task.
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
	// TakesOverLease says that an earlier process of this gateway is known to be gone, so that its lease need not lapse
	// first.
	TakesOverLease bool
	// Joins says that the host still has the turn of that process, which this run carries on.
	Joins bool
}

func (r Run) step() Step { return cmp.Or(r.Step, StepWork) }

// Holds reports whether the task is claimed for this run.
func (r Run) Holds(t *Task) bool {
	c := t.State.Claim
	return c != nil && c.Running() && c.Lease == r.ID
}

// Wanted reports whether the run should go on: it holds the task, or it is
// finishing the turn in which its agent made its own move.
func (r Run) Wanted(t *Task, now time.Time) bool {
	if r.Holds(t) {
		return true
	}
	runsAgent := r.step() == StepWork || r.step() == StepReview
	takenOver := t.step() == r.step() && t.State.Claim != nil && t.State.Claim.Runs > 0
	if !runsAgent || takenOver || t.Dismissed(r.Worker) {
		return false
	}
	grace := longGrace
	if t.InRepo || t.Status == Accepted {
		grace = shortGrace
	}
	return now.Sub(t.Touched()) < grace
}

// Dismissed reports whether nothing more may run for a worker on this task, as it stands.
func (t *Task) Dismissed(worker string) bool {
	reassigned := t.Worker != worker || t.Status == Delegated
	stopped := t.Status == Abandoned || t.Waiting() || t.BlockCause() == ByBudget
	return reassigned || stopped
}

// Take claims the task for this run, if it is this worker's and the run's step is
// due. A task whose tries are used up is blocked instead. lastActive is when the
// worker's session last called a tool, and matters only to a settled claim.
func (r Run) Take(lastActive time.Time) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if !r.mayTake(&t, now) {
			return t, nil
		}
		claim := t.State.Claim
		switch {
		case r.Joins && r.inherits(claim):
			joined := *claim
			joined.Lease = r.ID
			return r.extend(t, joined, now), nil
		case r.step() != StepWork && claim == nil:
			return r.start(t, Claim{ID: r.ID}, now), nil
		case r.step() != StepWork:
			return r.start(t, *claim, now), nil
		case t.Status == Delegated:
			return r.acknowledge(t, op, now)
		}
		return r.wakeAgain(t, lastActive, op, now)
	})
}

// mayTake reports whether the task's next step is this run's to take now.
func (r Run) mayTake(t *Task, now time.Time) bool {
	step, due := t.Next()
	if t.Worker != r.Worker || step != r.step() || t.TooOld(now) || r.Holds(t) {
		return false
	}
	// With no claim and no run to wait for, a step is due in the future only because some clock is ahead.
	mustWait := t.State.Claim != nil || t.State.Stopping != nil
	return !due.After(now) || !mustWait || r.inherits(t.State.Claim)
}

// inherits reports whether a claim is leased to an earlier process of this gateway, which is known to be gone.
func (r Run) inherits(c *Claim) bool {
	return r.TakesOverLease && c != nil && c.Running() && c.Gateway == r.Gateway
}

// acknowledge accepts the task on its worker's behalf, and starts the first run.
func (r Run) acknowledge(t Task, op string, now time.Time) (Task, error) {
	t.State.Stopping = nil
	acked, err := t.move(&Move{Action: Ack, Worker: r.Worker, by: ServiceName}, op, now)
	if err != nil {
		return Task{}, err
	}
	return r.start(acked, Claim{ID: r.ID, Cause: Ack}, now), nil
}

// wakeAgain starts a later run of the worker: a retry, a wake that a move asked for, or a reminder.
func (r Run) wakeAgain(t Task, lastActive time.Time, op string, now time.Time) (Task, error) {
	c := *t.State.Claim
	switch {
	case c.Tries >= maxTries:
		const format = "the worker could not be run in %d tries; the last run was lost with its gateway"
		return t.blockForFailure(fmt.Sprintf(format, maxTries), op, now)
	case !c.Settled():
		return r.start(t, c, now), nil
	case r.Idle == 0 || lastActive.Add(r.Idle).After(now):
		c.Due = r.idleDue(lastActive)
		return t.withClaim(c), nil
	case c.Nudges >= maxNudges:
		const format = "the worker went quiet without shipping or blocking, and %d reminders did not help"
		return t.blockForFailure(fmt.Sprintf(format, maxNudges), op, now)
	}
	c.Cause = Nudge
	c.Nudges++
	return r.start(t, c, now), nil
}

// start leases a claim to this run.
func (r Run) start(t Task, c Claim, now time.Time) Task {
	if t.heldBy(Quiet) {
		t.State.Hold = nil
	}
	if c.Running() { // The run before was lost.
		c.CutShort = true
	}
	c.State = running
	c.Lease = r.ID
	c.Gateway = r.Gateway
	c.Runs++
	c.Tries++
	return r.extend(t, c, now)
}

// extend makes the claim due when its lease, and then its back-off, have run out.
func (r Run) extend(t Task, c Claim, now time.Time) Task {
	c.Due = now.Add(r.Lease + r.Backoff.After(c.Tries)).UnixMilli()
	return t.withClaim(c)
}

// idleDue returns when a quiet worker should be reminded, as a Claim's Due.
func (r Run) idleDue(lastActive time.Time) int64 {
	if r.Idle == 0 {
		return 0
	}
	return lastActive.Add(r.Idle).UnixMilli()
}

func (t Task) blockForFailure(reason, op string, now time.Time) (Task, error) {
	return t.blockFor(ByFailure, fitNote(reason), op, now)
}

// Renew extends the run's lease.
func (r Run) Renew() Event {
	return event(func(t Task, _ string, now time.Time) (Task, error) {
		if r.Holds(&t) {
			return r.extend(t, *t.State.Claim, now), nil
		}
		return t.saved(), nil
	})
}

// saved stores what Load has made of another tool's move. Otherwise a run's claim would come back to life, if that move
// were undone.
func (t Task) saved() Task {
	if t.Unsaved {
		t.revise()
	}
	return t
}

// settle records that the run ended normally. An answer that its worker has not read wakes it again.
// In a repository, where only a ship delivers anything, a worker that has merely talked is reminded once.
func (r Run) settle() Event {
	return edit(func(t *Task, now time.Time) bool {
		return t.editClaim(func(c *Claim) {
			c.Tries = 0
			c.CutShort = false
			switch {
			case t.Unread != "":
				c.waitUntil(now)
				c.Cause = Answer
			case t.InRepo && c.Nudges == 0:
				c.waitUntil(now)
				c.Cause = Nudge
				c.Nudges = 1
			default:
				c.State = settled
				c.Due = r.idleDue(now)
			}
		})
	})
}

// fail records that the run failed. It sets the next try, unless that was the last.
func (r Run) fail(why string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		c := *t.State.Claim
		wait := r.Backoff.After(c.Tries)
		switch r.step() {
		case StepCheck, StepLand: // These are tried for as long as it takes.
		case StepWork:
			if c.Tries >= maxTries {
				reason := fmt.Sprintf("the worker could not be run in %d tries; the last one failed: %s", maxTries, why)
				return t.blockForFailure(reason, op, now)
			}
		default: // a gate
			c.Nudges++
			if c.Nudges >= maxNudges {
				notes := fmt.Sprintf("it was asked %d times; the last time, %s", c.Nudges, why)
				return t.recordVerdict(NoVerdict, notes, op, now)
			}
			wait = r.Backoff.First
		}
		c.waitUntil(now.Add(wait))
		c.CutShort = true
		return t.withClaim(c), nil
	})
}

// Leave notes that the service is shutting down. The lease stays, since the
// host may still be running the turn, but its loss will use up no try.
func (r Run) Leave() Event {
	return edit(func(t *Task, _ time.Time) bool {
		if !r.Holds(t) || t.State.Claim.Tries == 0 {
			return false
		}
		return t.editClaim(func(c *Claim) { c.Tries = 0 })
	})
}

// End notes that nothing of the run is left, so that a new worker may start.
func (r Run) End() Event {
	return edit(func(t *Task, _ time.Time) bool {
		if s := t.State.Stopping; s != nil && s.Lease == r.ID {
			t.State.Stopping = nil
			return true
		}
		return t.Unsaved
	})
}

// SetThread records the thread that has been opened for the run's worker.
func (r Run) SetThread(route Route) Event {
	return edit(func(t *Task, _ time.Time) bool {
		thread := Thread{Worker: r.Worker, Route: route}
		known := t.Thread != nil && *t.Thread == thread
		if known || t.Worker != r.Worker {
			return false
		}
		t.Thread = &thread
		return true
	})
}
