package task

import "time"

// BlockFor has the service block the task, from whatever open stage.
func BlockFor(cause BlockCause, reason string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		return t.blockFor(cause, reason, op, now)
	}).If((*Task).takesMoves)
}

func (t Task) blockFor(cause BlockCause, reason, op string, now time.Time) (Task, error) {
	t.block(cause, reason, now)
	entry := Entry{Op: op, Action: Block, By: ServiceName, Note: reason}
	t.wakePM(&entry)
	return t.log(entry, now)
}

// block pauses the task. A change that is in a gate keeps its place there, and any other is dropped.
func (t *Task) block(cause BlockCause, reason string, now time.Time) {
	paused := &Paused{Cause: cause}
	inGate := t.Change != nil && (t.Stage() == StageChecking || t.Stage() == StageReview)
	if inGate {
		paused.Resume = t.Stage()
	} else {
		t.Change = nil
	}
	if cause.waits() && !inGate {
		t.enter(StageWaiting)
	} else {
		t.enter(StageBlocked)
	}
	t.State.Paused = paused
	t.BlockedAt = At(now)
	t.BlockedReason = reason
	t.ShippedAt = ""
	t.SignedOffAt = ""
}

func (t *Task) clearBlock() {
	t.BlockedAt = ""
	t.BlockedReason = ""
}
