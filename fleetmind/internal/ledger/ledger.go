// Package ledger is the truth about tasks. It reads a record, lets core/task
// decide what it becomes, and has a Store write that if nothing has changed
// meanwhile. It is the same on every store.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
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

	creating sync.Mutex // see Submit
	named    sync.Map   // malformed records that the log has named
}

// New returns a ledger that announces nothing.
func New(store Store, log *slog.Logger) *Ledger {
	return &Ledger{
		Store: store, Log: log, Now: time.Now, NewID: uuid.NewString,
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
	t, err := l.Get(ctx, id)
	if err != nil {
		return t, err
	}
	revision := t.Revision
	var announcement *outbox.BusEvent
	t, err = swap(ctx, l, task.Key(id), t,
		func(ctx context.Context) (task.Task, error) { return l.Get(ctx, id) },
		func(old task.Task) (task.Task, *Write, error) {
			next, err := task.Next(old, e, op, l.Now())
			if err != nil || next.Revision == old.Revision {
				return old, nil, err
			}
			w := Write{Tasks: []Change[task.Task]{{&old, &next}}}
			effects := outbox.EffectsOf(&next, op)
			for _, r := range effects.Receipts {
				w.Receipts = append(w.Receipts, Change[outbox.Receipt]{New: &r})
			}
			announcement = effects.Announcement
			return next, &w, nil
		})
	if err == nil && t.Revision != revision {
		l.Changed(t)
	}
	if _, happened := t.Did(op); happened && announcement != nil {
		l.publish(ctx, *announcement)
	}
	return t, err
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
		l.Log.Warn(
			"the move is recorded, but its event was not published; the next sweep will find it",
			"task",
			event.TaskID,
			"event",
			event.Kind,
			"error",
			err,
		)
	}
}

// swap writes what plan makes of a record, starting from current and reading it
// afresh after each conflict. A plan with nothing to write ends it.
func swap[T any](ctx context.Context, l *Ledger, key string, current T,
	read func(context.Context) (T, error), plan func(T) (T, *Write, error),
) (none T, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for try := 1; ; try++ {
		next, w, err := plan(current)
		if w == nil {
			return next, err
		}
		failure := l.write(ctx, *w)
		if failure == nil {
			return next, nil
		}
		// The caller may have given up, but the write may still have gone through.
		lookCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookBack)
		current, err = read(lookCtx)
		cancel()
		if Final(err) {
			return none, err
		} else if err != nil {
			return none, unconfirmed(key, failure)
		}
		if !errors.Is(failure, ErrConflict) || ctx.Err() != nil {
			if next, w, err := plan(current); w == nil {
				return next, err
			}
			return none, unconfirmed(key, failure)
		}
		if try > 1 {
			time.Sleep(
				rand.N(min(time.Duration(try)*time.Millisecond, 50*time.Millisecond)),
			) //nolint:gosec // Jitter is no secret.
		}
	}
}

func (l *Ledger) write(ctx context.Context, w Write) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return l.Store.Write(ctx, w)
}

func unconfirmed(key string, cause error) error {
	return fmt.Errorf("the ledger did not confirm the write to %s; read it before trying again: %w", key, cause)
}

// Final reports whether an error is the ledger's answer, which a retry would not change.
func Final(err error) bool {
	_, refused := errors.AsType[*task.Refusal](err)
	_, malformed := errors.AsType[*Malformed](err)
	return refused || malformed || errors.Is(err, ErrUnwitnessed) || errors.Is(err, ErrMissing)
}
