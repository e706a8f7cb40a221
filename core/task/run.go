package task

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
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
	// TakesOverLease says that an earlier process of this gateway is known to be gone, so that its lease need not lapse first.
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
	grace := longGrace
	if t.InRepo || t.Status == Accepted {
		grace = shortGrace
	}
	switch c := t.State.Claim; {
	case r.step() != StepWork && r.step() != StepReview, t.Dismissed(r.Worker):
		return false
	case c != nil && t.step() == r.step() && c.Runs > 0: // Another run has taken over.
		return false
	}
	return now.Sub(t.Touched()) < grace
}

// Dismissed reports whether nothing more may run for a worker on this task, as it stands.
func (t *Task) Dismissed(worker string) bool {
	return t.Worker != worker || t.Status == Delegated || t.Status == Abandoned || t.Waiting() ||
		t.BlockCause() == ByBudget
}

// Take claims the task for this run, if it is this worker's and the run's step is
// due. A task whose tries are used up is blocked instead. lastActive is when the
// worker's session last called a tool, and matters only to a settled claim.
func (r Run) Take(lastActive time.Time) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		step, due := t.Next()
		claim := t.State.Claim
		inherited := r.TakesOverLease && claim != nil && claim.Running() && claim.Gateway == r.Gateway
		switch {
		case t.Worker != r.Worker, step != r.step(), t.TooOld(now), r.Holds(&t):
			return t, nil
		case inherited && r.Joins:
			c := *claim
			c.Lease = r.ID
			return r.extend(t, c, now), nil
		case due.After(now) && !inherited && (claim != nil || t.State.Stopping != nil): // Without either, only a clock that is ahead makes it so.
			return t, nil
		case step != StepWork:
			return r.start(t, *cmp.Or(claim, &Claim{ID: r.ID}), now), nil
		case t.Status == Delegated:
			t.State.Stopping = nil
			acked, err := t.move(&Move{Action: Ack, Worker: r.Worker, by: ServiceName}, op, now)
			return r.start(acked, Claim{ID: r.ID, Cause: Ack}, now), err
		}
		return r.wakeAgain(t, lastActive, op, now)
	})
}

func (r Run) wakeAgain(t Task, lastActive time.Time, op string, now time.Time) (Task, error) {
	c := *t.State.Claim
	switch {
	case c.Tries >= maxTries:
		return t.giveUp(
			op,
			now,
			"the worker could not be run in %d tries; the last run was lost with its gateway",
			maxTries,
		)
	case c.State != settled:
		return r.start(t, c, now), nil
	case r.Idle == 0 || lastActive.Add(r.Idle).After(now):
		c.Due = r.idleDue(lastActive)
		return t.withClaim(c), nil
	case c.Nudges >= maxNudges:
		return t.giveUp(
			op,
			now,
			"the worker went quiet without shipping or blocking, and %d reminders did not help",
			maxNudges,
		)
	}
	c.Cause = Nudge
	c.Nudges++
	return r.start(t, c, now), nil
}

func (r Run) start(t Task, c Claim, now time.Time) Task {
	if h := t.State.Hold; h != nil && h.Kind == Quiet {
		t.State.Hold = nil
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

func (t Task) giveUp(op string, now time.Time, format string, args ...any) (Task, error) {
	return t.blockFor(ByFailure, text.Head(fmt.Sprintf(format, args...), MaxNote-len(text.Ellipsis)), op, now)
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

// saved stores what Load has made of another tool's move. Otherwise a run's claim would come back to life, if that move were undone.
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
			c.State, c.Tries, c.CutShort, c.Due = settled, 0, false, r.idleDue(now)
			if t.Unread != "" {
				c.State, c.Cause, c.Due = waiting, Answer, now.UnixMilli()
			} else if t.InRepo && c.Nudges == 0 {
				c.State, c.Cause, c.Due, c.Nudges = waiting, Nudge, now.UnixMilli(), 1
			}
		})
	})
}

func (r Run) fail(why string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		c := *t.State.Claim
		wait := r.Backoff.After(c.Tries)
		switch {
		case r.step() == StepWork && c.Tries >= maxTries:
			return t.giveUp(op, now, "the worker could not be run in %d tries; the last one failed: %s", maxTries, why)
		case r.step() != StepWork && r.step() != StepCheck && r.step() != StepLand:
			if c.Nudges++; c.Nudges >= maxNudges {
				return AskPerson(
					fmt.Sprintf("it was asked %d times; the last time, %s", c.Nudges, why),
				).of(r).
					apply(t, op, now)
			}
			wait = r.Backoff.First
		}
		c.State, c.CutShort, c.Due = waiting, true, now.Add(wait).UnixMilli()
		return t.withClaim(c), nil
	})
}

// Leave is that the service is shutting down. The lease stays, since the
// host may still be running the turn, but its loss will use up no try.
func (r Run) Leave() Event {
	return edit(func(t *Task, _ time.Time) bool {
		return r.Holds(t) && t.State.Claim.Tries > 0 && t.editClaim(func(c *Claim) { c.Tries = 0 })
	})
}

// End is that nothing of the run is left, so that a new worker may start.
func (r Run) End() Event {
	return edit(func(t *Task, _ time.Time) bool {
		if s := t.State.Stopping; s != nil && s.Lease == r.ID {
			t.State.Stopping = nil
			return true
		}
		return t.Unsaved
	})
}

// SetThread is that a thread has been opened for the run's worker.
func (r Run) SetThread(thread Route) Event {
	return edit(func(t *Task, _ time.Time) bool {
		was := t.Thread
		t.Thread = &Thread{r.Worker, thread}
		return t.Worker == r.Worker && (was == nil || *was != *t.Thread)
	})
}
