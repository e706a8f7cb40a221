package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Store keeps plans, tasks and receipts. It decides nothing: its one kind of write is
// "make this that, if it still is this".
type Store interface {
	// Plan, Task and Receipt read consistently. They return ErrMissing or a *Malformed
	// for a record that is not there or cannot be used.
	Plan(ctx context.Context, id string) (plan.Plan, error)
	Task(ctx context.Context, id string) (task.Task, error)
	Receipt(ctx context.Context, key string) (outbox.Receipt, error)
	// Tasks yields the matches, newest first, and may lag behind writes. It goes
	// on after yielding a *Malformed, and stops after any other error.
	Tasks(ctx context.Context, q Query) iter.Seq2[task.Task, error]
	// Receipts is like Tasks. When q.DueBy is set, they come in order of Due.
	Receipts(ctx context.Context, q ReceiptQuery) iter.Seq2[outbox.Receipt, error]
	// Plans is like Tasks, for every plan.
	Plans(ctx context.Context) iter.Seq2[plan.Plan, error]
	// Write makes all of the changes, durably, or returns ErrConflict and makes
	// none. A write that took effect, but whose reply was lost, may return
	// ErrConflict or any other error.
	Write(ctx context.Context, w Write) error
	Close() error
}

// The errors of a Store.
var (
	ErrMissing  = errors.New("no such record")
	ErrConflict = errors.New("the record has changed")
)

// Malformed names a stored record that cannot be used.
type Malformed struct {
	Key string
	Err error
}

func (m *Malformed) Error() string { return fmt.Sprintf("record %q is malformed: %v", m.Key, m.Err) }

// Change replaces Old, as it was read, with New. A nil Old adds a record that must not exist.
type Change[T any] struct{ Old, New *T }

// Write is a set of changes to different records, of which DynamoDB takes maxWrite at once.
type Write struct {
	Plans    []Change[plan.Plan]
	Tasks    []Change[task.Task]
	Receipts []Change[outbox.Receipt]
}

const maxWrite = 100
