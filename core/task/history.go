package task

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// Entry is one move in a task's history.
type Entry struct {
	// Op is the move's operation id, by which a retry knows that it has happened.
	Op     string `json:"op"`
	At     Stamp  `json:"at"`
	Action Action `json:"action"`
	By     string `json:"by"`
	// Worker is who had the task after the move.
	Worker string `json:"worker"`
	// Note is the start of the move's reason or summary.
	Note string `json:"note,omitempty"`
	// Ready marks where a ship in a repository gets its receipt: when it needs a person, or else when it lands.
	Ready bool `json:"ready,omitempty"`
	// Told marks an entry that the task's conversation gets a notice of.
	Told bool `json:"told,omitempty"`
	// WakesPM marks an entry that the PM is woken for.
	WakesPM bool `json:"wakesPm,omitempty"`
}

// Named returns the action by which a person knows the entry. A Start of a task that waits for no other is stored as
// a Release, since it also hands the task to its worker.
func (e Entry) Named() Action {
	if e.Action == Release && e.By != ServiceName {
		return Start
	}
	return e.Action
}

// log finishes a change: it adds an entry to the history, counts a revision, and refuses a task that has grown too
// large.
func (t Task) log(e Entry, now time.Time) (Task, error) {
	noteSize := len(e.Note)
	e.At = At(now)
	e.Worker = t.Worker
	e.Note = text.Head(e.Note, MaxNote)
	t.History = append(slices.Clone(t.History), e)
	t.ExpiresAt = Expiry(t.ExpiresAt, now)
	t.revise()
	if err := t.fit(noteSize); err != nil {
		return Task{}, err
	}
	return t, nil
}

// Did returns the history entry of an operation, if the task has one.
func (t *Task) Did(op string) (Entry, bool) {
	i := slices.IndexFunc(t.History, func(e Entry) bool { return e.Op == op })
	if i < 0 {
		return Entry{}, false
	}
	return t.History[i], true
}

// Latest returns the last entry of the history that has one of the actions.
func (t *Task) Latest(actions ...Action) (Entry, bool) {
	for _, e := range slices.Backward(t.History) {
		if slices.Contains(actions, e.Action) {
			return e, true
		}
	}
	return Entry{}, false
}

// Witness returns the ship or block that the record shows, if it shows one. The
// entry has no Op when the move was not ours, and so left no receipt.
func (t *Task) Witness(event Action) (Entry, bool) {
	at := map[Action]Stamp{Ship: t.ShippedAt, Block: t.BlockedAt}[event]
	if at.Time().IsZero() {
		return Entry{}, false
	}
	for _, e := range slices.Backward(t.History) {
		if e.Action == event && e.At == at {
			return e, true
		}
		if e.Action == Unblock || e.Action == Rework || e.Action == Reassign {
			break // whatever came before was undone
		}
	}
	return Entry{At: at, Action: event, Worker: t.Worker}, true
}

// lastShip returns the operation of the latest ship in the history.
func (t *Task) lastShip() string {
	e, _ := t.Latest(Ship)
	return e.Op
}
