package plugin

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// siblingWait is how long a create waits for another to make a task that it comes after.
const siblingWait = 2 * time.Second

// creations lets a create wait for the next task that another one makes.
type creations struct {
	mu   sync.Mutex
	made chan struct{}
}

// next returns a channel that is closed when a task is made.
func (c *creations) next() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made == nil {
		c.made = make(chan struct{})
	}
	return c.made
}

func (c *creations) notify() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made != nil {
		close(c.made)
		c.made = nil
	}
}

// delegate creates a task. The host runs all the calls of one reply at once, so those that it comes after may be on their way.
func (a *App) delegate(ctx context.Context, by task.Actor, draft task.Draft) (task.Task, bool, error) {
	for {
		another := a.creations.next()
		t, created, err := a.ledger.Delegate(ctx, by, draft)
		if created {
			a.creations.notify()
		}
		if errors.Is(err, task.NoSuchTask) {
			select {
			case <-another:
				continue
			case <-time.After(siblingWait):
			case <-ctx.Done():
			}
		}
		return t, created, err
	}
}
