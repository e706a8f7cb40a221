package task

import "time"

// Renewal says how often a worker's session has grown too long for its model, and been replaced by an empty one.
type Renewal struct {
	Count int `json:"count"`
	// Briefed says that the model has read, in the newest session, where the task stands.
	Briefed bool `json:"briefed,omitempty"`
}

// RenewSession gives the task's worker a new session from its next run on.
func RenewSession() Event {
	return edit(func(t *Task, _ time.Time) bool {
		t.Renewal = &Renewal{Count: t.Renewals() + 1}
		return true
	})
}

// Renewals counts the sessions that the task's worker has left behind.
func (t *Task) Renewals() int {
	if t.Renewal == nil {
		return 0
	}
	return t.Renewal.Count
}

// InEmptySession reports whether the worker's session is a new one, which knows nothing yet of the work so far.
func (t *Task) InEmptySession() bool { return t.Renewal != nil && !t.Renewal.Briefed }

// MarkBriefed notes that the worker's new session has been told where the task stands.
func MarkBriefed() Event {
	return edit(func(t *Task, _ time.Time) bool {
		t.Renewal = &Renewal{Count: t.Renewals(), Briefed: true}
		return true
	}).If((*Task).InEmptySession)
}
