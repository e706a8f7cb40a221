package ledger

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// TaskReader is a Store, or a Catalog.
type TaskReader interface {
	Task(ctx context.Context, id string) (task.Task, error)
}

// Records is the ledger as the rules of plans read it, with its tasks from a reader.
func (l *Ledger) Records(ctx context.Context, tasks TaskReader) plan.Records {
	const enough = 2000 // of the newest tasks, to tell who is busy
	return plan.Records{
		Plan: func(id string) (plan.Plan, error) { return lookUp(ctx, l.Store.Plan, id, plan.NotFound) },
		Task: func(id string) (task.Task, error) { return lookUp(ctx, tasks.Task, id, task.NotFound) },
		InHand: func() ([]task.Task, error) {
			return l.List(ctx, Query{Statuses: []task.Status{task.Delegated, task.Accepted, task.Blocked}, Limit: enough})
		},
	}
}

// Plan reads a plan and its tasks as they are now.
func (l *Ledger) Plan(ctx context.Context, id string) (plan.View, error) {
	return plan.Read(l.Records(ctx, l.Store), id)
}

// Plans returns the newest plans of a project, or of all. A limit of 0 is none.
func (l *Ledger) Plans(ctx context.Context, project string, limit int) ([]plan.View, error) {
	return collect(func(yield func(plan.View, error) bool) {
		for p, err := range l.Store.Plans(ctx) {
			var v plan.View
			if err == nil && project != "" && p.Project != project {
				continue
			} else if err == nil {
				v, err = p.View(l.Records(ctx, l.Store))
			}
			if !errors.Is(err, plan.NoSuchPlan) && !yield(v, err) {
				return
			}
		}
	}, limit, l.name)
}

func (l *Ledger) updatePlan(ctx context.Context, id string, change func(plan.Plan) plan.Plan) error {
	read := func(ctx context.Context) (plan.Plan, error) { return lookUp(ctx, l.Store.Plan, id, plan.NotFound) }
	p, err := read(ctx)
	if err != nil {
		return err
	}
	_, err = swap(ctx, l, p.PK, p, read, func(old plan.Plan) (plan.Plan, *Write, error) {
		if next := change(old); next.Revision != old.Revision {
			return next, &Write{Plans: []Change[plan.Plan]{{&old, &next}}}, nil
		}
		return old, nil, nil
	})
	return err
}
