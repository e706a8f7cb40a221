package sqlite

import (
	"context"
	"errors"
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

// catalogColumns returns a task's stage, changed, need and needs_from.
func catalogColumns(t *task.Task) []any {
	columns := []any{string(t.Stage()), t.Touched().Unix(), nil, nil}
	if need, from := ledger.NeedOf(t); need != "" {
		columns[2], columns[3] = string(need), from.UnixMilli()
	}
	return columns
}

// The ways in which the catalog can be behind a task.
const (
	// unstaged is how an older schema leaves it. A release that changes what the catalog holds has its migration empty every stage.
	unstaged = "stage = ''"
	// reworded is how a move leaves it that changes its text, since replacing its words would cost as much as the move.
	reworded = "reworded = 1"
)

// catchUp enters the tasks that the catalog is behind in one way. It goes in batches, so that no move waits long for it.
func (s *Store) catchUp(ctx context.Context, behind string) error {
	const maxConflicts = 20 // in a row, each from a move that was made meanwhile
	for conflicts := 0; ; {
		var steps []step
		for t, err := range read[task.Task](ctx, s, "SELECT id, doc FROM tasks WHERE "+behind+" LIMIT 200") {
			if m, ok := errors.AsType[*ledger.Malformed](err); ok {
				steps = append(
					steps,
					step{
						query: "UPDATE tasks SET stage = ?, need = NULL, reworded = 0 WHERE id = ?",
						args:  []any{string(unreadable), m.Key},
					},
				)
				continue
			} else if err != nil {
				return err
			}
			steps = append(steps, wordsStep(&t), step{
				query: "UPDATE tasks SET stage = ?, changed = ?, need = ?, needs_from = ?, reworded = 0 WHERE id = ? AND revision = ?",
				args:  append(catalogColumns(&t), t.ID, t.Revision),
			})
		}
		if steps == nil {
			return nil
		}
		if err := s.run(ctx, steps); err == nil {
			conflicts = 0
		} else if conflicts++; !errors.Is(err, ledger.ErrConflict) || conflicts == maxConflicts {
			return err
		}
	}
}

// count counts the rows of a query, which is given from its FROM on.
func (s *Store) count(ctx context.Context, from string, args ...any) (n int, err error) {
	err = s.each(ctx, "SELECT count(*), ''"+from, args, func(count string, _ []byte) bool {
		n, _ = strconv.Atoi(count) // It is a number.
		return false
	})
	return n, err
}

// Projects hops through the index from one project to the next.
func (s *Store) Projects(ctx context.Context) (names []string, err error) {
	const query = `WITH RECURSIVE hop(name) AS (
		SELECT min(project) FROM tasks UNION ALL SELECT (SELECT min(project) FROM tasks WHERE project > name) FROM hop WHERE name IS NOT NULL
	) SELECT name, '' FROM hop WHERE name IS NOT NULL`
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
		query, args = query+" AND project = ?", append(args, in.Project)
	}
	if in.Worker != "" {
		query, args = query+" AND worker = ?", append(args, in.Worker)
	}
	return query, args
}

// Count reads each index once, and no task.
func (s *Store) Count(ctx context.Context, in ledger.Scope, now time.Time) (counts ledger.Counts, err error) {
	if err := s.catchUp(ctx, unstaged); err != nil {
		return counts, err
	}
	if counts.Stages, err = countEach(ctx, s, task.Stages(), in, inStage); err == nil {
		counts.Needs, err = countEach(ctx, s, task.Needs(), in, withNeed, now.UnixMilli())
	}
	return counts, err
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
		if n, err := s.count(ctx, from, append([]any{string(key)}, args...)...); err != nil {
			return nil, err
		} else if n > 0 {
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

// listed returns the query for the rowids of a selection, as n, and their changed. It merges one ordered index range for each stage or need.
func listed(q ledger.Selection) (query string, args []any) {
	const columns = "SELECT rowid AS n, changed"
	switch part, filters := within(q.Scope, columns+inStage); {
	case q.Needs != nil:
		part, filters = within(q.Scope, columns+withNeed, q.Now.UnixMilli())
		query, args = union(part, q.Needs, filters)
	case q.Stage != "":
		query, args = union(part, []task.Stage{q.Stage}, filters)
	default:
		query, args = union(part, task.Stages(), filters)
	}
	return query + " ORDER BY changed" + direction(q), args
}

func direction(q ledger.Selection) string {
	if q.Needs != nil {
		return " ASC"
	}
	return " DESC"
}

// page reads the tasks of one page of a query that gives their rowids, as n, and changed, in the order of a selection.
func (s *Store) page(
	ctx context.Context,
	q ledger.Selection,
	query string,
	args []any,
	page ledger.Page,
) iter.Seq2[task.Task, error] {
	order := " ORDER BY page.changed" + direction(q) + ", id" + direction(q)
	return read[task.Task](
		ctx,
		s,
		"SELECT id, doc FROM ("+query+" LIMIT ? OFFSET ?) AS page CROSS JOIN tasks ON tasks.rowid = n"+order,
		append(args, page.Limit, page.Offset)...)
}

// Stuck is task.Receipt.Stuck, asked of the index. Only a young receipt that has been tried is opened.
func (s *Store) Stuck(
	ctx context.Context,
	project string,
	now time.Time,
	few int,
) (stuck []outbox.Receipt, total int, err error) {
	const from = ` FROM receipts WHERE tray = ? AND (at < ? OR due IS NULL OR due > 0 AND instr(doc, '"clawcrew_problem":'))`
	for _, tray := range ledger.Undelivered() {
		where, args := within(
			ledger.Scope{Project: project},
			from,
			string(tray),
			string(task.At(now.Add(time.Second-1-outbox.StuckAfter))),
		)
		n, err := s.count(ctx, where, args...)
		if total += n; err != nil {
			return nil, 0, err
		}
		oldest := "SELECT key, doc FROM receipts WHERE rowid IN (SELECT rowid" + where + " ORDER BY due DESC, at LIMIT ?)"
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
