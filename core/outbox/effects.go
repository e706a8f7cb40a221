package outbox

import "github.com/clawcrew/clawcrew/core/task"

// Effects are what goes with a task's next record.
type Effects struct {
	// Receipts are to be stored with it, in the same write.
	Receipts []Receipt
	// Announcement, if there is one, is to be published once it is stored.
	Announcement *BusEvent
}

// EffectsOf returns the effects of the operation that has just changed a task.
// One that left no entry in the history has none.
func EffectsOf(t *task.Task, op string) Effects {
	entry, logged := t.Did(op)
	if !logged {
		return Effects{}
	}
	effects := Effects{Receipts: For(t, entry)}
	if announcement, due := EventFor(t, entry); due {
		effects.Announcement = &announcement
	}
	return effects
}
