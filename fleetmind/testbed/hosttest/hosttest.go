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
		background: ctx,
		byKey:      map[string]*Turn{},
		OnSend:     func(context.Context, Post) error { return nil },
		OnTurn:     func(context.Context, *Turn) (string, error) { return "", nil },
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
func (h *Host) Running() (running int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.turns {
		if !t.state.Done {
			running++
		}
	}
	return running
}

// CallTool has a worker call a tool after its run.
func (h *Host) CallTool() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.toolAt = time.Now()
}

// Crash loses every turn, as a gateway that is killed does.
func (h *Host) Crash() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, t := range h.byKey {
		t.stop()
	}
	clear(h.byKey)
}

// change changes the turn's state, wakes whoever watches it, and returns the new state.
func (t *Turn) change(change func(*agent.State)) agent.State {
	t.host.mu.Lock()
	defer t.host.mu.Unlock()
	change(&t.state)
	t.state.Version++
	close(t.changed)
	t.changed = make(chan struct{})
	return t.state
}

// Spend plays a model call that succeeds, and the tool call after it.
// It returns what a person has written meanwhile.
func (t *Turn) Spend(tokens int64) (heard string) {
	call := budget.Usage{Tokens: tokens, Cost: float64(tokens) * t.host.Price}
	t.change(func(s *agent.State) {
		s.Replies++
		s.Reading.Usage = s.Reading.Plus(call)
		if t.Left.SpentBy(s.Reading.Usage) {
			s.Stopped = true
			t.stop()
			return
		}
		if t.unread != s.Heard {
			heard = t.unread
			s.Heard = t.unread
		}
	})
	return heard
}

// WaitForModel plays a model that refuses calls for a while, which the host sleeps through.
func (t *Turn) WaitForModel(wait time.Duration) {
	t.change(func(s *agent.State) {
		s.RetrySince = time.Now().UnixMilli()
		s.RetryAt = time.Now().Add(wait).UnixMilli()
	})
	time.Sleep(wait)
}

// Do plays a tool call.
func (t *Turn) Do(what string) {
	t.change(func(s *agent.State) {
		s.Trail = append(slices.Clone(s.Trail), task.Deed{At: time.Now().UnixMilli(), What: what})
	})
}

// Send records a post, unless OnSend fails it.
func (h *Host) Send(ctx context.Context, to task.Route, text string, buttons []notify.Button) (string, error) {
	post := Post{To: to, Text: text, Buttons: buttons}
	if err := h.OnSend(ctx, post); err != nil {
		return "", err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.posts = append(h.posts, post)
	return OpenedThread, nil
}

// TextLimit returns Telegram's limit for every provider.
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
	h.turns = append(h.turns, t)
	h.byKey[asked.Key] = t
	go t.play(ctx)
	return t.state, nil
}

// play runs OnTurn, and ends the turn with its reply or its error.
func (t *Turn) play(ctx context.Context) {
	defer t.stop()
	reply, err := t.host.OnTurn(ctx, t)
	t.change(func(s *agent.State) {
		s.Done = true
		s.Reply = reply
		s.LastWords = reply
		if err != nil {
			s.Status = agent.StatusError
			s.Error = err.Error()
			return
		}
		s.Status = agent.StatusOK
		s.Replies++
	})
}

func (h *Host) find(key string) (*Turn, error) {
	t := locked(h, func() *Turn { return h.byKey[key] })
	if t == nil {
		return nil, errors.New("the gateway has no such run")
	}
	return t, nil
}

// Watch waits for a change.
func (h *Host) Watch(
	ctx context.Context,
	key string,
	version int,
	wait time.Duration,
	unread string,
) (agent.State, error) {
	t, err := h.find(key)
	if err != nil {
		return agent.State{}, err
	}
	h.mu.Lock()
	t.unread = unread
	upToDate := t.state.Version == version
	changed := t.changed
	h.mu.Unlock()
	if upToDate {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(wait):
		}
	}
	state := locked(h, func() agent.State { return t.state })
	if !state.Done {
		state.RunningMS = time.Since(t.At).Milliseconds()
	}
	return state, nil
}

// Stop ends the turn's context.
func (h *Host) Stop(_ context.Context, key string, _ bool) (agent.State, error) {
	t, err := h.find(key)
	if err != nil {
		return agent.State{}, err
	}
	t.stop()
	return t.change(func(s *agent.State) { s.Stopped = true }), nil
}

// Release lets go of a turn.
func (h *Host) Release(_ context.Context, key string) error {
	t, err := h.find(key)
	if err != nil {
		return err
	}
	t.change(func(*agent.State) { t.held = false })
	return nil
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

// Sandboxed says that no agent is in a sandbox.
func (h *Host) Sandboxed(context.Context, string, string) (bool, error) { return false, nil }
