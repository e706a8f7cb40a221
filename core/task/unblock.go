package task

import (
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

var unblockCommand = Command{
	Action:     Unblock,
	Help:       "Give a blocked task back to its worker.",
	ToolHelp:   "Give a blocked task back to its worker, who is woken with the reason.",
	Past:       "unblocked",
	Note:       optionalReason,
	Worker:     MayBeOwn,
	Budget:     true,
	permission: permission{anywhere: []Role{AsPM, AsWorker, AsApprover, AsOperator}, outsideRepo: []Role{AsShell}},
	do:         Task.unblock,
}

// unblock takes a task on from where it was blocked: in a wait, in a gate, or with its worker.
func (t Task) unblock(m *Move, op string, now time.Time) (Task, error) {
	if err := t.checkUnblock(m); err != nil {
		return Task{}, err
	}
	switch {
	case t.BlockCause() == ByWait:
		return t.endWait(m, op, now)
	case t.pausedInGate():
		return t.resumeGate(m, op, now)
	}
	return t.move(m, op, now)
}

// checkUnblock refuses to lift a block that is not the mover's to lift, or that would come back at once.
func (t *Task) checkUnblock(m *Move) error {
	if err := t.checkTransition(m); err != nil {
		return err
	}
	cause := t.BlockCause()
	switch {
	case m.Note != "" && text.Blank(m.Note):
		return checkGiven("reason", m.Note)
	case cause == ByStart:
		return refuse(WrongStatus, "task %s waits for a person to start its plan: /fleetmind start %s", t.ID, t.Plan)
	case cause.needsPerson() && !m.byPerson:
		const format = "task %s is held by its %s (%s), which only a person can override; " +
			"ask them to use /fleetmind answer"
		return refuse(NotAllowed, format, t.ID, cause, text.Line(t.BlockedReason, 200))
	case cause == ByBudget:
		return t.checkRaise(m)
	}
	return nil
}

// endWait starts a task without waiting for those that it comes after.
func (t Task) endWait(m *Move, op string, now time.Time) (Task, error) {
	t.tellWorker(m.Note)
	if hold := t.State.Hold; hold != nil && hold.Cause == workGone {
		t.After = nil // It would only be held again, for the same work.
	}
	entry := t.beginMove(m, op)
	return t.release(entry, now)
}

// pausedInGate reports whether the service blocked the task while its change was being checked or reviewed.
func (t *Task) pausedInGate() bool { return t.State.Paused != nil && t.State.Paused.Resume != "" }

// resumeGate puts the task's change back in the gate that it was in.
func (t Task) resumeGate(m *Move, op string, now time.Time) (Task, error) {
	entry := t.beginMove(m, op)
	recordUnblock(&t, m, op, At(now))
	t.ShippedAt = t.Change.At
	t.enter(t.State.Paused.Resume)
	return t.log(entry, now)
}

func recordUnblock(t *Task, m *Move, _ string, at Stamp) {
	t.clearBlock()
	t.UnblockedAt = at
	t.UnblockedReason = m.Note
}
