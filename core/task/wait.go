package task

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Waiting reports whether the task waits for others to finish.
func (t *Task) Waiting() bool { return t.BlockCause() == ByWait }

// Finished reports whether tasks that wait for this one may start.
func (t *Task) Finished() bool {
	if t.InRepo {
		return t.Landed() != ""
	}
	return t.Status == Merged || t.Status == SignedOff || t.Status == Shipped && t.Lifecycle == ShippedIsDone
}

// Ended reports whether the task has finished, or never will.
func (t *Task) Ended() bool { return t.Finished() || !t.Open() }

// Released returns a waiting task as the tasks that it awaits leave it: delegated
// if all have finished, held if one never will, and otherwise as it is.
func (t Task) Released(awaited []Task, op string, now time.Time) (Task, error) {
	if !t.Waiting() {
		return t, nil
	}
	if i := slices.IndexFunc(awaited, func(a Task) bool { return a.Ended() && !a.Finished() }); i >= 0 {
		reason := fmt.Sprintf("It waits for task %s, which is %s. To start it all the same: /fleetmind answer %s go ahead. To drop it: /fleetmind abandon %[3]s",
			awaited[i].ID, awaited[i].Stage(), t.ID)
		return t.Held(Hold{Kind: DeadEnd, Reason: reason}, true, op, now)
	}
	if slices.ContainsFunc(awaited, func(a Task) bool { return !a.Finished() }) {
		return t, nil
	}
	return t.release(Entry{Op: op, By: ServiceName}, now)
}

func (t Task) release(e Entry, now time.Time) (Task, error) {
	t.enter(Delegated)
	t.BlockedAt, t.BlockedReason, t.DelegatedAt, e.Action = "", "", At(now), Release
	return t.log(e, now)
}

// goOnWithout has a task no longer come after any other, since a person has said so.
func (t Task) goOnWithout(m *Move, op string, now time.Time) (Task, error) {
	if err := m.check(); err != nil {
		return Task{}, err
	}
	t.After, t.Hold = nil, nil
	if t.Status == Accepted {
		t.Unread = Tail(strings.TrimSpace(t.Unread+"\n\n"+m.Note), maxText-len(ellipsis))
	}
	if c := t.LiveClaim(); c != nil && c.State == waiting {
		due := *c
		due.Due = now.UnixMilli()
		t.Claim = &due
	}
	return t.log(Entry{Op: op, Action: Answer, By: m.By, Note: m.Note}, now)
}
