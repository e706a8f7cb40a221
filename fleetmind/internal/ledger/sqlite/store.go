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
	"github.com/clawcrew/clawcrew/core/text"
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
	return first(
		read[outbox.Receipt](context.WithoutCancel(ctx), s, "SELECT key, doc FROM receipts WHERE key = ?", key),
	)
}

// Tasks reads the tasks that a query selects. It merges one ordered index range
// for each status, so the cost follows what the caller takes, not the table's size.
func (s *Store) Tasks(ctx context.Context, q ledger.Query) iter.Seq2[task.Task, error] {
	if !q.DueBy.IsZero() {
		return s.due(ctx, q)
	}
	part, filters := "SELECT id, doc, delegated_at, rowid AS n FROM tasks WHERE status = ?", []any{}
	if q.Project != "" {
		part, filters = part+" AND project = ?", append(filters, q.Project)
	}
	if q.Worker != "" {
		part, filters = part+" AND worker = ?", append(filters, q.Worker)
	}
	query, args := union(part, q.Statuses, filters)
	return read[task.Task](ctx, s, query+" ORDER BY delegated_at DESC, n DESC", args...)
}

// Receipts reads the receipts that a query selects.
func (s *Store) Receipts(ctx context.Context, q ledger.ReceiptQuery) iter.Seq2[outbox.Receipt, error] {
	part, filters := "SELECT key, doc, due, at FROM receipts WHERE tray = ?", []any{}
	if !q.DueBy.IsZero() {
		part, filters = part+" AND due <= ?", append(filters, q.DueBy.UnixMilli())
	}
	query, args := union(part, q.States, filters)
	return read[outbox.Receipt](ctx, s, query+" ORDER BY due, at DESC", args...)
}

// union repeats a SELECT for each key, which is its first argument.
func union[K ~string](part string, keys []K, filters []any) (query string, args []any) {
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	for _, key := range keys {
		args = append(append(args, string(key)), filters...)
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

func (s *Store) each(ctx context.Context, query string, args []any, visit func(key string, doc []byte) bool) error {
	stmt, err := s.prepare(ctx, query, false)
	if errors.Is(err, errNoLedger) {
		return nil
	} else if err != nil {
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

// step is a statement that must change exactly one row.
type step struct {
	query string
	args  []any
	stmt  *sql.Stmt
}

// Write makes all of the changes or none.
func (s *Store) Write(ctx context.Context, w ledger.Write) error {
	var steps []step
	for _, c := range w.Plans {
		steps = append(steps, planStep(c.Old, c.New))
	}
	for _, c := range w.Tasks {
		steps = append(steps, taskStep(c.Old, c.New))
		if c.Old == nil {
			steps = append(steps, wordsStep(c.New))
		}
	}
	for _, c := range w.Receipts {
		steps = append(steps, receiptStep(c.Old, c.New))
	}
	err := s.run(ctx, steps)
	if err == nil {
		s.written.Store(true)
	}
	return err
}

func (s *Store) run(ctx context.Context, steps []step) (err error) {
	for i := range steps {
		if steps[i].stmt, err = s.prepare(ctx, steps[i].query, true); err != nil {
			return err
		}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	// A commit that has begun should end in a clear answer.
	return s.explain(s.apply(context.WithoutCancel(ctx), steps))
}

func (s *Store) apply(ctx context.Context, steps []step) error {
	if len(steps) == 1 {
		return changeOne(ctx, steps[0].stmt, steps[0].args)
	}
	return transact(ctx, s.db, func(tx *sql.Tx) error {
		for _, step := range steps {
			if err := changeOne(ctx, tx.StmtContext(ctx, step.stmt), step.args); err != nil {
				return err
			}
		}
		return nil
	})
}

func changeOne(ctx context.Context, stmt *sql.Stmt, args []any) error {
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return err
	}
	if n, err := result.RowsAffected(); err != nil || n == 1 {
		return err
	}
	return ledger.ErrConflict
}

func planStep(old, p *plan.Plan) step {
	args := []any{p.Revision, string(p.CreatedAt), string(text.JSON(p, "")), p.ID}
	if old == nil {
		return step{
			args:  args,
			query: "INSERT INTO plans (revision, created_at, doc, id) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
		}
	}
	return step{
		args:  append(args, old.Revision),
		query: "UPDATE plans SET revision = ?, created_at = ?, doc = ? WHERE id = ? AND revision = ?",
	}
}

func taskStep(old, t *task.Task) step {
	due := sql.NullInt64{Int64: t.Due().UnixMilli(), Valid: !t.Due().IsZero()}
	args := append(
		catalogColumns(t),
		t.Revision,
		string(t.Status),
		t.Project,
		t.Worker,
		string(t.DelegatedAt),
		due,
		string(text.JSON(t, "")),
		t.ID,
	)
	if old == nil {
		return step{
			args: args,
			query: `INSERT INTO tasks (stage, changed, need, needs_from, revision, status, project, worker, delegated_at, due, doc, id)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		}
	}
	update := "UPDATE tasks SET "
	if ledger.SearchText(old) != ledger.SearchText(t) {
		update += reworded + ", "
	}
	return step{
		args: append(args, old.Revision),
		query: update + `stage = iif(stage = '', '', ?), changed = ?, need = ?, needs_from = ?,
			revision = ?, status = ?, project = ?, worker = ?, delegated_at = ?, due = ?, doc = ?
		WHERE id = ? AND revision = ?`,
	}
}

func receiptStep(old, r *outbox.Receipt) step {
	var due sql.NullInt64
	due.Int64, due.Valid = r.Due()
	args := []any{
		r.Project,
		string(r.OutboxState),
		r.Attempts,
		r.LeaseID,
		string(r.At),
		due,
		string(text.JSON(r, "")),
		r.PK,
	}
	if old == nil {
		return step{args: args, query: `INSERT INTO receipts (project, tray, attempts, lease, at, due, doc, key)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`}
	}
	return step{args: append(args, string(old.OutboxState), old.Attempts, old.LeaseID), query: `UPDATE receipts
		SET project = ?, tray = ?, attempts = ?, lease = ?, at = ?, due = ?, doc = ?
		WHERE key = ? AND tray = ? AND attempts = ? AND lease = ?`}
}
