package task

import (
	"slices"
	"time"
)

// StaleAfter is how long an open task may go untouched before it is stale.
const StaleAfter = 7 * 24 * time.Hour

// Touched returns when anyone last did anything to the task.
func (t *Task) Touched() time.Time {
	stamps := []Stamp{
		t.DelegatedAt, t.AcceptedAt, t.ShippedAt, t.SignedOffAt, t.MergedAt,
		t.BlockedAt, t.UnblockedAt, t.AbandonedAt, t.LastNagAt, t.UpdatedAt,
	}
	for _, e := range slices.Backward(t.History) {
		if e.Action != Stall && e.Action != News { // These notices are not activity.
			stamps = append(stamps, e.At)
			break
		}
	}
	var last time.Time
	for _, s := range stamps {
		if at := s.Time(); at.After(last) {
			last = at
		}
	}
	return last
}

// Stale reports whether the task is open and has gone untouched for StaleAfter. Waiting for other tasks, or in our
// queue, does not count.
func (t *Task) Stale(now time.Time) bool {
	return t.Open() && !t.Waiting() && now.Sub(t.lastAlive()) > StaleAfter
}

// lastAlive returns when the task was last touched, or last seen in our queue.
func (t *Task) lastAlive() time.Time {
	if queued := t.State.QueuedOn.Time(); queued.After(t.Touched()) {
		return queued
	}
	return t.Touched()
}

// TooOld reports whether the task's work has been due for so long that no service should start it any more.
func (t *Task) TooOld(now time.Time) bool {
	step, due := t.Next()
	return step == StepWork && now.Sub(due) > StaleAfter
}

// StillQueued notes that the service has the task's work in its queue: behind other work, a pause or the day's limit.
// It is recorded once a day, so that time which we make a task wait never makes it stale.
func StillQueued() Event {
	return edit(func(t *Task, now time.Time) bool {
		today := now.UTC().Truncate(24 * time.Hour) // All get the same time, and so keep their order.
		step, due := t.Next()
		waited := step == StepWork && due.Before(today) && !t.TooOld(now)
		t.State.QueuedOn = At(today)
		return waited
	})
}
