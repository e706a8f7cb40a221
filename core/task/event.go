package task

import "time"

// Event is something that happens to a task: a move that someone asks for, or something
// that the service has found or done. Only this package makes them, and only Next applies them.
type Event struct {
	// apply gets a shallow copy of the task, so it must replace, and never change, what a pointer or a slice holds.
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
	if err := next.checkUnread(t.Unread); err != nil {
		return Task{}, err
	}
	if err := next.checkStorable(); err != nil {
		return Task{}, refuse(BadState, "task %s is left as it was, since it could not be read again: %v", t.ID, err)
	}
	return next, nil
}

func event(apply func(t Task, op string, now time.Time) (Task, error)) Event {
	return Event{apply: apply}
}

// edit returns an event that leaves no entry in the history. change gets a copy of the task, which is kept only if
// change returns true.
func edit(change func(t *Task, now time.Time) bool) Event {
	return event(func(t Task, _ string, now time.Time) (Task, error) {
		next := t
		changed := change(&next, now)
		if !changed {
			return t, nil
		}
		next.revise()
		return next, nil
	})
}

// All joins some events, so that they are stored in one write. At most one of them may add to the history.
func All(events ...Event) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		for _, e := range events {
			if e.apply == nil {
				continue
			}
			next, err := e.apply(t, op, now)
			if err != nil {
				return Task{}, err
			}
			t = next
		}
		return t, nil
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
