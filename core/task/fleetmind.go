package task

// FleetMind's tools read a task's Record, and move it with no regard for our state. This file has
// both directions: the status that a stage shows them, and the state that one of their moves leads to.

// statusOf has the stages whose status is not shipped. In a repository that may also be signed_off.
var statusOf = map[Stage]Status{
	StageWaiting: Blocked, StageQueued: Delegated, StageWorking: Accepted, StageBlocked: Blocked,
	StageSignedOff: SignedOff, StageMerged: Merged, StageNotLanded: Merged, StageAbandoned: Abandoned,
	StageUndone: Merged,
}

// showStage gives the record the status of the task's stage.
func (t *Task) showStage() {
	if status, fixed := statusOf[t.State.Stage]; fixed {
		t.setStatus(status)
	} else if t.Status != SignedOff {
		t.setStatus(Shipped)
	}
}

// setStatus sets the status, and the index keys that repeat it.
func (t *Task) setStatus(s Status) {
	t.Status = s
	t.StatusKey = StatusKey(s)
	t.ProjectKey = ProjectKey(t.Project, s)
}

// Fingerprint is all of a record that FleetMind's moves change. A status can recur, so it takes the times too.
type Fingerprint struct {
	Status    string `json:"status,omitempty"`
	Lifecycle string `json:"lifecycle,omitempty"`
	Worker    string `json:"worker,omitempty"`
	Accepted  string `json:"accepted,omitempty"`
	Unblocked string `json:"unblocked,omitempty"`
	Shipped   string `json:"shipped,omitempty"`
	Blocked   string `json:"blocked,omitempty"`
}

func (r *Record) fingerprint() Fingerprint {
	return Fingerprint{
		Status:    string(r.Status),
		Lifecycle: string(r.Lifecycle),
		Worker:    r.Worker,
		Accepted:  string(r.AcceptedAt),
		Unblocked: string(r.UnblockedAt),
		Shipped:   string(r.ShippedAt),
		Blocked:   string(r.BlockedAt),
	}
}

// sameAttempt reports whether two fingerprints have the same worker and the same times, whatever their status.
func (f Fingerprint) sameAttempt(other Fingerprint) bool {
	f.Status = other.Status
	f.Lifecycle = other.Lifecycle
	return f == other
}

// takeInMove rebuilds the state after another tool has moved the task. It keeps what that move has left standing.
func (t *Task) takeInMove() {
	old := t.State
	oldStep := t.step()
	seen := t.fingerprint()
	t.State = State{Stopping: old.Stopping, Seen: seen}
	t.Unsaved = true

	if t.Status == Blocked && old.Seen.Blocked == seen.Blocked {
		t.State.Paused = old.Paused
	}
	ofAnotherShip := t.Change != nil && t.Change.At != t.ShippedAt
	if ofAnotherShip && t.State.Paused == nil && t.Landed() == "" {
		t.Change = nil
	}
	t.State.Stage = t.stageOfRecord()

	if !old.Seen.sameAttempt(seen) {
		return
	}
	if t.step() == oldStep {
		t.State.Claim = old.Claim
	}
	if old.Seen.Status == seen.Status {
		t.State.Hold = old.Hold
	}
}

// stageOfRecord returns the stage that FleetMind's status stands for.
func (t *Task) stageOfRecord() Stage {
	switch {
	case t.Status == Abandoned:
		return StageAbandoned
	case t.Status == Merged && t.InRepo && t.Landed() == "":
		return StageNotLanded
	case t.Status == Merged && t.Revert != nil:
		return StageUndone
	case t.Status == Merged:
		return StageMerged
	case t.Intent() != nil: // Git must first say what became of that.
		return StageLanding
	case t.Status == Delegated:
		return StageQueued
	case t.Status == Accepted:
		return StageWorking
	case t.BlockCause().waits():
		return StageWaiting
	case t.Status == Blocked:
		return StageBlocked
	}
	return t.shippedStage()
}
