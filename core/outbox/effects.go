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

// For returns the receipt and the notices that an entry of the task's history leaves.
func For(t *task.Task, e task.Entry) (all []Receipt) {
	if r, ok := ReceiptFor(t, e); ok {
		all = append(all, r)
	}
	if _, routed := t.Route(); routed && e.Told {
		all = append(all, receipt(t, e, e.Action))
	}
	if e.WakesPM {
		all = append(all, receipt(t, e, WakePM))
	}
	return all
}

// ReceiptFor returns the receipt that an entry of the task's history leaves, as
// first written, if the entry is a ship or a block. A ship in a repository has
// its receipt at the entry that makes it ready.
func ReceiptFor(t *task.Task, e task.Entry) (Receipt, bool) {
	if reports(t, e) == "" {
		return Receipt{}, false
	}
	return receipt(t, e, reports(t, e)), true
}

// reports returns Ship or Block if the entry counts as one for whoever awaits the task.
func reports(t *task.Task, e task.Entry) task.Action {
	switch {
	case e.Ready, e.Action == task.Ship && !t.InRepo:
		return task.Ship
	case e.Action == task.Block:
		return task.Block
	}
	return ""
}

// receipt returns a pending receipt for an entry.
func receipt(t *task.Task, e task.Entry, event task.Action) Receipt {
	r := Receipt{
		PK:        ReceiptKey(t.ID, event, e.Op),
		ID:        e.Op,
		TaskID:    t.ID,
		Event:     event,
		Format:    task.Format,
		Project:   t.Project,
		Worker:    e.Worker,
		At:        e.At,
		SortKey:   e.At,
		ExpiresAt: e.At.Time().Add(task.Retention).Unix(),
	}
	return r.movedTo(Pending, "")
}
