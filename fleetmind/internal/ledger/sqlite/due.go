package sqlite

import (
	"cmp"
	"context"
	"iter"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// due reads the due tasks of each status and worker. It hops through the index
// from one such group to the next, so a worker with nothing to do costs nothing.
func (s *Store) due(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	const (
		from       = " FROM tasks INDEXED BY tasks_due WHERE due IS NOT NULL AND "
		nextStatus = "SELECT status, worker" + from + "status > ? ORDER BY status, worker LIMIT 1"
		nextWorker = "SELECT status, worker" + from + "status = ? AND worker > ? ORDER BY worker LIMIT 1"
		group      = "SELECT id, doc" + from + "status = ? AND worker = ? AND due BETWEEN ? AND ? ORDER BY due LIMIT ?"
	)
	return func(yield func(task.Task, error) bool) {
		var status, worker string
		hop := func(query string, args ...any) (found bool, err error) {
			err = s.each(context.WithoutCancel(ctx), query, args, func(first string, second []byte) bool {
				status, worker, found = first, string(second), true
				return false
			})
			return found, err
		}
		for {
			found, err := false, ctx.Err()
			if status != "" && err == nil {
				found, err = hop(nextWorker, status, worker)
			}
			if !found && err == nil {
				found, err = hop(nextStatus, status)
			}
			if err != nil {
				yield(task.Task{}, err)
			}
			if !found {
				return
			}
			if in := task.Status(status); q.Wants(in, worker) {
				for t, err := range read[task.Task](ctx, s, group, status, worker, q.Earliest(in).UnixMilli(), q.DueBy.UnixMilli(), cmp.Or(q.LimitFor(in), -1)) {
					if !yield(t, err) {
						return
					}
				}
			}
		}
	}
}
