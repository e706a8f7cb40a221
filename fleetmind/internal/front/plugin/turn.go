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
	a.turns.find(in.SessionKey, &in.RunID)
	return nil, nil
}

func (all *turns) of(session string) *turn { return all.find(session, nil) }

// find returns a session's turn, which is a new one if run is given and is not the last one's.
func (all *turns) find(session string, run *string) *turn {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.bySession, func(_ string, t *turn) bool { return time.Now().After(t.expires) })
	t := all.bySession[session]
	if t == nil || run != nil && *run != t.ID {
		if t = (&turn{changed: make(chan struct{})}); run != nil {
			t.ID = *run
		}
		all.bySession[session] = t
	}
	t.expires = time.Now().Add(t.Lifetime())
	return t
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

// begin counts a task that is asked for alone, and waits until the turn has settled those that it comes after.
func (t *turn) begin(ctx context.Context, key string, after []string) (err error) {
	if t.update(func() { err = t.Begin(key) }); err != nil {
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
