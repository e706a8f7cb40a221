package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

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

// Awaited tells a waiting task how the tasks stand that it comes after. It starts if all have finished, and is held if
// one never will.
func Awaited(tasks []Awaiting) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if i := slices.IndexFunc(tasks, Awaiting.deadEnd); i >= 0 {
			return Held(t.deadEndHold(tasks[i]), true).apply(t, op, now)
		}
		if slices.ContainsFunc(tasks, Awaiting.pending) {
			return LiftHold().apply(t, op, now)
		}
		return t.release(Entry{Op: op, By: ServiceName}, now)
	}).If(func(t *Task) bool { return t.BlockCause() == ByWait })
}

// deadEnd reports whether the awaited work will never be there to build on.
func (a Awaiting) deadEnd() bool { return a.Lost != "" || (a.Ended() && !a.Finished()) }

// pending reports whether the awaited work is not there yet.
func (a Awaiting) pending() bool { return !a.Finished() || a.Elsewhere }

func (t *Task) deadEndHold(awaited Awaiting) Hold {
	hold := Hold{Kind: DeadEnd}
	why := "is " + string(awaited.Stage())
	if awaited.Lost != "" {
		hold.Cause = workGone
		why = awaited.Lost
	}
	const format = "It waits for task %s, which %s. To start it all the same: /fleetmind answer %s go ahead. " +
		"To drop it: /fleetmind abandon %[3]s"
	hold.Reason = fmt.Sprintf(format, awaited.ID, why, t.ID)
	return hold
}

// Gone stands in for a task that the ledger no longer has. It counts as abandoned.
func Gone(id string) (t Task) {
	t.ID = id
	t.enter(StageAbandoned)
	return t
}

// release ends the task's wait, and queues it for its worker.
func (t Task) release(e Entry, now time.Time) (Task, error) {
	t.enter(StageQueued)
	t.clearBlock()
	t.DelegatedAt = At(now)
	e.Action = Release
	return t.log(e, now)
}

// goOnWithoutAwaited frees a task from the tasks that it comes after, at a person's word.
func (t Task) goOnWithoutAwaited(m *Move, op string, now time.Time) (Task, error) {
	t.After = nil
	t.State.Hold = nil
	if t.Stage() == StageWorking {
		t.tellWorker(m.Note)
	}
	t.retryNow(now)
	return t.log(Entry{Op: op, Action: Answer, By: m.by, Note: m.Note}, now)
}
