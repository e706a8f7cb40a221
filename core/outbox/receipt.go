// Package outbox is what others are told of a task: the receipts that are stored with a move until they have been
// sent, and the events that announce a move on the bus.
package outbox

import (
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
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
	amongNotices := r.State() != r.OutboxState
	soundKey := task.CheckID(r.TaskID) == nil && r.ID != "" && r.PK == ReceiptKey(r.TaskID, r.Event, r.ID)
	switch {
	case r.Format > task.Format:
		return task.TooNew(r.Format)
	case r.IsNotice() != amongNotices:
		return fmt.Errorf("unknown event %q", text.Head(string(r.Event), 40))
	case !soundKey:
		return errors.New("task_id, event and terminal_event_id do not make up its PK")
	case !slices.Contains(States(), r.OutboxState):
		return fmt.Errorf("unknown GSI2PK %q", text.Head(string(r.OutboxState), 40))
	case r.At.Time().IsZero() || r.SortKey == "":
		return errors.New("at or delegated_at is not a time")
	}
	return nil
}

// Normalize puts an imported receipt in the form that we store. It returns what is odd about it, and was kept.
func (r *Receipt) Normalize() []string { return task.NormalizeRecord(r, r.Foreign) }
