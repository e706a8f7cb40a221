// Package outbox is what others are told of a task: the receipts that are stored with a move until they have been
// sent, and the events that announce a move on the bus.
package outbox

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/text"

	"github.com/clawcrew/clawcrew/core/task"
)

// State is the part of the outbox that a receipt lies in: its StatusIndex partition.
type State string

// The states.
const (
	Pending    State = "OUTBOX#PENDING"
	Delivering State = "OUTBOX#DELIVERING"
	Delivered  State = "OUTBOX#DELIVERED"
	SetAside   State = "OUTBOX#DEAD"
)

// The states of notices, which are receipts of anything but a ship or a block. FleetMind's
// own PM service would misreport them, and does not read these partitions.
const (
	NoticePending   State = "NOTICE#PENDING" // leased or not
	NoticeDelivered State = "NOTICE#DELIVERED"
	NoticeSetAside  State = "NOTICE#DEAD"
)

var noticeStates = map[State]State{
	Pending:    NoticePending,
	Delivering: NoticePending,
	Delivered:  NoticeDelivered,
	SetAside:   NoticeSetAside,
}

// States returns every state.
func States() []State {
	return []State{Pending, Delivering, SetAside, Delivered, NoticePending, NoticeSetAside, NoticeDelivered}
}

// WakePM is the Event of a notice that is for the PM, and not for the chat.
const WakePM task.Action = "wake_pm"

// StuckAfter is how long a receipt may wait before someone should look.
const StuckAfter = 5 * time.Minute

// Receipt is an outbox item: the promise to tell of something that happened to a task.
type Receipt struct {
	PK          string      `json:"PK"`
	OutboxState State       `json:"GSI2PK"`
	ID          string      `json:"terminal_event_id"`
	TaskID      string      `json:"task_id"`
	Event       task.Action `json:"event"`
	Project     string      `json:"project"`
	Worker      string      `json:"worker"`
	DelegatedBy string      `json:"delegated_by"`
	At          task.Stamp  `json:"at"`
	// SortKey repeats At under the name that the index is ranged by.
	SortKey        task.Stamp `json:"delegated_at"`
	DeliveryStatus string     `json:"delivery_status"`
	Attempts       int        `json:"delivery_attempts"`
	LeaseID        string     `json:"lease_id,omitempty"`
	LeaseExpiresAt task.Stamp `json:"lease_expires_at,omitempty"`
	DeliveredAt    task.Stamp `json:"delivered_at,omitempty"`
	ExpiresAt      int64      `json:"expires_at,omitempty"`

	Format int `json:"clawcrew_version,omitempty"`
	// RetryAt is when a failed send is tried again, in Unix milliseconds.
	RetryAt int64 `json:"clawcrew_retry_at,omitempty"`
	// Problem is why the last send failed, or why the receipt was set aside.
	Problem string       `json:"clawcrew_problem,omitempty"`
	Foreign task.Foreign `json:"clawcrew_foreign,omitempty"`
}

// ReceiptKey returns the primary key of a receipt.
func ReceiptKey(taskID string, event task.Action, id string) string {
	return fmt.Sprintf("OUTBOX#%s#%s#%s", task.Key(taskID), event, id)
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

// ReceiptFor returns the receipt that an entry of the task's history leaves, as
// first written, if the entry is a ship or a block. A ship in a repository has
// its receipt at the entry that makes it ready.
func ReceiptFor(t *task.Task, e task.Entry) (Receipt, bool) {
	if reports(t, e) == "" {
		return Receipt{}, false
	}
	return receipt(t, e, reports(t, e)), true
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

func receipt(t *task.Task, e task.Entry, event task.Action) Receipt {
	return Receipt{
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
	}.in(Pending, "pending", "")
}

// IsNotice reports whether the receipt is of anything but a ship or a block.
func (r *Receipt) IsNotice() bool { return r.Event != task.Ship && r.Event != task.Block }

// State returns Pending, Delivering, Delivered or SetAside, for a notice too.
func (r *Receipt) State() State {
	switch {
	case r.OutboxState == NoticePending && r.LeaseID != "":
		return Delivering
	case r.OutboxState == NoticePending:
		return Pending
	case r.OutboxState == NoticeDelivered:
		return Delivered
	case r.OutboxState == NoticeSetAside:
		return SetAside
	}
	return r.OutboxState
}

// Load says why a receipt that has been read cannot be used, if it cannot.
func (r *Receipt) Load() error {
	switch {
	case r.Format > task.Format:
		return task.TooNew(r.Format)
	case r.IsNotice() == (r.State() == r.OutboxState):
		return fmt.Errorf("unknown event %q", text.Head(string(r.Event), 40))
	case task.CheckID(r.TaskID) != nil || r.ID == "" || r.PK != ReceiptKey(r.TaskID, r.Event, r.ID):
		return errors.New("task_id, event and terminal_event_id do not make up its PK")
	case !slices.Contains(States(), r.OutboxState):
		return fmt.Errorf("unknown GSI2PK %q", text.Head(string(r.OutboxState), 40))
	case r.At.Time().IsZero() || r.SortKey == "":
		return errors.New("at or delegated_at is not a time")
	}
	return nil
}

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
	return r.State() != Delivered && (r.State() == SetAside || r.Problem != "" || now.Sub(r.At.Time()) > StuckAfter)
}

func (r Receipt) in(state State, status, problem string) Receipt {
	if r.IsNotice() {
		state = noticeStates[state]
	}
	r.OutboxState, r.DeliveryStatus, r.Problem = state, status, text.Head(problem, task.MaxNote)
	r.LeaseID, r.LeaseExpiresAt, r.RetryAt = "", "", 0
	return r
}

// Leased returns the receipt held under a lease, if it is due.
func (r Receipt) Leased(lease string, term time.Duration, now time.Time) Receipt {
	if r.LeaseID == lease || !r.DueBy(now) {
		return r
	}
	r = r.in(Delivering, "delivering", r.Problem)
	r.Attempts++
	// A stamp has whole seconds, and a lease must not end early.
	r.LeaseID, r.LeaseExpiresAt = lease, task.At(now.Add(term+time.Second-1))
	return r
}

// Sent returns the receipt delivered. It needs no lease: whoever has sent it
// spares the others a repeat.
func (r Receipt) Sent(now time.Time) Receipt {
	if r.State() != Delivered {
		r = r.in(Delivered, "delivered", "")
		r.DeliveredAt = task.At(now)
	}
	return r
}

// Failed returns the receipt waiting for another try, if the lease still holds it.
func (r Receipt) Failed(lease, why string, b task.Backoff, now time.Time) Receipt {
	if r.LeaseID != lease {
		return r
	}
	r = r.in(Pending, "pending", why)
	r.RetryAt = now.Add(b.After(r.Attempts)).UnixMilli()
	if r.ExpiresAt < now.Add(task.StaleAfter).Unix() {
		r.ExpiresAt = now.Add(task.Retention).Unix() // DynamoDB must not expire what is still owed
	}
	return r
}

// DeadLettered returns the receipt set aside, if it is due. FleetMind's readers know
// no such state, so its delivery_status stays pending.
func (r Receipt) DeadLettered(why string, now time.Time) Receipt {
	if !r.DueBy(now) {
		return r
	}
	return r.in(SetAside, "pending", why)
}

// Revived returns the receipt due at once, if it was set aside or backing off.
func (r Receipt) Revived() Receipt {
	if r.State() != SetAside && r.State() != Pending {
		return r
	}
	return r.in(Pending, "pending", "")
}

// Retained returns a receipt that is still owed with its expiry put off, if that is near.
func (r Receipt) Retained(now time.Time) Receipt {
	if r.State() != Delivered {
		r.ExpiresAt = task.Expiry(r.ExpiresAt, now)
	}
	return r
}

// Normalize is like Task.Normalize.
func (r *Receipt) Normalize() (oddities []string, err error) {
	return task.NormalizeRecord(r, &r.Foreign)
}
