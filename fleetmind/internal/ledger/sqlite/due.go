package sqlite

import (
	"cmp"
	"context"
	"iter"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const dueIndex = " FROM tasks INDEXED BY tasks_due WHERE due IS NOT NULL AND "

// group is the tasks of one worker in one status.
type group struct{ status, worker string }

// due reads the due tasks of each group. It hops through the index from one group to the next, so a worker with
// nothing to do costs nothing.
func (s *Store) due(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	const query = "SELECT id, doc" + dueIndex + "status = ? AND worker = ? AND due BETWEEN ? AND ? ORDER BY due LIMIT ?"
	const noLimit = -1
	return func(yield func(task.Task, error) bool) {
		var at group
		for {
			next, err := s.groupAfter(ctx, at)
			if err != nil {
				yield(task.Task{}, err)
				return
			}
			if next == nil {
				return
			}
			at = *next
			status := task.Status(at.status)
			if !q.Wants(status, at.worker) {
				continue
			}
			limit := cmp.Or(q.LimitFor(status), noLimit)
			args := []any{at.status, at.worker, q.Earliest(status).UnixMilli(), q.DueBy.UnixMilli(), limit}
			for t, err := range read[task.Task](ctx, s, query, args...) {
				if !yield(t, err) {
					return
				}
			}
		}
	}
}

// groupAfter returns the next group in the index, or nil after the last. The zero group comes before the first.
func (s *Store) groupAfter(ctx context.Context, g group) (*group, error) {
	const (
		nextWorker = "SELECT status, worker" + dueIndex + "status = ? AND worker > ? ORDER BY worker LIMIT 1"
		nextStatus = "SELECT status, worker" + dueIndex + "status > ? ORDER BY status, worker LIMIT 1"
	)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // A hop is over before watching its context would pay.
	var next *group
	keep := func(status string, worker []byte) bool {
		next = &group{status: status, worker: string(worker)}
		return false
	}
	if g.status != "" {
		err := s.each(ctx, nextWorker, []any{g.status, g.worker}, keep)
		if err != nil || next != nil {
			return next, err
		}
	}
	err := s.each(ctx, nextStatus, []any{g.status}, keep)
	return next, err
}
