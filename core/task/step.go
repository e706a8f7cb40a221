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
	step = t.step()
	claim := t.State.Claim
	stopping := t.State.Stopping
	switch {
	case claim != nil && claim.Due != 0:
		due = time.UnixMilli(claim.Due)
	case step == "":
		return "", time.Time{}
	case claim != nil: // Its run has ended, and nothing is set to wake the worker.
		return "", time.Time{}
	case t.Stage() == StageWorking: // It was acknowledged by hand, so the service does not run it.
		return "", time.Time{}
	case step == StepWork && stopping != nil && stopping.Until > t.Touched().UnixMilli():
		due = time.UnixMilli(stopping.Until)
	default:
		due = t.Touched()
	}
	if queued := t.State.QueuedOn.Time(); queued.After(due) {
		due = queued
	}
	return step, due
}

// Due returns when the task needs the service, or the zero time if it does not.
func (t *Task) Due() time.Time {
	_, due := t.Next()
	return due
}
