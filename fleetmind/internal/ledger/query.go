package ledger

import (
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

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
	if !slices.Contains(q.Statuses, status) {
		return false
	}
	return q.Serves == nil || status == task.Blocked || q.Serves(worker)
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
	if q.DueBy.IsZero() {
		scope := Scope{Project: q.Project, Worker: q.Worker}
		return slices.Contains(q.Statuses, t.Status) && scope.has(t)
	}
	due := t.Due()
	isDue := !due.IsZero() && !due.After(q.DueBy)
	tooOld := due.Before(q.Earliest(t.Status))
	return q.Wants(t.Status, t.Worker) && isDue && !tooOld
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
