// Package hosttest plays a gateway's agents and chats, for the tests of what the
// services decide. What the real host does is shown by the tests on a real gateway.
package hosttest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
)

// OpenedThread is the id of every message that is posted.
const OpenedThread = "1767225999.000900"

// Post is a message that was sent.
type Post struct {
	To      task.Route
	Text    string
	Buttons []notify.Button
}

// Turn is a turn that was begun.
type Turn struct {
	agent.Turn
	At time.Time

	host    *Host
	stop    context.CancelFunc
	state   agent.State
	held    bool
	unread  string
	changed chan struct{}
}

// Host is an agent.Host and a notify.Sender. Set its functions before a service starts.
type Host struct {
	OnSend func(context.Context, Post) error
	// OnTurn plays a turn, and returns its reply. Its context ends when the turn is stopped.
	OnTurn func(context.Context, *Turn) (string, error)
	// Price is that of a token.
	Price      float64
	background context.Context

	mu     sync.Mutex
	posts  []Post
	turns  []*Turn
	byKey  map[string]*Turn
	toolAt time.Time
}

// New returns a host whose turns end with ctx at the latest.
func New(ctx context.Context) *Host {
	return &Host{
		background: ctx, byKey: map[string]*Turn{},
		OnSend: func(context.Context, Post) error { return nil },
		OnTurn: func(context.Context, *Turn) (string, error) { return "", nil },
	}
}

func locked[T any](h *Host, read func() T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return read()
}

// Posts returns what has been posted.
func (h *Host) Posts() []Post { return locked(h, func() []Post { return slices.Clone(h.posts) }) }

// Turns returns the turns that have been begun.
func (h *Host) Turns() []*Turn { return locked(h, func() []*Turn { return slices.Clone(h.turns) }) }

// Running counts the turns that have not ended.
func (h *Host) Running() int {
	return len(
		slices.DeleteFunc(h.Turns(), func(t *Turn) bool { return locked(h, func() bool { return t.state.Done }) }),
	)
}

// CallTool has a worker call a tool after its run.
func (h *Host) CallTool() { locked(h, func() any { h.toolAt = time.Now(); return nil }) }

// Crash loses every turn, as a gateway that is killed does.
func (h *Host) Crash() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.byKey {
		t.stop()
	}
	clear(h.byKey)
}

func (t *Turn) change(change func(*agent.State)) agent.State {
	return locked(t.host, func() agent.State {
		change(&t.state)
		t.state.Version++
		close(t.changed)
		t.changed = make(chan struct{})
		return t.state
	})
}

// Spend plays a model call that succeeds, and the tool call after it. It returns what a person has written meanwhile.
func (t *Turn) Spend(tokens int64) (heard string) {
	t.change(func(s *agent.State) {
		s.Replies++
		if s.Reading.Usage = s.Reading.Plus(
			budget.Usage{Tokens: tokens, Cost: float64(tokens) * t.host.Price},
		); t.Left.SpentBy(
			s.Reading.Usage,
		) {
			s.Stopped = true
			t.stop()
		} else if t.unread != s.Heard {
			heard, s.Heard = t.unread, t.unread
		}
	})
	return heard
}

// Do plays a tool call.
func (t *Turn) Do(what string) {
	t.change(func(s *agent.State) {
		s.Trail = append(slices.Clone(s.Trail), task.Deed{At: time.Now().UnixMilli(), What: what})
	})
}

// Send records a post, unless OnSend fails it.
func (h *Host) Send(ctx context.Context, to task.Route, text string, buttons []notify.Button) (string, error) {
	post := Post{to, text, buttons}
	if err := h.OnSend(ctx, post); err != nil {
		return "", err
	}
	locked(h, func() any { h.posts = append(h.posts, post); return nil })
	return OpenedThread, nil
}

// TextLimit is Telegram's.
func (h *Host) TextLimit(context.Context, string) int { return 4000 }

// Begin starts OnTurn, or joins the turn that has the key.
func (h *Host) Begin(_ context.Context, asked agent.Turn) (agent.State, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t := h.byKey[asked.Key]; t != nil {
		return t.state, nil
	}
	ctx, stop := context.WithCancel(h.background)
	t := &Turn{Turn: asked, At: time.Now(), host: h, stop: stop, held: true, changed: make(chan struct{})}
	t.state = agent.State{Version: 1, Reading: budget.Reading{Meter: asked.Key}}
	h.turns, h.byKey[asked.Key] = append(h.turns, t), t
	go func() {
		defer stop()
		reply, err := h.OnTurn(ctx, t)
		t.change(func(s *agent.State) {
			if s.Done, s.Status, s.Reply, s.LastWords = true, "ok", reply, reply; err != nil {
				s.Status, s.Error = "error", err.Error()
			} else {
				s.Replies++
			}
		})
	}()
	return t.state, nil
}

func (h *Host) with(key string, use func(*Turn) agent.State) (agent.State, error) {
	t := locked(h, func() *Turn { return h.byKey[key] })
	if t == nil {
		return agent.State{}, errors.New("the gateway has no such run")
	}
	return use(t), nil
}

// Watch waits for a change.
func (h *Host) Watch(
	ctx context.Context,
	key string,
	version int,
	wait time.Duration,
	unread string,
) (agent.State, error) {
	return h.with(key, func(t *Turn) agent.State {
		h.mu.Lock()
		seen, changed := t.state.Version == version, t.changed
		t.unread = unread
		h.mu.Unlock()
		if seen {
			select {
			case <-changed:
			case <-ctx.Done():
			case <-time.After(wait):
			}
		}
		s := locked(h, func() agent.State { return t.state })
		if !s.Done {
			s.RunningMS = time.Since(t.At).Milliseconds()
		}
		return s
	})
}

// Stop ends the turn's context.
func (h *Host) Stop(_ context.Context, key string, _ bool) (agent.State, error) {
	return h.with(key, func(t *Turn) agent.State {
		t.stop()
		return t.change(func(s *agent.State) { s.Stopped = true })
	})
}

// Release lets go of a turn.
func (h *Host) Release(_ context.Context, key string) error {
	_, err := h.with(key, func(t *Turn) agent.State { return t.change(func(*agent.State) { t.held = false }) })
	return err
}

// Held lists the turns that have not been released.
func (h *Host) Held(context.Context) (held []agent.Held, _ error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for key, t := range h.byKey {
		if t.held {
			held = append(held, agent.Held{Key: key, TaskID: t.TaskID})
		}
	}
	return held, nil
}

// LastToolCall returns when CallTool was last called.
func (h *Host) LastToolCall(context.Context, string) (time.Time, error) {
	return locked(h, func() time.Time { return h.toolAt }), nil
}

// Sandboxed says that no agent is.
func (h *Host) Sandboxed(context.Context, string, string) (bool, error) { return false, nil }
