package task

import "time"

// Outcome is how a step came out. A step returns one, and the dispatcher records it.
// The zero value has nothing to record.
type Outcome struct {
	// of makes its event, for a run that still has the task.
	of func(Run) Event
	// Again has the step called once more, if its run still has the task then.
	Again bool
}

// Pass lets a change through the gate that it is in.
func Pass(notes string) Outcome { return verdict(Approve, notes) }

// SendBack returns a change to its worker. That costs a round.
func SendBack(reason string) Outcome { return verdict(Changes, reason) }

// AskPerson leaves a change to a person, since its gate cannot judge it.
func AskPerson(why string) Outcome { return verdict(NoVerdict, why) }

func verdict(v Verdict, notes string) Outcome {
	return Done(event(func(t Task, op string, now time.Time) (Task, error) {
		return t.recordVerdict(v, notes, op, now)
	}))
}

// recordVerdict records what the service, and not an agent, says of the change in its gate.
func (t Task) recordVerdict(v Verdict, notes, op string, now time.Time) (Task, error) {
	result := Result{By: ServiceName, Verdict: v, Notes: notes}
	switch {
	case v == Changes && t.ShipID() != "":
		return t.turnDown(ServiceName, notes, op, now)
	case t.step() == StepReview:
		result.By = t.Change.Rules.Reviewer
		return t.recordResult(result, Review, op, now)
	case t.Stage() == StageChecking && t.step() != StepCheck:
		return t.recordResult(result, Prove, op, now)
	}
	return t, nil // The checks pass only by their proof.
}

// Later puts off a step that cannot go on yet, through no fault of the task. It uses up no try.
func Later(wait time.Duration) Outcome { return Done(putOff(wait)) }

func putOff(wait time.Duration) Event {
	return edit(func(t *Task, now time.Time) bool {
		return t.editClaim(func(c *Claim) {
			c.waitUntil(now.Add(wait))
			c.CutShort = true
			c.Tries = max(c.Tries-1, 0)
		})
	})
}

// HeldUp is like Later, for a cause that a person can mend. With tell, the task's conversation hears of it.
func HeldUp(h Hold, tell bool, wait time.Duration) Outcome {
	return Done(All(putOff(wait), Held(h, tell)))
}

// Failed reports that the step's agent failed. A worker is tried again, and after its last try the task is blocked.
// A gate has three tries, and then leaves the change to a person.
func Failed(why string) Outcome { return Outcome{of: func(r Run) Event { return r.fail(why) }} }

// Settled reports that a worker's run has ended normally. If nothing is set to wake the worker, the task gets the
// hold quiet, and its conversation is told.
func Settled(quiet Hold) Outcome {
	return Outcome{of: func(r Run) Event { return All(r.settle(), Held(quiet, true).If((*Task).Stalled)) }}
}

// Done ends the step with an event.
func Done(e Event) Outcome { return Outcome{of: func(Run) Event { return e }} }

// Continue stores some events, and then has the step called again.
func Continue(events ...Event) Outcome {
	outcome := Done(All(events...))
	outcome.Again = true
	return outcome
}

// Record returns the event of a step's outcome. It happens only while this run has the task.
// Releasing a task is a single write, which needs no lease.
func (r Run) Record(o Outcome) Event {
	if o.Empty() {
		return Event{}
	}
	e := o.of(r)
	switch {
	case e.fact:
		return e
	case r.Step == StepRelease:
		return e.If((*Task).Waiting)
	case r.Step == StepLand && r.ID == "": // Nothing is leased for a task that has ended.
		return e.If(func(t *Task) bool { return !t.Open() })
	}
	return e.If(r.Holds)
}

// Empty reports whether there is nothing to record.
func (o Outcome) Empty() bool { return o.of == nil }
