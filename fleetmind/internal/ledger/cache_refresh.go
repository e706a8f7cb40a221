package ledger

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

const (
	// RecentTasks is how many of the newest merged tasks a Cache reads, and how many abandoned ones.
	RecentTasks = 200
	// A quick read takes the newest few tasks of each status.
	quickTasks = 10
	quickEvery = 4 * time.Second
	// Full reads are a minute apart for each tasksPerMinute, so their cost per hour has a ceiling.
	tasksPerMinute = 500
	fullTimeout    = 5 * time.Minute
)

// CacheState says how far a Cache can be trusted.
type CacheState struct {
	// ReadAt is when the last full read began, and Every is how long that is good for.
	ReadAt time.Time
	Every  time.Duration
	// Slow is set if a read is still under way, and Err is why the last one failed.
	Slow bool
	Err  error
}

// Refresh starts a read if one is due, and waits for it for at most so long. Now
// and then, or on demand, that is a full read; otherwise it is a quick one. Callers
// share a read, and it goes on when they leave.
func (c *Cache) Refresh(ctx context.Context, demand bool, wait time.Duration) CacheState {
	slow := false
	if reading := c.startRead(ctx, demand); reading != nil {
		select {
		case <-reading:
		case <-ctx.Done():
		case <-time.After(wait):
			slow = true
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Slow = slow
	return state
}

// startRead starts a read if one is due. It returns the channel of the read that is under way, or nil.
func (c *Cache) startRead(ctx context.Context, demand bool) <-chan struct{} {
	now := c.ledger.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	due := demand || now.Sub(c.lastTry).Abs() >= quickEvery
	if due && c.reading == nil {
		full := demand || now.Sub(c.state.ReadAt) >= c.state.Every
		c.reading = make(chan struct{})
		c.lastTry = now
		go c.read(context.WithoutCancel(ctx), now, full)
	}
	return c.reading
}

func (c *Cache) read(ctx context.Context, now time.Time, full bool) {
	err := panics.Catch(c.ledger.Log, "the ledger's cache", func() error {
		// The quick read goes first, so a store that is failing is not asked for everything again and again.
		_, _, err := c.readNewest(ctx, task.Statuses(), quickTasks)
		if err != nil || !full {
			return err
		}
		return c.readAll(ctx, now)
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.reading)
	c.reading = nil
	c.state.Err = err
}

// readNewest reads the newest tasks of each status, or with a limit of 0 all of them.
func (c *Cache) readNewest(
	ctx context.Context,
	statuses []task.Status,
	limit int,
) (seen map[string]bool, malformed []*Malformed, err error) {
	within := timeout
	if limit == 0 {
		within = fullTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	found := make([][]task.Task, len(statuses))
	broken := make([][]*Malformed, len(statuses))
	var group errgroup.Group
	for i := range statuses {
		read := func() (err error) {
			tasks := c.ledger.Store.Tasks(ctx, Query{Statuses: statuses[i : i+1], Limit: limit})
			found[i], err = collect(tasks, limit, func(m *Malformed) { broken[i] = append(broken[i], m) })
			return err
		}
		group.Go(func() error { return panics.Catch(c.ledger.Log, "the ledger's cache", read) })
	}
	err = group.Wait()
	seen = map[string]bool{}
	for i := range statuses {
		malformed = append(malformed, broken[i]...)
		for _, t := range found[i] {
			seen[t.ID] = true
			c.Put(t)
		}
	}
	return seen, malformed, err
}

func (c *Cache) readAll(ctx context.Context, now time.Time) error {
	open, malformed, err := c.readNewest(ctx, task.OpenStatuses(), 0)
	if err != nil {
		return err
	}
	recent, _, err := c.readNewest(ctx, []task.Status{task.Merged, task.Abandoned}, RecentTasks)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, fullTimeout)
	defer cancel()
	// The indexes go by when a task was delegated, so an old one that has just ended is in neither read.
	for _, t := range c.matching(func(t *cached) bool { return !open[t.ID] && !recent[t.ID] }) {
		if t.Open() {
			if _, err := c.fetch(ctx, t.ID); err != nil && !Final(err) {
				return err
			}
		} else if now.Sub(t.changed) > task.StaleAfter {
			c.forget(t.ID)
		}
	}
	receipts, err := c.ledger.Outbox(ctx)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.receipts = receipts
	c.malformed = malformed
	records := len(open) + len(recent) + len(receipts)
	c.state = CacheState{ReadAt: now, Every: time.Duration(1+records/tasksPerMinute) * time.Minute}
	return nil
}
