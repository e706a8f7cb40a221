package task

// Stage is where a task stands. It is finer than Status, which is FleetMind's word for it.
type Stage string

// The stages.
const (
	StageWaiting   Stage = "waiting"
	StageQueued    Stage = "queued"
	StageWorking   Stage = "working"
	StageBlocked   Stage = "blocked"
	StageChecking  Stage = "checking"
	StageReview    Stage = "in review"
	StageSignoff   Stage = "needs sign-off"
	StageLanding   Stage = "landing"
	StageShipped   Stage = "shipped"    // done, under shipped-is-done, and not yet marked merged
	StageSignedOff Stage = "signed off" // and not yet marked merged
	StageMerged    Stage = "merged"
	StageUndone    Stage = "undone"     // merged, and its revert has landed since
	StageNotLanded Stage = "not landed" // marked merged by another tool, with nothing on the branch
	StageAbandoned Stage = "abandoned"
)

// Stages returns every stage, in the order of a task's life.
func Stages() []Stage {
	return []Stage{
		StageWaiting, StageQueued, StageWorking, StageBlocked, StageChecking, StageReview, StageSignoff,
		StageLanding, StageShipped, StageSignedOff, StageMerged, StageUndone, StageNotLanded, StageAbandoned,
	}
}

// Predicate is the stage as it follows "task X" in a sentence.
func (s Stage) Predicate() string {
	if s == StageSignoff {
		return string(s)
	}
	return "is " + string(s)
}

// State is a task's stage with all that belongs to it. Entering another stage drops all of it but Stopping.
type State struct {
	Stage Stage `json:"stage"`
	// Paused is set in a stage that the service, and not the worker, has blocked the task in.
	Paused *Paused `json:"paused,omitempty"`
	// Claim tracks the runs of the stage's step, and Hold says what keeps that step from going on.
	Claim    *Claim    `json:"claim,omitempty"`
	Hold     *Hold     `json:"hold,omitempty"`
	Stopping *Stopping `json:"stopping,omitempty"`
	// QueuedOn is the last day on which the service had the task's work in its queue.
	QueuedOn Stamp `json:"queuedOn,omitempty"`
	// Seen is FleetMind's record as it stood with this state. See Load.
	Seen Fingerprint `json:"seen"`
}

// Paused says why the service has blocked a task, and where it goes on.
type Paused struct {
	Cause BlockCause `json:"cause"`
	// Resume is the gate that the task's change was in. Without one, its worker is woken.
	Resume Stage `json:"resume,omitempty"`
	// Over is set for ByBudget.
	Over *Overspent `json:"over,omitempty"`
	// Shown is the digest of the proposal that a person has been sent. Only the first task of a plan that waits for
	// Start has it.
	Shown string `json:"shown,omitempty"`
}

// BlockCause is why a task is blocked, when it was not its worker that blocked it.
type BlockCause string

// The causes of a block.
const (
	ByStart   BlockCause = "start"   // a person has yet to start its plan
	ByWait    BlockCause = "wait"    // other tasks have yet to finish
	ByBudget  BlockCause = "budget"  // its budget is spent, or its plan's
	ByRounds  BlockCause = "rounds"  // its work was turned down too often
	ByFailure BlockCause = "failure" // its worker cannot be run, or will not go on
)

// waits reports whether the cause holds a task that has yet to begin.
func (c BlockCause) waits() bool { return c == ByStart || c == ByWait }

// needsPerson reports whether only a person may lift the block.
func (c BlockCause) needsPerson() bool { return c.waits() || c == ByBudget || c == ByRounds }

// Stage returns the task's stage.
func (t *Task) Stage() Stage { return t.State.Stage }

// BlockCause returns why the service has blocked the task, or "" if it has not.
func (t *Task) BlockCause() BlockCause {
	if t.State.Paused == nil {
		return ""
	}
	return t.State.Paused.Cause
}

// enter gives the task a new state, and FleetMind's record the status that goes with it.
func (t *Task) enter(stage Stage) {
	t.State = State{Stage: stage, Stopping: t.State.Stopping}
	t.showStage()
}

// shippedStage returns the stage of a task whose work is shipped.
func (t *Task) shippedStage() Stage {
	switch {
	case !t.InRepo && t.Status == SignedOff:
		return StageSignedOff
	case !t.InRepo && t.Lifecycle == ShippedIsDone:
		return StageShipped
	case !t.InRepo:
		return StageSignoff
	}
	if _, approved := t.Change.Approved(); approved {
		return StageLanding
	}
	switch t.Change.nextGate() {
	case "":
		return StageSignoff
	case StepReview:
		return StageReview
	}
	return StageChecking
}

// Open reports whether the task is neither merged nor abandoned.
func (t *Task) Open() bool { return t.Status != Merged && t.Status != Abandoned }

// Waiting reports whether the task waits for others to finish, or for its plan to be started.
func (t *Task) Waiting() bool { return t.Stage() == StageWaiting }

// Finished reports whether tasks that wait for this one may start, provided that its work has not been undone.
func (t *Task) Finished() bool {
	switch t.Stage() {
	case StageShipped, StageSignedOff, StageMerged, StageUndone:
		return true
	}
	return false
}

// Ended reports whether the task has finished, or never will.
func (t *Task) Ended() bool { return t.Finished() || !t.Open() }

// takesMoves reports whether the task is open, and no landing of it is under way.
func (t *Task) takesMoves() bool { return t.Open() && t.Intent() == nil }
