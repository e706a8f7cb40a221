package task

import "time"

// Step is something that the service does for a task. Each gate is a step, under its own name.
type Step string

// The steps that have rules of their own.
const (
	StepRelease Step = "release" // see whether the tasks that it waits for have finished
	StepWork    Step = "work"    // run its worker
	StepCheck   Step = "check"   // run the project's checks on what was shipped
	StepReview  Step = "review"  // run the project's reviewer
	StepLand    Step = "land"    // move the branch
)

// step returns the step that belongs to the task's stage, due or not.
func (t *Task) step() Step {
	switch t.State.Stage {
	case StageWaiting:
		return StepRelease
	case StageQueued, StageWorking:
		return StepWork
	case StageChecking, StageReview:
		return t.Change.nextGate()
	case StageLanding:
		return StepLand
	default:
		return ""
	}
}

// Next returns the task's next step and when it is due. While a run holds that
// step, it is due when the run's lease lapses. A task that needs nothing of the
// service has no step, and the zero time.
func (t *Task) Next() (step Step, due time.Time) {
	step, s := t.step(), &t.State
	switch c := s.Claim; {
	case c != nil && c.Due != 0:
		due = time.UnixMilli(c.Due)
	case step == "", c != nil, s.Stage == StageWorking: // The last was acknowledged by hand.
		return "", time.Time{}
	case step == StepWork && s.Stopping != nil && s.Stopping.Until > t.Touched().UnixMilli():
		due = time.UnixMilli(s.Stopping.Until)
	default:
		due = t.Touched()
	}
	if queued := s.QueuedOn.Time(); queued.After(due) {
		due = queued
	}
	return step, due
}

// Due returns when the task needs the service, or the zero time if it does not.
func (t *Task) Due() time.Time {
	_, due := t.Next()
	return due
}

// TooOld reports whether the task's work has been due for so long, with no service there for it, that it is not started any more.
func (t *Task) TooOld(now time.Time) bool {
	step, due := t.Next()
	return step == StepWork && now.Sub(due) > StaleAfter
}

// StillQueued is that the service has the task's work in its queue: behind other work, a pause or the day's limit.
// It is recorded once a day, so that time which we make a task wait never makes it stale.
func StillQueued() Event {
	return edit(func(t *Task, now time.Time) bool {
		today := now.UTC().Truncate(24 * time.Hour) // All get the same time, and so keep their order.
		step, due := t.Next()
		waited := step == StepWork && due.Before(today) && !t.TooOld(now)
		t.State.QueuedOn = At(today)
		return waited
	})
}
