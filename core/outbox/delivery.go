package outbox

import (
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// StuckAfter is how long a receipt may wait before someone should look.
const StuckAfter = 5 * time.Minute

// Fresh reports whether no one has tried to send the receipt yet.
func (r *Receipt) Fresh() bool { return r.State() == Pending && r.Attempts == 0 }

// Due returns when the receipt should next be sent, in Unix milliseconds. A
// fresh one is due at 0, ahead of all others. It is false if it should not be.
func (r *Receipt) Due() (int64, bool) {
	switch {
	case r.Fresh():
		return 0, true
	case r.State() == Pending:
		return max(r.RetryAt, 1), true
	case r.State() == Delivering:
		return max(r.LeaseExpiresAt.Time().UnixMilli(), 1), true
	}
	return 0, false
}

// DueBy reports whether the receipt should have been sent by now.
func (r *Receipt) DueBy(now time.Time) bool {
	due, ok := r.Due()
	return ok && due <= now.UnixMilli()
}

// Stuck reports whether the receipt is set aside, failing, or long overdue.
func (r *Receipt) Stuck(now time.Time) bool {
	if r.State() == Delivered {
		return false
	}
	return r.State() == SetAside || r.Problem != "" || now.Sub(r.At.Time()) > StuckAfter
}

// Leased returns the receipt held under a lease, if it is due.
func (r Receipt) Leased(lease string, term time.Duration, now time.Time) Receipt {
	if r.LeaseID == lease || !r.DueBy(now) {
		return r
	}
	r = r.movedTo(Delivering, r.Problem)
	r.Attempts++
	r.LeaseID = lease
	// A stamp has whole seconds, and a lease must not end early.
	r.LeaseExpiresAt = task.At(now.Add(term + time.Second - 1))
	return r
}

// Sent returns the receipt delivered. It needs no lease: whoever has sent it
// spares the others a repeat.
func (r Receipt) Sent(now time.Time) Receipt {
	if r.State() != Delivered {
		r = r.movedTo(Delivered, "")
		r.DeliveredAt = task.At(now)
	}
	return r
}

// Failed returns the receipt waiting for another try, if the lease still holds it.
func (r Receipt) Failed(lease, why string, b task.Backoff, now time.Time) Receipt {
	if r.LeaseID != lease {
		return r
	}
	r = r.movedTo(Pending, why)
	r.RetryAt = now.Add(b.After(r.Attempts)).UnixMilli()
	if r.ExpiresAt < now.Add(task.StaleAfter).Unix() {
		r.ExpiresAt = now.Add(task.Retention).Unix() // DynamoDB must not expire what is still owed
	}
	return r
}

// DeadLettered returns the receipt set aside, if it is due.
func (r Receipt) DeadLettered(why string, now time.Time) Receipt {
	if !r.DueBy(now) {
		return r
	}
	return r.movedTo(SetAside, why)
}

// Revived returns the receipt due at once, if it was set aside or backing off.
func (r Receipt) Revived() Receipt {
	if r.State() != SetAside && r.State() != Pending {
		return r
	}
	return r.movedTo(Pending, "")
}

// Retained returns a receipt that is still owed with its expiry put off, if that is near.
func (r Receipt) Retained(now time.Time) Receipt {
	if r.State() != Delivered {
		r.ExpiresAt = task.Expiry(r.ExpiresAt, now)
	}
	return r
}

// deliveryStatuses has each state's delivery_status. FleetMind's readers know none for a receipt that is set aside.
var deliveryStatuses = map[State]string{
	Pending:    "pending",
	Delivering: "delivering",
	Delivered:  "delivered",
	SetAside:   "pending",
}

// movedTo returns the receipt in a state, with no lease and no time for a retry.
func (r Receipt) movedTo(state State, problem string) Receipt {
	r.OutboxState = state
	if r.IsNotice() {
		r.OutboxState = noticeStates[state]
	}
	r.DeliveryStatus = deliveryStatuses[state]
	r.Problem = text.Head(problem, task.MaxNote)
	r.LeaseID = ""
	r.LeaseExpiresAt = ""
	r.RetryAt = 0
	return r
}
