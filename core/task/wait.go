package task

import (
	"fmt"
	"slices"
	"time"
)

// Waiting reports whether the task waits for others to finish.
func (t *Task) Waiting() bool { return t.Stage() == StageWaiting }

// Finished reports whether tasks that wait for this one may start.
func (t *Task) Finished() bool {
	return t.Stage() == StageMerged || t.Stage() == StageSignedOff || t.Stage() == StageShipped
}

// Ended reports whether the task has finished, or never will.
func (t *Task) Ended() bool { return t.Finished() || !t.Open() }

// Awaited is how the tasks stand that a waiting one comes after. It starts if all have finished, and is held if one never will.
func Awaited(tasks []Task) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if i := slices.IndexFunc(tasks, func(a Task) bool { return a.Ended() && !a.Finished() }); i >= 0 {
			reason := fmt.Sprintf("It waits for task %s, which is %s. To start it all the same: /fleetmind answer %s go ahead. To drop it: /fleetmind abandon %[3]s",
				tasks[i].ID, tasks[i].Stage(), t.ID)
			return Held(Hold{Kind: DeadEnd, Reason: reason}, true).apply(t, op, now)
		}
		if slices.ContainsFunc(tasks, func(a Task) bool { return !a.Finished() }) {
			return t, nil
		}
		return t.release(Entry{Op: op, By: ServiceName}, now)
	}).If((*Task).Waiting)
}

// Gone stands in for a task that the ledger no longer has. It counts as abandoned.
func Gone(id string) (t Task) {
	t.ID = id
	t.enter(StageAbandoned)
	return t
}

func (t Task) release(e Entry, now time.Time) (Task, error) {
	t.enter(StageQueued)
	t.BlockedAt, t.BlockedReason, t.DelegatedAt, e.Action = "", "", At(now), Release
	return t.log(e, now)
}

// goOnWithout has a task no longer come after any other, since a person has said so.
func (t Task) goOnWithout(m *Move, op string, now time.Time) (Task, error) {
	t.After, t.State.Hold = nil, nil
	if t.Stage() == StageWorking {
		t.tellWorker(m.Note)
	}
	if c := t.State.Claim; c != nil && c.State == waiting {
		t.editClaim(func(c *Claim) { c.Due = now.UnixMilli() })
	}
	return t.log(Entry{Op: op, Action: Answer, By: m.by, Note: m.Note}, now)
}
