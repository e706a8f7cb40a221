// Package ledger is the truth about tasks. It reads a record, lets core/task
// decide what it becomes, and has a Store write that if nothing has changed
// meanwhile. It is the same on every store.
package ledger

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

const (
	// timeout bounds one read or one write, with its retries.
	timeout = 25 * time.Second
	// lookBack bounds the read that finds out whether a failed write took effect.
	lookBack = 5 * time.Second
)

// Ledger is safe for concurrent use. Set its fields before using it.
type Ledger struct {
	Store Store
	Log   *slog.Logger
	// Announce is given the event of each move, once, after it is durable.
	Announce func(context.Context, outbox.BusEvent) error
	Now      func() time.Time
	NewID    func() string
	// Changed is given each task that this process has written. It must not block.
	Changed func(task.Task)
	Team    roster.Team
	// Home is this gateway's folder, which has the tasks' folders.
	Home string
	// Capture fixes the files in a task's folder as the content of its ship. Without it, a ship has no content.
	Capture func(context.Context, *task.Task) (task.Content, error)

	creating sync.Mutex // see Submit
	named    sync.Map   // malformed records that the log has named
}

// New returns a ledger that announces nothing.
func New(store Store, log *slog.Logger) *Ledger {
	return &Ledger{
		Store:    store,
		Log:      log,
		Now:      time.Now,
		NewID:    uuid.NewString,
		Announce: func(context.Context, outbox.BusEvent) error { return nil },
		Changed:  func(task.Task) {},
	}
}

// Close closes the store.
func (l *Ledger) Close() error { return l.Store.Close() }

// Get reads a task as it is now.
func (l *Ledger) Get(ctx context.Context, id string) (task.Task, error) {
	if err := task.CheckID(id); err != nil {
		return task.Task{}, err
	}
	return lookUp(ctx, l.Store.Task, id, task.NotFound)
}

// lookUp reads one record, and words its absence as a refusal.
func lookUp[T any](
	ctx context.Context,
	read func(context.Context, string) (T, error),
	id string,
	notFound func(string) error,
) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	record, err := read(ctx, id)
	if errors.Is(err, ErrMissing) {
		err = notFound(id)
	}
	return record, err
}

// Update stores what an event makes of a task, exactly once, with its receipts in the same write. It then announces it.
func (l *Ledger) Update(ctx context.Context, id string, e task.Event) (task.Task, error) {
	return l.UpdateAs(ctx, l.NewID(), id, e)
}

// UpdateAs is Update under an operation's id, with which a caller that got no answer can safely ask again.
func (l *Ledger) UpdateAs(ctx context.Context, op, id string, e task.Event) (task.Task, error) {
	read := func(ctx context.Context) (task.Task, error) { return l.Get(ctx, id) }
	before, err := read(ctx)
	if err != nil {
		return before, err
	}
	var effects outbox.Effects
	decide := func(old task.Task) (task.Task, *Write, error) {
		next, err := task.Next(old, e, op, l.Now())
		if err != nil || next.Revision == old.Revision {
			return old, nil, err
		}
		effects = outbox.EffectsOf(&next, op)
		w := Write{Tasks: []Change[task.Task]{{Old: &old, New: &next}}}
		for _, r := range effects.Receipts {
			w.Receipts = append(w.Receipts, Change[outbox.Receipt]{New: &r})
		}
		return next, &w, nil
	}

	after, err := swap(ctx, l, task.Key(id), before, read, decide)
	if err == nil && after.Revision != before.Revision {
		l.Changed(after)
		if err := l.MarkUndone(ctx, &after); err != nil {
			l.Log.Warn("could not mark what a revert has undone; a chore tries again", "error", err)
		}
	}
	if _, happened := after.Did(op); happened && effects.Announcement != nil {
		l.publish(ctx, *effects.Announcement)
	}
	return after, err
}

// announce publishes the event of operation op, and reports whether op happened.
func (l *Ledger) announce(ctx context.Context, t *task.Task, op string) bool {
	entry, happened := t.Did(op)
	if event, ok := outbox.EventFor(t, entry); ok {
		l.publish(ctx, event)
	}
	return happened
}

func (l *Ledger) publish(ctx context.Context, event outbox.BusEvent) {
	if err := l.Announce(context.WithoutCancel(ctx), event); err != nil {
		log := l.Log.With("task", event.TaskID, "event", event.Kind, "error", err)
		log.Warn("the move is recorded, but its event was not published; the next sweep will find it")
	}
}

// Final reports whether an error is the ledger's answer, which a retry would not change.
func Final(err error) bool {
	_, refused := errors.AsType[*task.Refusal](err)
	_, malformed := errors.AsType[*Malformed](err)
	return refused || malformed || errors.Is(err, ErrUnwitnessed) || errors.Is(err, ErrMissing)
}
