package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Local is a Store that nobody else looks after. It expires no record.
type Local interface {
	// Verify reads the whole store, and fails if any of it is damaged.
	Verify(ctx context.Context) error
	// Maintain does the day's chores. It is cheap once they are done.
	Maintain(ctx context.Context, now time.Time) error
}

// expires reports whether the store deletes a record at its expires_at.
func (l *Ledger) expires() bool {
	_, local := l.Store.(Local)
	return !local
}

// Upkeep calls Maintain now, and then as often as the store needs, until ctx ends.
func (l *Ledger) Upkeep(ctx context.Context) error {
	for {
		wait := time.Minute
		if l.expires() {
			wait = 24 * time.Hour
		}
		if err := l.Maintain(ctx); err != nil && ctx.Err() == nil {
			l.Log.Warn("the ledger's daily upkeep failed; trying again in an hour", "error", err)
			wait = time.Hour
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(wait):
		}
	}
}

// Maintain has a local store do its chores. On any other, it puts off the expiry of open tasks, their plans and owed receipts.
func (l *Ledger) Maintain(ctx context.Context) error {
	if local, ok := l.Store.(Local); ok {
		return local.Maintain(ctx, l.Now())
	}
	now := l.Now()
	var failed error // One record's failure must not cost the others their renewal.
	retained := map[string]bool{"": true}
	for t, err := range l.Each(ctx, Query{}) {
		if err == nil && task.Retained().Changes(&t, now) {
			_, err = l.Update(ctx, t.ID, task.Retained())
		}
		if err == nil && !retained[t.Plan] {
			retained[t.Plan] = true
			_, err = l.UpdatePlan(ctx, t.Plan, func(p plan.Plan) plan.Plan { return p.Retained(now) })
		}
		if failed == nil && !errors.Is(err, plan.NoSuchPlan) {
			failed = err
		}
	}
	owed, err := l.Outbox(ctx)
	for _, r := range owed {
		if _, err := l.UpdateReceipt(
			ctx,
			r,
			func(r outbox.Receipt) outbox.Receipt { return r.Retained(now) },
		); failed == nil {
			failed = err
		}
	}
	return errors.Join(failed, err)
}
