package ledger

import (
	"context"
	"errors"
	"slices"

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
			return l.List(
				ctx,
				Query{Statuses: []task.Status{task.Delegated, task.Accepted, task.Blocked}, Limit: enough},
			)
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

// InPull returns those of the newest so many plans whose pull request is open.
func (l *Ledger) InPull(ctx context.Context, newest int) ([]plan.Plan, error) {
	plans, err := collect(l.Store.Plans(ctx), newest, l.name)
	return slices.DeleteFunc(plans, func(p plan.Plan) bool { return p.Pull == nil || p.PullEnded() }), err
}

// Adopt puts a task on its plan's branch, in a project that has pull requests.
func (l *Ledger) Adopt(ctx context.Context, t *task.Task) (task.Event, error) {
	p, stored, err := plan.Adopt(l.Records(ctx, l.Store), t, l.Now())
	if err == nil {
		err = l.write(ctx, Write{Plans: []Change[plan.Plan]{{stored, &p}}})
	}
	return task.OnBranch(p.ID, p.Branch), err
}

// UpdatePlan stores what a change makes of a plan, and returns that.
func (l *Ledger) UpdatePlan(ctx context.Context, id string, change func(plan.Plan) plan.Plan) (plan.Plan, error) {
	read := func(ctx context.Context) (plan.Plan, error) { return lookUp(ctx, l.Store.Plan, id, plan.NotFound) }
	p, err := read(ctx)
	if err != nil {
		return p, err
	}
	return swap(ctx, l, p.PK, p, read, func(old plan.Plan) (plan.Plan, *Write, error) {
		if next := change(old); next.Revision != old.Revision {
			return next, &Write{Plans: []Change[plan.Plan]{{&old, &next}}}, nil
		}
		return old, nil, nil
	})
}
