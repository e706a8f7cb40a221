package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Waiting reports whether the task waits for others to finish, or for its plan to be started.
func (t *Task) Waiting() bool { return t.Stage() == StageWaiting }

// Finished reports whether tasks that wait for this one may start.
func (t *Task) Finished() bool {
	return t.Stage() == StageMerged || t.Stage() == StageSignedOff || t.Stage() == StageShipped
}

// Ended reports whether the task has finished, or never will.
func (t *Task) Ended() bool { return t.Finished() || !t.Open() }

// wait has the task wait for those that it comes after.
func (t *Task) wait(now time.Time) {
	t.block(ByWait, "waiting for "+cmp.Or(strings.Join(t.After, ", "), "nothing"), now)
	t.AcceptedAt = ""
}

// Awaiting is a task that another comes after, with what its own record cannot tell.
type Awaiting struct {
	Task
	// Lost says why the other cannot build on it although it has finished. It follows "which" in a sentence.
	Lost string
	// Elsewhere says that its work has yet to reach the other's branch.
	Elsewhere bool
}

// workGone is the Cause of a hold on a task that waits for work which is Lost.
const workGone = "work gone"

// Awaited is how the tasks stand that a waiting one comes after. It starts if all have finished, and is held if one never will.
func Awaited(tasks []Awaiting) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		for _, a := range tasks {
			hold, why := Hold{Kind: DeadEnd}, "is "+string(a.Stage())
			if a.Lost != "" {
				hold.Cause, why = workGone, a.Lost
			} else if !a.Ended() || a.Finished() {
				continue
			}
			hold.Reason = fmt.Sprintf(
				"It waits for task %s, which %s. To start it all the same: /fleetmind answer %s go ahead. To drop it: /fleetmind abandon %[3]s",
				a.ID,
				why,
				t.ID,
			)
			return Held(hold, true).apply(t, op, now)
		}
		if slices.ContainsFunc(tasks, func(a Awaiting) bool { return !a.Finished() || a.Elsewhere }) {
			return LiftHold().apply(t, op, now)
		}
		return t.release(Entry{Op: op, By: ServiceName}, now)
	}).If(func(t *Task) bool { return t.BlockCause() == ByWait })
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
