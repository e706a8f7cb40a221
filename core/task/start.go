package task

import "time"

// Unstarted reports whether the task waits for a person to start its plan.
func (t *Task) Unstarted() bool { return t.BlockCause() == ByStart }

// Started reports whether the task has been started by a person, or taken up by a worker.
func (t *Task) Started() bool {
	_, started := t.Latest(Start, Release, Ack)
	return started || t.AcceptedAt != ""
}

// Proposed has the task's plan sent to a person, unless they have been sent the proposal with this digest.
func Proposed(digest string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if !t.Unstarted() || t.State.Paused.Shown == digest {
			return t, nil
		}
		t.State.Paused = &Paused{Cause: ByStart, Shown: digest}
		return t.log(Entry{Op: op, Action: Propose, By: ServiceName, Told: true}, now)
	})
}

// StartedBy records that a person has started the task's plan. The task then waits only for the tasks that it comes
// after.
func StartedBy(name string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if len(t.After) == 0 {
			return t.release(Entry{Op: op, By: name}, now)
		}
		t.wait(now)
		return t.log(Entry{Op: op, Action: Start, By: name}, now)
	}).If((*Task).Unstarted)
}

// Discussed records a person's answer to the proposal of the task's plan, and wakes the PM to read it.
func Discussed(by, answer string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if err := checkGiven("answer", answer); err != nil {
			return Task{}, err
		}
		if err := checkText("answer", answer); err != nil {
			return Task{}, err
		}
		if t.Planner == nil {
			const format = "no PM made %s, so none can revise it; use /fleetmind update or abandon on its tasks"
			return Task{}, refuse(WrongStatus, format, t.Plan)
		}
		planner := *t.Planner
		planner.Reply = answer
		t.Planner = &planner
		return t.log(Entry{Op: op, Action: Discuss, By: by, Note: answer, WakesPM: true}, now)
	}).If((*Task).Unstarted)
}
