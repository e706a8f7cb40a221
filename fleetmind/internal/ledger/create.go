package ledger

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Delegate creates one task, in the plan of its turn or in one of its own. If its id
// is taken by a task with the same content, it returns that task, and false.
func (l *Ledger) Delegate(ctx context.Context, by task.Actor, d task.Draft) (t task.Task, created bool, err error) {
	made, created, err := l.Submit(ctx, plan.Alone(by, d))
	if err != nil {
		return t, false, err
	}
	return made.Tasks[0], created, nil
}

// Submit creates all the tasks of a request, exactly once, or none. For a repeat it returns those that are there, and
// false.
func (l *Ledger) Submit(ctx context.Context, r plan.Request) (made plan.Creation, created bool, err error) {
	// Requests take turns, so that they neither race for their plan's record nor all pick the same worker.
	l.creating.Lock()
	defer l.creating.Unlock()
	op := l.NewID()
	made, err = l.create(ctx, r, op)
	if err != nil {
		return plan.Creation{}, false, err
	}
	for i := range made.Tasks {
		l.Changed(made.Tasks[i])
		created = l.announce(ctx, &made.Tasks[i], op)
	}
	return made, created, nil
}

// create stores what a request makes, unless the ledger has it already. After a failed write it reads again, since
// the write may have gone through.
func (l *Ledger) create(ctx context.Context, r plan.Request, op string) (plan.Creation, error) {
	// The caller may give up while a write goes through, so the reads that find that out outlast it.
	reading, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*timeout)
	defer cancel()
	var failure error // of the last write
	for {
		made, err := r.Create(l.Records(reading, l.Store), l.Team, op, l.Now())
		if err == nil && made.Stored {
			return made, nil
		}
		if err != nil && (failure == nil || Final(err)) {
			return plan.Creation{}, err
		}
		mayRetry := err == nil && errors.Is(failure, ErrConflict) && reading.Err() == nil
		if failure != nil && !mayRetry {
			return plan.Creation{}, unconfirmed("the new tasks", failure)
		}
		failure = l.writeCreation(ctx, &made)
		if failure == nil {
			return made, nil
		}
	}
}

// writeCreation adds the tasks in one write. The largest plan leaves no room in that for its own record,
// which then goes first: until it has a task, a record is no plan to anyone.
func (l *Ledger) writeCreation(ctx context.Context, c *plan.Creation) error {
	w := Write{Plans: []Change[plan.Plan]{{Old: c.Old, New: &c.Plan}}}
	if len(c.Tasks) == maxWrite {
		if err := l.write(ctx, w); err != nil {
			return err
		}
		w.Plans = nil
	}
	for i := range c.Tasks {
		w.Tasks = append(w.Tasks, Change[task.Task]{New: &c.Tasks[i]})
	}
	return l.write(ctx, w)
}
