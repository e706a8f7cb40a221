package ledger

import (
	"context"
	"iter"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

// Catalog finds tasks as a person looks for them: by stage, by need and by their
// words. Its lists treat errors as Store.Tasks does.
type Catalog interface {
	// Task returns one task, or ErrMissing.
	Task(ctx context.Context, id string) (task.Task, error)
	// Projects returns the names of the projects that have tasks, in order.
	Projects(ctx context.Context) ([]string, error)
	// Workers returns the names of the workers that have tasks, in order.
	Workers(ctx context.Context) ([]string, error)
	// Count counts the tasks of each stage, and those that have each need at a time.
	Count(ctx context.Context, in Scope, now time.Time) (Counts, error)
	Select(ctx context.Context, s Selection, page Page) iter.Seq2[task.Task, error]
	// Search finds the tasks of a selection that have each of the given Words, and counts them. See IsPrefix.
	Search(ctx context.Context, s Selection, words []string, page Page) (iter.Seq2[task.Task, error], int, error)
	// Malformed returns the first few of the tasks that it knows to be unreadable.
	Malformed(ctx context.Context, few int) ([]*Malformed, error)
	// Stuck returns a few of the receipts that are stuck, oldest first, and counts them all. The project may be "", for
	// all.
	Stuck(ctx context.Context, project string, now time.Time, few int) ([]outbox.Receipt, int, error)
}

// Scope is the tasks of a project and of a worker. An empty name stands for all of them.
type Scope struct{ Project, Worker string }

func (s Scope) has(t *task.Task) bool {
	inProject := s.Project == "" || t.Project == s.Project
	ofWorker := s.Worker == "" || t.Worker == s.Worker
	return inProject && ofWorker
}

// Counts has no entry for a stage or a need that no task has.
type Counts struct {
	Stages map[task.Stage]int
	Needs  map[task.Need]int
}

// Selection is a list of the tasks in a scope: those of one stage, those that have some needs, or with neither, all.
// A list of needs starts with the task that has waited longest, and any other with the one that changed last.
type Selection struct {
	Scope
	Stage task.Stage
	Needs []task.Need
	// Now is when they have those needs.
	Now time.Time
}

// NeedOf returns what a task that is left as it is will need of a person, and from when. It is "" if it never will.
func NeedOf(t *task.Task) (task.Need, time.Time) {
	from := t.NeedsPersonFrom()
	if from.IsZero() || t.Stage() == task.StageNotLanded { // No move mends that, so it would be listed for ever.
		return "", time.Time{}
	}
	return t.View(from).Need, from
}

// Page is a part of a list.
type Page struct{ Offset, Limit int }

// Bounds returns where the page starts and ends in a list of some length.
func (p Page) Bounds(length int) (start, end int) {
	return min(p.Offset, length), min(p.Offset+p.Limit, length)
}

// Catalog returns the store's own catalog, or else a new Cache.
func (l *Ledger) Catalog() Catalog {
	if own, ok := l.Store.(Catalog); ok {
		return own
	}
	return &Cache{ledger: l}
}

// Undelivered returns the states of the receipts that are still owed.
func Undelivered() []outbox.State { return undelivered }
