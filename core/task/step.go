package task

import "time"

// Step is something that the service does for a task.
type Step string

// The steps.
const (
	StepRelease Step = "release" // see whether the tasks that it waits for have finished
	StepWork    Step = "work"    // run its worker
	StepCheck   Step = "check"   // run the project's checks on what was shipped
	StepReview  Step = "review"  // run the project's reviewer
	StepLand    Step = "land"    // move the branch
)

// step returns the step that belongs to how the task stands, due or not.
func (t *Task) step() Step {
	switch s := t.LiveShipment(); {
	case !t.Open():
		return ""
	case t.Landing() != "":
		return StepLand
	case t.Status == Delegated, t.Status == Accepted:
		return StepWork
	case t.Waiting():
		return StepRelease
	case t.Status == Blocked, !t.InRepo:
		return ""
	case s == nil || s.Proof == nil:
		return StepCheck
	case s.Reviewer != "" && s.Review == nil:
		return StepReview
	case s.ApprovedBy != "":
		return StepLand
	}
	return ""
}

// Next returns the task's next step and when it is due. While a run holds that
// step, it is due when the run's lease lapses. A task that needs nothing of the
// service has no step, and the zero time.
func (t *Task) Next() (Step, time.Time) {
	step, c := t.step(), t.LiveClaim()
	switch {
	case c != nil && c.Due != 0:
		return step, time.UnixMilli(c.Due)
	case step == "", c != nil, step == StepWork && t.Status == Accepted: // The last was acknowledged by hand.
		return "", time.Time{}
	case step == StepWork && t.Stopping != nil && t.Stopping.Until > t.Touched().UnixMilli():
		return step, time.UnixMilli(t.Stopping.Until)
	}
	return step, t.Touched()
}

// Due returns when the task needs the service, or the zero time if it does not.
func (t *Task) Due() time.Time {
	_, due := t.Next()
	return due
}

// TooOld reports whether the task's work has been due for so long that it is not started any more.
func (t *Task) TooOld(now time.Time) bool {
	step, due := t.Next()
	return step == StepWork && now.Sub(due) > StaleAfter
}
