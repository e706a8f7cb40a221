package task

import "time"

// Unstarted reports whether the task waits for a person to start its plan.
func (t *Task) Unstarted() bool { return t.BlockCause() == ByStart }

// Started reports whether the task has been started by a person, or taken up by a worker.
func (t *Task) Started() bool {
	_, started := t.Latest(Start, Release, Ack)
	return started || t.AcceptedAt != ""
}

// Proposed is that a person is to be sent the task's plan, which has this digest, unless they have been.
func Proposed(digest string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if !t.Unstarted() || t.State.Paused.Shown == digest {
			return t, nil
		}
		t.State.Paused = &Paused{Cause: ByStart, Shown: digest}
		return t.log(Entry{Op: op, Action: Propose, By: ServiceName, Told: true}, now)
	})
}

// StartedBy is that a person has started the task's plan. The task then waits only for those that it comes after.
func StartedBy(name string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if len(t.After) == 0 {
			return t.release(Entry{Op: op, By: name}, now)
		}
		t.wait(now)
		return t.log(Entry{Op: op, Action: Start, By: name}, now)
	}).If((*Task).Unstarted)
}

// Discussed is that a person has answered the proposal of the task's plan in words. The PM is woken to read them.
func Discussed(by, words string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if err := checkGiven("answer", words); err != nil {
			return Task{}, err
		} else if err := checkText("answer", words); err != nil {
			return Task{}, err
		} else if t.Planner == nil {
			return Task{}, refuse(
				WrongStatus,
				"no PM made %s, so none can revise it; use /fleetmind update or abandon on its tasks",
				t.Plan,
			)
		}
		planner := *t.Planner
		planner.Reply = words
		t.Planner = &planner
		return t.log(Entry{Op: op, Action: Discuss, By: by, Note: words, WakesPM: true}, now)
	}).If((*Task).Unstarted)
}
