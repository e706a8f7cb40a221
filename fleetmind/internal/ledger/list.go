package ledger

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

// List returns the tasks that a query selects, newest first. Like every list
// here it may lag behind writes, and it names a malformed record in the log and
// goes on.
func (l *Ledger) List(ctx context.Context, q Query) ([]task.Task, error) {
	if len(q.Statuses) == 0 {
		q.Statuses = task.OpenStatuses()
	}
	return collect(l.Store.Tasks(ctx, q), q.Limit, l.logMalformed)
}

// Due returns the tasks whose next step is due by q.DueBy, longest due first. Its
// limit is for each status of each worker, so that no backlog hides another's
// task, and more says whether any reached it.
func (l *Ledger) Due(ctx context.Context, q Query) (due []task.Task, more bool, err error) {
	all, err := collect(l.Store.Tasks(ctx, q), 0, l.logMalformed)
	if err != nil {
		return nil, false, err
	}
	slices.SortStableFunc(all, func(a, b task.Task) int {
		return cmp.Or(a.Due().Compare(b.Due()), a.Touched().Compare(b.Touched()))
	})
	type group struct {
		status task.Status
		worker string
	}
	taken := map[group]int{}
	due = all[:0]
	for _, t := range all {
		g := group{status: t.Status, worker: t.Worker}
		limit := q.LimitFor(t.Status)
		if limit > 0 && taken[g] == limit {
			continue
		}
		due = append(due, t)
		taken[g]++
		if taken[g] == limit {
			more = true
		}
	}
	return due, more, nil
}

// Each yields the tasks that a query selects, newest first, without holding them all.
func (l *Ledger) Each(ctx context.Context, q Query) iter.Seq2[task.Task, error] {
	if len(q.Statuses) == 0 {
		q.Statuses = task.OpenStatuses()
	}
	return wellFormed(l.Store.Tasks(ctx, q), l.logMalformed)
}

var undelivered = []outbox.State{
	outbox.Pending,
	outbox.Delivering,
	outbox.SetAside,
	outbox.NoticePending,
	outbox.NoticeSetAside,
}

// Outbox returns the receipts that are not yet delivered, oldest first.
func (l *Ledger) Outbox(ctx context.Context) ([]outbox.Receipt, error) {
	receipts, err := collect(l.Store.Receipts(ctx, ReceiptQuery{States: undelivered}), 0, l.logMalformed)
	slices.SortStableFunc(receipts, func(a, b outbox.Receipt) int { return a.At.Time().Compare(b.At.Time()) })
	return receipts, err
}

// DueReceipts returns up to limit receipts that should be sent now: the fresh
// ones, newest first, and then those that have waited longest for a retry.
func (l *Ledger) DueReceipts(ctx context.Context, limit int) ([]outbox.Receipt, error) {
	q := ReceiptQuery{States: []outbox.State{outbox.Pending, outbox.Delivering, outbox.NoticePending}, DueBy: l.Now()}
	return collect(l.Store.Receipts(ctx, q), limit, l.logMalformed)
}

// logMalformed logs a malformed record once, however many sweeps come across it.
func (l *Ledger) logMalformed(m *Malformed) {
	_, seen := l.named.LoadOrStore(m.Error(), true)
	if !seen {
		l.Log.Warn("skipped a malformed record", "key", m.Key, "error", m.Err)
	}
}

// wellFormed yields the records, and any error that ends them. It passes each malformed record to skip instead.
func wellFormed[T any](records iter.Seq2[T, error], skip func(*Malformed)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for record, err := range records {
			if malformed, ok := errors.AsType[*Malformed](err); ok {
				skip(malformed)
				continue
			}
			if !yield(record, err) {
				return
			}
		}
	}
}

// collect returns the first limit well-formed records, or with a limit of 0 all of them.
func collect[T any](records iter.Seq2[T, error], limit int, skip func(*Malformed)) ([]T, error) {
	all := make([]T, 0, min(limit, 128))
	for record, err := range wellFormed(records, skip) {
		if err != nil {
			return nil, err
		}
		all = append(all, record)
		if len(all) == limit {
			break
		}
	}
	return all, nil
}
