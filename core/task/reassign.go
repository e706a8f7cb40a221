package task

import "time"

var reassignCommand = Command{
	Action:     Reassign,
	Help:       "Delegate an open task afresh.",
	ToolHelp:   "Delegate an open task to another worker.",
	Label:      "Reassign",
	Past:       "reassigned",
	Note:       optionalReason,
	Worker:     NewWorker,
	permission: steers,
	do:         Task.reassign,
}

// reassign gives the task to a worker. It lifts no wait, and no block that the mover could not lift by itself.
func (t Task) reassign(m *Move, op string, now time.Time) (Task, error) {
	if err := checkName("new worker", m.To); err != nil {
		return Task{}, err
	}
	if err := t.checkTransition(m); err != nil {
		return Task{}, err
	}
	if m.Note != "" {
		t.tellWorker("The task was reassigned to you: " + m.Note)
	}
	cause := t.BlockCause()
	staysBlocked := cause.waits() || (cause.needsPerson() && !m.byPerson)
	if !staysBlocked {
		t.stopRun()
		return t.move(m, op, now)
	}
	t.Worker = m.To
	t.Thread = nil
	t.State.Hold = nil
	entry := t.beginMove(m, op)
	return t.log(entry, now)
}

func recordReassign(t *Task, m *Move, _ string, at Stamp) {
	t.unship()
	t.clearBlock()
	t.Worker = m.To
	t.Thread = nil
	t.AcceptedAt = ""
	t.DelegatedAt = at // FleetMind judges staleness by delegated_at.
}

// stopRun keeps the task's next run from starting until the one that has it now has stopped.
func (t *Task) stopRun() {
	if c := t.State.Claim; c != nil && c.Running() && t.step() == StepWork {
		t.State.Stopping = &Stopping{Lease: c.Lease, Until: c.Due}
	}
}
