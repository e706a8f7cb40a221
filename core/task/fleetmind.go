package task

// FleetMind's tools read a task's Record, and move it with no regard for our state. This file has
// both directions: the status that a stage shows them, and the state that one of their moves leads to.

// statusOf has the stages whose status is not shipped. In a repository that may also be signed_off.
var statusOf = map[Stage]Status{
	StageWaiting: Blocked, StageQueued: Delegated, StageWorking: Accepted, StageBlocked: Blocked,
	StageSignedOff: SignedOff, StageMerged: Merged, StageNotLanded: Merged, StageAbandoned: Abandoned,
}

// project gives the record the status of the task's stage.
func (t *Task) project() {
	if status, fixed := statusOf[t.State.Stage]; fixed {
		t.setStatus(status)
	} else if t.Status != SignedOff {
		t.setStatus(Shipped)
	}
}

func (t *Task) setStatus(s Status) {
	t.Status, t.StatusKey, t.ProjectKey = s, StatusKey(s), ProjectKey(t.Project, s)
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
		string(r.Status),
		string(r.Lifecycle),
		r.Worker,
		string(r.AcceptedAt),
		string(r.UnblockedAt),
		string(r.ShippedAt),
		string(r.BlockedAt),
	}
}

// Load readies a task that has been read from a store or an export, or says why it cannot be used. It
// migrates an older format, and takes in any move that another tool has made, so that no other code need look for one.
func (t *Task) Load() error {
	if err := t.checkRecord(); err != nil {
		return err
	}
	t.migrate()
	if t.State.Seen != t.fingerprint() {
		t.takeInMove()
	}
	return t.checkState()
}

// takeInMove keeps of the task's state what another tool's move has left standing.
func (t *Task) takeInMove() {
	was, step, now := t.State, t.step(), t.fingerprint()
	t.State, t.Unsaved = State{Stopping: was.Stopping, Seen: now}, true
	if t.Status == Blocked && was.Seen.Blocked == now.Blocked {
		t.State.Paused = was.Paused
	}
	if t.Change != nil && t.Change.At != t.ShippedAt && t.State.Paused == nil && t.Landed() == "" {
		t.Change = nil
	}
	t.State.Stage = t.stageOfRecord()
	sameStatus := was.Seen.Status == now.Status
	if was.Seen.Status, was.Seen.Lifecycle = now.Status, now.Lifecycle; was.Seen != now {
		return
	}
	if t.step() == step {
		t.State.Claim = was.Claim
	}
	if sameStatus {
		t.State.Hold = was.Hold
	}
}

// stageOfRecord returns the stage that FleetMind's status stands for.
func (t *Task) stageOfRecord() Stage {
	switch {
	case t.Status == Abandoned:
		return StageAbandoned
	case t.Status == Merged && t.InRepo && t.Landed() == "":
		return StageNotLanded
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
