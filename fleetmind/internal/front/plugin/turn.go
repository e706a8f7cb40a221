package plugin

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
)

// turn is a PM's turn, which the calls of one reply use at once.
type turn struct {
	plan.Turn
	expires time.Time // guarded by turns.mu
	mu      sync.Mutex
	// changed is closed, and replaced, by each update.
	changed chan struct{}
}

// turns has the latest turn of each session that creates tasks.
type turns struct {
	mu        sync.Mutex
	bySession map[string]*turn
}

type inTurn struct {
	SessionKey string `json:"sessionKey"`
	RunID      string `json:"runId"`
}

// noteTurn runs before each create. A tool is not told which turn it is in, and this hook is.
func (a *App) noteTurn(_ context.Context, _ struct{}, in inTurn) (*refusal, error) {
	a.turns.enter(in.SessionKey, in.RunID)
	return nil, nil
}

// of returns a session's latest turn. If no hook has told of one, that is a new turn with no id.
func (all *turns) of(session string) *turn {
	all.mu.Lock()
	defer all.mu.Unlock()
	t := all.latest(session)
	if t == nil {
		t = newTurn("")
	}
	all.keep(session, t)
	return t
}

// enter makes the turn with an id the latest of its session.
func (all *turns) enter(session, id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	t := all.latest(session)
	if t == nil || t.ID != id {
		t = newTurn(id)
	}
	all.keep(session, t)
}

// latest forgets the turns that have expired, and then returns a session's turn, or nil.
func (all *turns) latest(session string) *turn {
	maps.DeleteFunc(all.bySession, func(_ string, t *turn) bool { return time.Now().After(t.expires) })
	return all.bySession[session]
}

func (all *turns) keep(session string, t *turn) {
	t.expires = time.Now().Add(t.Lifetime())
	all.bySession[session] = t
}

func newTurn(id string) *turn {
	return &turn{Turn: plan.Turn{ID: id}, changed: make(chan struct{})}
}

func (t *turn) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}

func (t *turn) count(n int) (err error) {
	t.update(func() { err = t.Count(n) })
	return err
}

// end records the id of the task that was asked for under a key, or "" if it was not made.
func (t *turn) end(key, taskID string) {
	t.update(func() { t.End(key, taskID) })
}

// begin counts a task that is asked for alone, and waits for the calls that make the tasks it comes after.
func (t *turn) begin(ctx context.Context, key string, after []string) (err error) {
	t.update(func() { err = t.Begin(key) })
	if err != nil {
		return err
	}
	for {
		t.mu.Lock()
		wait, refusal := t.Await(after)
		changed := t.changed
		t.mu.Unlock()
		select {
		case <-changed:
		case <-time.After(wait):
			return refusal
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
