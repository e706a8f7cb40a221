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

// Pass is that a change has passed the gate that it is in.
func Pass(notes string) Outcome { return verdict(Approve, notes) }

// SendBack is that a change must go back to its worker. That costs a round.
func SendBack(reason string) Outcome { return verdict(Changes, reason) }

// AskPerson is that a gate cannot say, so the change needs a person.
func AskPerson(why string) Outcome { return verdict(NoVerdict, why) }

func verdict(v Verdict, notes string) Outcome {
	return Done(event(func(t Task, op string, now time.Time) (Task, error) {
		switch r := (Result{By: ServiceName, Verdict: v, Notes: notes}); {
		case v == Changes && t.ShipID() != "":
			return t.turnDown(ServiceName, notes, op, now)
		case t.step() == StepReview:
			r.By = t.Change.Rules.Reviewer
			return t.judge(r, Review, op, now)
		case t.Stage() == StageChecking && t.step() != StepCheck:
			return t.judge(r, Prove, op, now)
		}
		return t, nil // The checks pass only by their proof.
	}))
}

// Later is that the step cannot go on yet, through no fault of the task. It uses up no try.
func Later(wait time.Duration) Outcome {
	return Done(edit(func(t *Task, now time.Time) bool {
		return t.editClaim(func(c *Claim) {
			c.State, c.CutShort, c.Tries, c.Due = waiting, true, max(c.Tries-1, 0), now.Add(wait).UnixMilli()
		})
	}))
}

// HeldUp is Later, for a cause that a person can mend. With tell, the task's conversation hears of it.
func HeldUp(h Hold, tell bool, wait time.Duration) Outcome {
	return Outcome{of: func(r Run) Event { return All(Later(wait).of(r), Held(h, tell)) }}
}

// Failed is that the step's agent failed. It is tried again, or after the last try the task is blocked.
// A gate has three tries, and then leaves the change to a person.
func Failed(why string) Outcome { return Outcome{of: func(r Run) Event { return r.fail(why) }} }

// Settled is that a worker's run has ended normally. If nothing is set to wake it, the conversation is told of quiet.
func Settled(quiet Hold) Outcome {
	return Outcome{of: func(r Run) Event { return All(r.settle(), Held(quiet, true).If((*Task).Stalled)) }}
}

// Done is that the step has ended with an event.
func Done(e Event) Outcome { return Outcome{of: func(Run) Event { return e }} }

// Continue is that the step has come as far as some events, which must be stored before it goes on.
func Continue(events ...Event) Outcome {
	return Outcome{Done(All(events...)).of, true}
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
