package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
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

// Upkeep calls Maintain now, and then as often as the store needs, until ctx ends. A panic counts as a failure.
func (l *Ledger) Upkeep(ctx context.Context) error {
	for {
		wait := time.Minute
		if l.expires() {
			wait = 24 * time.Hour
		}
		err := panics.Catch(l.Log, "the ledger's upkeep", func() error { return l.Maintain(ctx) })
		if err != nil && ctx.Err() == nil {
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

// Maintain has a local store do its chores. On any other, it puts off the expiry of open tasks, their plans and owed
// receipts. One record's failure does not cost the others their renewal.
func (l *Ledger) Maintain(ctx context.Context) error {
	now := l.Now()
	if local, ok := l.Store.(Local); ok {
		return local.Maintain(ctx, now)
	}
	tasksErr := l.retainTasks(ctx, now)
	receiptsErr := l.retainReceipts(ctx, now)
	return errors.Join(tasksErr, receiptsErr)
}

// retainTasks returns the first failure.
func (l *Ledger) retainTasks(ctx context.Context, now time.Time) error {
	var first error
	retainedPlans := map[string]bool{}
	for t, err := range l.Each(ctx, Query{}) {
		if err == nil {
			err = l.retainTask(ctx, &t, retainedPlans, now)
		}
		if first == nil {
			first = err
		}
	}
	return first
}

func (l *Ledger) retainTask(ctx context.Context, t *task.Task, retainedPlans map[string]bool, now time.Time) error {
	if task.Retained().Changes(t, now) {
		if _, err := l.Update(ctx, t.ID, task.Retained()); err != nil {
			return fmt.Errorf("renew task %s: %w", t.ID, err)
		}
	}
	if t.Plan == "" || retainedPlans[t.Plan] {
		return nil
	}
	retainedPlans[t.Plan] = true
	_, err := l.UpdatePlan(ctx, t.Plan, func(p plan.Plan) plan.Plan { return p.Retained(now) })
	if err != nil && !errors.Is(err, plan.NoSuchPlan) {
		return fmt.Errorf("renew plan %s: %w", t.Plan, err)
	}
	return nil
}

// retainReceipts returns the first failure.
func (l *Ledger) retainReceipts(ctx context.Context, now time.Time) error {
	owed, err := l.Outbox(ctx)
	if err != nil {
		return fmt.Errorf("list the receipts to renew: %w", err)
	}
	var first error
	for _, r := range owed {
		_, err := l.UpdateReceipt(ctx, r, func(r outbox.Receipt) outbox.Receipt { return r.Retained(now) })
		if err != nil && first == nil {
			first = fmt.Errorf("renew receipt %s: %w", r.PK, err)
		}
	}
	return first
}
