package sqlite

import (
	"context"
	"database/sql"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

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

// step is a statement that must change exactly one row.
type step struct {
	query string
	args  []any
	stmt  *sql.Stmt
}

// run makes all of the steps or none.
func (s *Store) run(ctx context.Context, steps []step) error {
	for i := range steps {
		stmt, err := s.prepare(ctx, steps[i].query, true)
		if err != nil {
			return err
		}
		steps[i].stmt = stmt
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

// changeOne runs a statement, and returns ledger.ErrConflict unless it has changed one row.
func changeOne(ctx context.Context, stmt *sql.Stmt, args []any) error {
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return err
	}
	changed, err := result.RowsAffected()
	if err != nil {
		return err
	}
	if changed != 1 {
		return ledger.ErrConflict
	}
	return nil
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
			query: `INSERT INTO tasks
			(stage, changed, need, needs_from, revision, status, project, worker, delegated_at, due, doc, id)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		}
	}
	update := "UPDATE tasks SET "
	if ledger.SearchText(old) != ledger.SearchText(t) {
		update += reworded + ", "
	}
	return step{
		args: append(args, old.Revision),
		// An empty stage stays empty, so that catchUp still enters the task's words.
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

func transact(ctx context.Context, db *sql.DB, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The first error is the one to tell.
		return err
	}
	return tx.Commit()
}
