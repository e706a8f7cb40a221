package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// Plan reads one plan.
func (s *Store) Plan(ctx context.Context, id string) (plan.Plan, error) {
	return first(read[plan.Plan](context.WithoutCancel(ctx), s, "SELECT id, doc FROM plans WHERE id = ?", id))
}

// Plans reads every plan, newest first.
func (s *Store) Plans(ctx context.Context) iter.Seq2[plan.Plan, error] {
	return read[plan.Plan](ctx, s, "SELECT id, doc FROM plans ORDER BY created_at DESC, rowid DESC")
}

// Task reads one task.
func (s *Store) Task(ctx context.Context, id string) (task.Task, error) {
	// A lookup by key is over before watching its context would pay.
	return first(read[task.Task](context.WithoutCancel(ctx), s, "SELECT id, doc FROM tasks WHERE id = ?", id))
}

// Receipt reads one receipt.
func (s *Store) Receipt(ctx context.Context, key string) (outbox.Receipt, error) {
	const query = "SELECT key, doc FROM receipts WHERE key = ?"
	return first(read[outbox.Receipt](context.WithoutCancel(ctx), s, query, key))
}

// Tasks reads the tasks that a query selects. It merges one ordered index range
// for each status, so the cost follows what the caller takes, not the table's size.
func (s *Store) Tasks(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	if !q.DueBy.IsZero() {
		return s.due(ctx, q)
	}
	const inStatus = "SELECT id, doc, delegated_at, rowid AS n FROM tasks WHERE status = ?"
	part, filters := within(ledger.Scope{Project: q.Project, Worker: q.Worker}, inStatus)
	query, args := union(part, q.Statuses, filters)
	return read[task.Task](ctx, s, query+" ORDER BY delegated_at DESC, n DESC", args...)
}

// Receipts reads the receipts that a query selects.
func (s *Store) Receipts(ctx context.Context, q ledger.ReceiptQuery) iter.Seq2[outbox.Receipt, error] {
	part := "SELECT key, doc, due, at FROM receipts WHERE tray = ?"
	var filters []any
	if !q.DueBy.IsZero() {
		part += " AND due <= ?"
		filters = append(filters, q.DueBy.UnixMilli())
	}
	query, args := union(part, q.States, filters)
	return read[outbox.Receipt](ctx, s, query+" ORDER BY due, at DESC", args...)
}

// union repeats a SELECT for each key, which is its first argument.
func union[K ~string](part string, keys []K, filters []any) (query string, args []any) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	for _, key := range keys {
		args = append(args, string(key))
		args = append(args, filters...)
	}
	return strings.Join(slices.Repeat([]string{part}, len(keys)), " UNION ALL "), args
}

type record[T any] interface {
	*T
	Load() error
}

// read runs a query whose first columns are a key and a doc. Any others only order it.
func read[T any, P record[T]](ctx context.Context, s *Store, query string, args ...any) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		err := s.each(ctx, query, args, func(key string, doc []byte) bool {
			var value T
			err := json.Unmarshal(doc, &value)
			if err == nil {
				err = P(&value).Load()
			}
			if err != nil {
				err = &ledger.Malformed{Key: key, Err: err}
			}
			return yield(value, err)
		})
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// each calls visit with the first two columns of each row, until that returns false. Without a ledger there are no
// rows.
func (s *Store) each(ctx context.Context, query string, args []any, visit func(key string, doc []byte) bool) error {
	stmt, err := s.prepare(ctx, query, false)
	if errors.Is(err, errNoLedger) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.explain(scan(ctx, stmt, args, visit))
}

func scan(ctx context.Context, stmt *sql.Stmt, args []any, visit func(key string, doc []byte) bool) error {
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	var key string
	var doc sql.RawBytes
	columns := append([]any{&key, &doc}, slices.Repeat([]any{new(any)}, len(names)-2)...)
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if !visit(key, doc) {
			return nil
		}
	}
	return rows.Err()
}

func first[T any](records iter.Seq2[T, error]) (none T, err error) {
	for record, err := range records {
		return record, err
	}
	return none, ledger.ErrMissing
}
