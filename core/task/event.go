package task

import "time"

// Event is something that happens to a task: a move that someone asks for, or something
// that the service has found or done. Only this package makes them, and only Next applies them.
type Event struct {
	apply func(t Task, op string, now time.Time) (Task, error)
	// fact is set if the event holds even when the run that reports it has lost the task.
	fact bool
}

// Next returns a task after an event, as operation op, or a Refusal. An event that has nothing
// left to do leaves the Revision as it is, so an operation may safely be repeated.
func Next(t Task, e Event, op string, now time.Time) (Task, error) {
	if _, done := t.Did(op); done || e.apply == nil {
		return t, nil
	}
	next, err := e.apply(t, op, now)
	if err != nil {
		return Task{}, err
	}
	if next.Revision == t.Revision {
		return next, nil
	}
	if err := next.checkStorable(); err != nil {
		return Task{}, refuse(BadState, "task %s is left as it was, since it could not be read again: %v", t.ID, err)
	}
	return next, nil
}

// checkStorable makes the checks that Load will make when the task is next read.
func (t *Task) checkStorable() error {
	if err := t.checkRecord(); err != nil {
		return err
	}
	return t.checkState()
}

func event(apply func(t Task, op string, now time.Time) (Task, error)) Event {
	return Event{apply: apply}
}

// edit is an event that leaves no entry in the history. change reports whether it has made any difference.
func edit(change func(t *Task, now time.Time) bool) Event {
	return event(func(t Task, _ string, now time.Time) (Task, error) {
		if next := t; change(&next, now) {
			next.revise()
			return next, nil
		}
		return t, nil
	})
}

// All is some events in one write. At most one of them may add to the history.
func All(events ...Event) Event {
	return event(func(t Task, op string, now time.Time) (_ Task, err error) {
		for _, e := range events {
			if e.apply != nil && err == nil {
				t, err = e.apply(t, op, now)
			}
		}
		return t, err
	})
}

// If returns an event that happens only to a task for which something still holds.
func (e Event) If(holds func(*Task) bool) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if e.apply == nil || !holds(&t) {
			return t, nil
		}
		return e.apply(t, op, now)
	})
}

// Changes reports whether an event would change the task, or be refused. It spares a write, or a read before one.
func (e Event) Changes(t *Task, now time.Time) bool {
	next, err := Next(*t, e, "trial", now)
	return err != nil || next.Revision != t.Revision
}
