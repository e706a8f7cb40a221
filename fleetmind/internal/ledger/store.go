package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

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

// Query selects tasks. Each field that is set narrows it.
type Query struct {
	// Statuses defaults to the open ones.
	Statuses []task.Status
	Project  string
	Worker   string
	// DueBy keeps the tasks whose next step is due by then, and that are not too
	// old to start. They come in any order. See Ledger.Due.
	DueBy time.Time
	// Serves, with DueBy, says whose steps are wanted. Waiting tasks come whoever has them.
	Serves func(worker string) bool
	// Limit is how many the caller will take; 0 is all.
	Limit int
}

// Wants reports whether a query with DueBy is for a worker's tasks in a status.
func (q *Query) Wants(status task.Status, worker string) bool {
	return slices.Contains(q.Statuses, status) && (q.Serves == nil || status == task.Blocked || q.Serves(worker))
}

// LimitFor returns how many of a worker's due tasks in a status are enough. Any
// waiting task may be the one that can start, so those have no limit.
func (q *Query) LimitFor(status task.Status) int {
	if status == task.Blocked {
		return 0
	}
	return q.Limit
}

// Earliest returns the first due time that a query with DueBy takes, for tasks in a status.
func (q *Query) Earliest(status task.Status) time.Time {
	if status == task.Delegated || status == task.Accepted {
		return q.DueBy.Add(-task.StaleAfter)
	}
	return time.Time{}
}

// Match reports whether the query selects t.
func (q *Query) Match(t *task.Task) bool {
	if !q.DueBy.IsZero() {
		due := t.Due()
		return q.Wants(t.Status, t.Worker) && !due.IsZero() && !due.After(q.DueBy) && !due.Before(q.Earliest(t.Status))
	}
	return slices.Contains(q.Statuses, t.Status) &&
		(q.Project == "" || q.Project == t.Project) && (q.Worker == "" || q.Worker == t.Worker)
}

// ReceiptQuery selects receipts.
type ReceiptQuery struct {
	States []outbox.State
	// DueBy, if set, keeps those that should have been sent by then.
	DueBy time.Time
}

// Match reports whether the query selects r.
func (q *ReceiptQuery) Match(r *outbox.Receipt) bool {
	return slices.Contains(q.States, r.OutboxState) && (q.DueBy.IsZero() || r.DueBy(q.DueBy))
}
