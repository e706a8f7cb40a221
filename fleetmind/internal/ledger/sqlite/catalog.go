package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

var _ ledger.Catalog = (*Store)(nil)

// unreadable is the stage of a task that was found malformed.
const unreadable task.Stage = "unreadable"

// catalogColumns returns a task's stage, changed and needs_from.
func catalogColumns(t *task.Task) []any {
	from := t.NeedsPersonFrom()
	return []any{string(t.Stage()), t.Touched().Unix(), sql.NullInt64{Int64: from.UnixMilli(), Valid: !from.IsZero()}}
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
				steps = append(steps, step{query: "UPDATE tasks SET stage = ?, reworded = 0 WHERE id = ?", args: []any{string(unreadable), m.Key}})
				continue
			} else if err != nil {
				return err
			}
			steps = append(steps, wordsStep(&t), step{
				query: "UPDATE tasks SET stage = ?, changed = ?, needs_from = ?, reworded = 0 WHERE id = ? AND revision = ?",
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

// numbers runs a query whose one row has two whole numbers.
func (s *Store) numbers(ctx context.Context, query string, args ...any) (a, b int, err error) {
	err = s.each(ctx, query, args, func(first string, second []byte) bool {
		a, _ = strconv.Atoi(first) // They are counts.
		b, _ = strconv.Atoi(string(second))
		return false
	})
	return a, b, err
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

const inStage = " FROM tasks INDEXED BY tasks_by_stage WHERE stage = ?"

// inProject narrows a query to a project, if one is named.
func inProject(query, project string, args ...any) (string, []any) {
	if project == "" {
		return query, args
	}
	return query + " AND project = ?", append(args, project)
}

// Count reads the index of stages once, and no task.
func (s *Store) Count(ctx context.Context, project string, now time.Time) (map[task.Stage]ledger.StageCount, error) {
	if err := s.catchUp(ctx, unstaged); err != nil {
		return nil, err
	}
	counts := map[task.Stage]ledger.StageCount{}
	for _, stage := range task.Stages() {
		query, args := inProject("SELECT count(*), count(*) FILTER (WHERE needs_from <= ?)"+inStage, project, now.UnixMilli(), string(stage))
		if all, needPerson, err := s.numbers(ctx, query, args...); err != nil {
			return nil, err
		} else if all > 0 {
			counts[stage] = ledger.StageCount{All: all, NeedPerson: needPerson}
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

// Select merges one ordered index range for each stage.
func (s *Store) Select(ctx context.Context, q ledger.Selection, page ledger.Page) iter.Seq2[task.Task, error] {
	if len(q.Stages) == 0 {
		return func(func(task.Task, error) bool) {}
	}
	part, filters := inProject("SELECT rowid AS n, changed"+inStage, q.Project)
	if !q.NeedPersonAt.IsZero() {
		part, filters = part+" AND needs_from <= ?", append(filters, q.NeedPersonAt.UnixMilli())
	}
	query, args := union(part, q.Stages, filters)
	return s.page(ctx, query+" ORDER BY changed DESC", args, page)
}

// page reads the tasks of one page of a query that gives their rowids, as n, and changed.
func (s *Store) page(ctx context.Context, query string, args []any, page ledger.Page) iter.Seq2[task.Task, error] {
	return read[task.Task](ctx, s, "SELECT id, doc FROM ("+query+" LIMIT ? OFFSET ?) AS page CROSS JOIN tasks ON tasks.rowid = n ORDER BY page.changed DESC, id DESC",
		append(args, page.Limit, page.Offset)...)
}

// Stuck is task.Receipt.Stuck, asked of the index. Only a young receipt that has been tried is opened.
func (s *Store) Stuck(ctx context.Context, project string, now time.Time, few int) (stuck []task.Receipt, total int, err error) {
	const from = ` FROM receipts WHERE tray = ? AND (at < ? OR due IS NULL OR due > 0 AND instr(doc, '"clawcrew_problem":'))`
	for _, tray := range ledger.Undelivered() {
		where, args := inProject(from, project, string(tray), string(task.At(now.Add(time.Second-1-task.StuckAfter))))
		n, _, err := s.numbers(ctx, "SELECT count(*), 0"+where, args...)
		if total += n; err != nil {
			return nil, 0, err
		}
		oldest := "SELECT key, doc FROM receipts WHERE rowid IN (SELECT rowid" + where + " ORDER BY due DESC, at LIMIT ?)"
		for r, err := range read[task.Receipt](ctx, s, oldest, append(args, min(n, few))...) {
			if err == nil {
				stuck = append(stuck, r)
			} else if !ledger.Final(err) {
				return nil, 0, err
			}
		}
	}
	slices.SortStableFunc(stuck, func(a, b task.Receipt) int { return a.At.Time().Compare(b.At.Time()) })
	return stuck[:min(few, len(stuck))], total, nil
}
