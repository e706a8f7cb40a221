package ledger

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

// Cache is the Catalog of a store whose indexes cannot search. It keeps the open
// and the recent tasks in memory. See Refresh for what it reads, and when.
type Cache struct {
	ledger *Ledger

	mu        sync.Mutex
	tasks     map[string]*cached
	receipts  []outbox.Receipt
	malformed []*Malformed
	state     CacheState
	lastTry   time.Time
	// reading is closed when the read that is under way ends.
	reading chan struct{}
}

// cached is a task, and what it is found by. It is replaced, and never changed.
type cached struct {
	task.Task
	need               task.Need
	changed, needsFrom time.Time
	// words has a space on either side of each word.
	words string
}

func (c *cached) needsPerson(now time.Time) bool { return c.need != "" && !c.needsFrom.After(now) }

func (c *cached) selected(s Selection) bool {
	if !s.has(&c.Task) {
		return false
	}
	if s.Needs != nil {
		return c.needsPerson(s.Now) && slices.Contains(s.Needs, c.need)
	}
	return s.Stage == "" || c.Stage() == s.Stage
}

// laterThan reports whether this is a later copy of t. FleetMind's tools count no revision, so the time decides a tie.
func (c *cached) laterThan(t *task.Task) bool {
	if c.Revision != t.Revision {
		return c.Revision > t.Revision
	}
	return c.changed.After(t.Touched())
}

func (c *cached) lacks(word string) bool {
	if !IsPrefix(word) {
		word += " "
	}
	return !strings.Contains(c.words, " "+word)
}

// Put notes how a task stands, unless the cache has a later copy.
func (c *Cache) Put(t task.Task) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.tasks[t.ID]; old != nil && old.laterThan(&t) {
		return
	}
	if c.tasks == nil {
		c.tasks = map[string]*cached{}
	}
	need, from := NeedOf(&t)
	words := " " + strings.Join(Words(SearchText(&t)), " ") + " "
	c.tasks[t.ID] = &cached{Task: t, need: need, needsFrom: from, changed: t.Touched(), words: words}
}

// PutReceipt notes how a receipt that the cache holds stands now.
func (c *Cache) PutReceipt(r outbox.Receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.receipts, func(old outbox.Receipt) bool { return old.PK == r.PK }); i >= 0 {
		c.receipts[i] = r
	}
}

// Task reads the store only for a task that the cache lacks.
func (c *Cache) Task(ctx context.Context, id string) (task.Task, error) {
	c.mu.Lock()
	have := c.tasks[id]
	c.mu.Unlock()
	if have != nil {
		return have.Task, nil
	}
	return c.fetch(ctx, id)
}

func (c *Cache) fetch(ctx context.Context, id string) (task.Task, error) {
	t, err := c.ledger.Store.Task(ctx, id)
	if err == nil {
		c.Put(t)
	} else if Final(err) {
		c.forget(id)
	}
	return t, err
}

func (c *Cache) forget(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tasks, id)
}

func (c *Cache) matching(match func(*cached) bool) []*cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(c.tasks)), func(t *cached) bool { return !match(t) })
}

// pageOf sorts the tasks as their selection asks, and yields one page of them.
func pageOf(all []*cached, s Selection, page Page) iter.Seq2[task.Task, error] {
	slices.SortFunc(all, func(a, b *cached) int {
		return cmp.Or(b.changed.Compare(a.changed), cmp.Compare(b.ID, a.ID))
	})
	if s.Needs != nil {
		slices.Reverse(all)
	}
	start, end := page.Bounds(len(all))
	return func(yield func(task.Task, error) bool) {
		for _, t := range all[start:end] {
			if !yield(t.Task, nil) {
				return
			}
		}
	}
}

// Projects implements Catalog.
func (c *Cache) Projects(context.Context) ([]string, error) {
	return c.distinct(func(t *cached) string { return t.Project }), nil
}

// Workers implements Catalog.
func (c *Cache) Workers(context.Context) ([]string, error) {
	return c.distinct(func(t *cached) string { return t.Worker }), nil
}

func (c *Cache) distinct(nameOf func(*cached) string) []string {
	names := map[string]bool{}
	for _, t := range c.matching(func(*cached) bool { return true }) {
		names[nameOf(t)] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// Count implements Catalog.
func (c *Cache) Count(_ context.Context, in Scope, now time.Time) (Counts, error) {
	counts := Counts{Stages: map[task.Stage]int{}, Needs: map[task.Need]int{}}
	for _, t := range c.matching(func(t *cached) bool { return in.has(&t.Task) }) {
		counts.Stages[t.Stage()]++
		if t.needsPerson(now) {
			counts.Needs[t.need]++
		}
	}
	return counts, nil
}

// Select implements Catalog.
func (c *Cache) Select(_ context.Context, s Selection, page Page) iter.Seq2[task.Task, error] {
	return pageOf(c.matching(func(t *cached) bool { return t.selected(s) }), s, page)
}

// Search implements Catalog. A whole id finds its task however old that is.
func (c *Cache) Search(
	ctx context.Context,
	s Selection,
	words []string,
	page Page,
) (iter.Seq2[task.Task, error], int, error) {
	if len(words) == 1 && task.CheckID(words[0]) == nil {
		if _, err := c.Task(ctx, words[0]); err != nil && !errors.Is(err, ErrMissing) {
			return nil, 0, err
		}
	}
	found := c.matching(func(t *cached) bool {
		return len(words) > 0 && t.selected(s) && !slices.ContainsFunc(words, t.lacks)
	})
	return pageOf(found, s, page), len(found), nil
}

// Malformed implements Catalog.
func (c *Cache) Malformed(_ context.Context, few int) ([]*Malformed, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.malformed[:min(few, len(c.malformed))], nil
}

// Stuck implements Catalog.
func (c *Cache) Stuck(_ context.Context, project string, now time.Time, few int) ([]outbox.Receipt, int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state.ReadAt.Before(now) {
		now = c.state.ReadAt // One that was young then has most likely been sent since.
	}
	var stuck []outbox.Receipt
	for _, r := range c.receipts {
		inProject := project == "" || r.Project == project
		if inProject && r.Stuck(now) {
			stuck = append(stuck, r)
		}
	}
	return stuck[:min(few, len(stuck))], len(stuck), nil
}
