package sqlite

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

var _ ledger.Catalog = (*Store)(nil)

// unreadable is the stage of a task that was found malformed.
const unreadable task.Stage = "unreadable"

// catalogColumns returns the values of a task's columns stage, changed, need and needs_from.
func catalogColumns(t *task.Task) []any {
	need, from := ledger.NeedOf(t)
	if need == "" {
		return []any{string(t.Stage()), t.Touched().Unix(), nil, nil}
	}
	return []any{string(t.Stage()), t.Touched().Unix(), string(need), from.UnixMilli()}
}

// These conditions select the tasks whose entries in the catalog are out of date.
const (
	// unstaged tasks come from an older schema. A release that changes what the catalog holds empties every stage.
	unstaged = "stage = ''"
	// reworded tasks have had their text changed. Replacing the words at once would double the cost of a move.
	reworded = "reworded = 1"
)

// catchUp brings the catalog up to date for the tasks that meet a condition. It goes in batches, so that no move waits
// long for it.
func (s *Store) catchUp(ctx context.Context, condition string) error {
	const maxConflicts = 20 // in a row, each from a move that was made meanwhile
	conflicts := 0
	for {
		steps, err := s.catchUpSteps(ctx, condition)
		if err != nil || len(steps) == 0 {
			return err
		}
		err = s.run(ctx, steps)
		if err == nil {
			conflicts = 0
			continue
		}
		conflicts++
		if !errors.Is(err, ledger.ErrConflict) || conflicts == maxConflicts {
			return err
		}
	}
}

// catchUpSteps returns the steps that enter one batch of tasks.
func (s *Store) catchUpSteps(ctx context.Context, condition string) ([]step, error) {
	const (
		markUnreadable = "UPDATE tasks SET stage = ?, need = NULL, reworded = 0 WHERE id = ?"
		enter          = `UPDATE tasks SET stage = ?, changed = ?, need = ?, needs_from = ?, reworded = 0
			WHERE id = ? AND revision = ?`
	)
	var steps []step
	for t, err := range read[task.Task](ctx, s, "SELECT id, doc FROM tasks WHERE "+condition+" LIMIT 200") {
		if m, ok := errors.AsType[*ledger.Malformed](err); ok {
			steps = append(steps, step{query: markUnreadable, args: []any{string(unreadable), m.Key}})
			continue
		}
		if err != nil {
			return nil, err
		}
		steps = append(steps, wordsStep(&t), step{query: enter, args: append(catalogColumns(&t), t.ID, t.Revision)})
	}
	return steps, nil
}

// count counts the rows of a query, which is given from its FROM on.
func (s *Store) count(ctx context.Context, from string, args ...any) (n int, err error) {
	err = s.each(ctx, "SELECT count(*), ''"+from, args, func(count string, _ []byte) bool {
		n, _ = strconv.Atoi(count) // It is a number.
		return false
	})
	return n, err
}

// Projects implements ledger.Catalog.
func (s *Store) Projects(ctx context.Context) ([]string, error) { return s.distinct(ctx, "project") }

// Workers implements ledger.Catalog.
func (s *Store) Workers(ctx context.Context) ([]string, error) { return s.distinct(ctx, "worker") }

// distinct hops through a column's index from one value to the next.
func (s *Store) distinct(ctx context.Context, column string) (names []string, err error) {
	query := fmt.Sprintf(`WITH RECURSIVE hop(name) AS (
		SELECT min(%[1]s) FROM tasks
		UNION ALL SELECT (SELECT min(%[1]s) FROM tasks WHERE %[1]s > name) FROM hop WHERE name IS NOT NULL
	) SELECT name, '' FROM hop WHERE name IS NOT NULL`, column)
	err = s.each(ctx, query, nil, func(name string, _ []byte) bool {
		names = append(names, name)
		return true
	})
	return names, err
}

// The ranges of the two indexes, each of which is in the order of changed.
const (
	inStage  = " FROM tasks INDEXED BY tasks_by_stage WHERE stage = ?"
	withNeed = " FROM tasks INDEXED BY tasks_by_need WHERE need = ? AND needs_from <= ?"
)

// within narrows a query to a scope.
func within(in ledger.Scope, query string, args ...any) (string, []any) {
	if in.Project != "" {
		query += " AND project = ?"
		args = append(args, in.Project)
	}
	if in.Worker != "" {
		query += " AND worker = ?"
		args = append(args, in.Worker)
	}
	return query, args
}

// Count reads each index once, and no task.
func (s *Store) Count(ctx context.Context, in ledger.Scope, now time.Time) (ledger.Counts, error) {
	if err := s.catchUp(ctx, unstaged); err != nil {
		return ledger.Counts{}, err
	}
	stages, err := countEach(ctx, s, task.Stages(), in, inStage)
	if err != nil {
		return ledger.Counts{}, err
	}
	needs, err := countEach(ctx, s, task.Needs(), in, withNeed, now.UnixMilli())
	if err != nil {
		return ledger.Counts{}, err
	}
	return ledger.Counts{Stages: stages, Needs: needs}, nil
}

// countEach counts a range for each key, which is its first argument.
func countEach[K ~string](
	ctx context.Context,
	s *Store,
	keys []K,
	in ledger.Scope,
	from string,
	args ...any,
) (map[K]int, error) {
	from, args = within(in, from, args...)
	counts := map[K]int{}
	for _, key := range keys {
		n, err := s.count(ctx, from, append([]any{string(key)}, args...)...)
		if err != nil {
			return nil, err
		}
		if n > 0 {
			counts[key] = n
		}
	}
	return counts, nil
}

// Malformed returns the first few tasks that were found unreadable when the catalog was made.
func (s *Store) Malformed(ctx context.Context, few int) (found []*ledger.Malformed, err error) {
	for _, err := range read[task.Task](ctx, s, "SELECT id, doc"+inStage+" LIMIT ?", string(unreadable), few) {
		if m, ok := errors.AsType[*ledger.Malformed](err); ok {
			found = append(found, m)
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Select reads only the tasks of the page.
func (s *Store) Select(ctx context.Context, q ledger.Selection, page ledger.Page) iter.Seq2[task.Task, error] {
	query, args := listed(q)
	return s.page(ctx, q, query, args, page)
}

// listed returns the query for a selection. Its columns are n, which is a task's rowid, and changed. It merges one
// ordered index range for each stage or need.
func listed(q ledger.Selection) (query string, args []any) {
	const columns = "SELECT rowid AS n, changed"
	if q.Needs != nil {
		part, filters := within(q.Scope, columns+withNeed, q.Now.UnixMilli())
		query, args = union(part, q.Needs, filters)
	} else {
		stages := task.Stages()
		if q.Stage != "" {
			stages = []task.Stage{q.Stage}
		}
		part, filters := within(q.Scope, columns+inStage)
		query, args = union(part, stages, filters)
	}
	return query + " ORDER BY changed" + direction(q), args
}

func direction(q ledger.Selection) string {
	if q.Needs != nil {
		return " ASC"
	}
	return " DESC"
}

// page reads one page of tasks. The query has the columns and the order of listed.
func (s *Store) page(
	ctx context.Context,
	q ledger.Selection,
	query string,
	args []any,
	page ledger.Page,
) iter.Seq2[task.Task, error] {
	order := " ORDER BY page.changed" + direction(q) + ", id" + direction(q)
	joined := "SELECT id, doc FROM (" + query + " LIMIT ? OFFSET ?) AS page CROSS JOIN tasks ON tasks.rowid = n"
	args = append(args, page.Limit, page.Offset)
	return read[task.Task](ctx, s, joined+order, args...)
}

// Stuck asks the index what outbox.Receipt.Stuck would say. Only a young receipt that has been tried is opened.
func (s *Store) Stuck(ctx context.Context, project string, now time.Time, few int) ([]outbox.Receipt, int, error) {
	const from = ` FROM receipts WHERE tray = ?
		AND (at < ? OR due IS NULL OR due > 0 AND instr(doc, '"clawcrew_problem":'))`
	overdue := task.At(now.Add(time.Second - 1 - outbox.StuckAfter)) // rounded up to a whole second
	var stuck []outbox.Receipt
	total := 0
	for _, tray := range ledger.Undelivered() {
		where, args := within(ledger.Scope{Project: project}, from, string(tray), string(overdue))
		n, err := s.count(ctx, where, args...)
		if err != nil {
			return nil, 0, err
		}
		total += n
		rowids := "SELECT rowid" + where + " ORDER BY due DESC, at LIMIT ?"
		oldest := "SELECT key, doc FROM receipts WHERE rowid IN (" + rowids + ")"
		for r, err := range read[outbox.Receipt](ctx, s, oldest, append(args, min(n, few))...) {
			if err == nil {
				stuck = append(stuck, r)
			} else if !ledger.Final(err) {
				return nil, 0, err
			}
		}
	}
	slices.SortStableFunc(stuck, func(a, b outbox.Receipt) int { return a.At.Time().Compare(b.At.Time()) })
	return stuck[:min(few, len(stuck))], total, nil
}
