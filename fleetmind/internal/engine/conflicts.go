package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/clawcrew/clawcrew/core/task"
)

// conflictTurns lets one task at a time resolve the conflicts in a file, from its wake until it has landed.
// The others would only conflict again.
type conflictTurns struct {
	mu sync.Mutex
	// holders are the tasks whose turn it is, by id.
	holders map[string]task.Task
}

// take reports whether a task may be woken. One that has no conflict needs no turn.
func (c *conflictTurns) take(t *task.Task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, holds := c.holders[t.ID]; holds || len(t.Conflicts()) == 0 {
		return true
	}
	conflictsToo := func(file string) bool { return slices.Contains(t.Conflicts(), file) }
	for _, other := range c.holders {
		if sameBranch(&other, t) && slices.ContainsFunc(other.Conflicts(), conflictsToo) {
			return false
		}
	}
	if c.holders == nil {
		c.holders = map[string]task.Task{}
	}
	c.holders[t.ID] = *t
	return true
}

// end ends the turn of a task that is no longer on its way to the branch, and reports whether it had one.
func (c *conflictTurns) end(t *task.Task) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, holds := c.holders[t.ID]
	onItsWay := t.Open() && t.Status != task.Blocked && t.Status != task.Delegated && t.State.Hold == nil
	if !holds || onItsWay {
		return false
	}
	delete(c.holders, t.ID)
	return true
}

func (c *conflictTurns) holderIDs() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(c.holders))
}

// endConflictTurns finds the holders that another process has moved.
func (e *Engine) endConflictTurns(ctx context.Context) {
	for _, id := range e.conflictTurns.holderIDs() {
		t, err := e.ledger.Get(ctx, id)
		if err != nil {
			continue
		}
		ended := e.conflictTurns.end(&t)
		if ended {
			e.Sweep()
		}
	}
}
