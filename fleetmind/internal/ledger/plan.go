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

// newestTasks is how many tasks are read to tell who is busy, or which tasks an undo bears on.
const newestTasks = 2000

// Records returns the ledger as the rules of plans read it, with its tasks from a reader.
func (l *Ledger) Records(ctx context.Context, tasks TaskReader) plan.Records {
	inHand := Query{Statuses: []task.Status{task.Delegated, task.Accepted, task.Blocked}, Limit: newestTasks}
	return plan.Records{
		Plan:   func(id string) (plan.Plan, error) { return lookUp(ctx, l.Store.Plan, id, plan.NotFound) },
		Task:   func(id string) (task.Task, error) { return lookUp(ctx, tasks.Task, id, task.NotFound) },
		InHand: func() ([]task.Task, error) { return l.List(ctx, inHand) },
	}
}

// Plan reads a plan and its tasks as they are now.
func (l *Ledger) Plan(ctx context.Context, id string) (plan.View, error) {
	return plan.Read(l.Records(ctx, l.Store), id)
}

// Plans returns the newest plans of a project, or of all. A limit of 0 is none.
func (l *Ledger) Plans(ctx context.Context, project string, limit int) ([]plan.View, error) {
	records := l.Records(ctx, l.Store)
	views := func(yield func(plan.View, error) bool) {
		for p, err := range l.Store.Plans(ctx) {
			var v plan.View
			if err == nil {
				if project != "" && p.Project != project {
					continue
				}
				v, err = p.View(records)
			}
			if errors.Is(err, plan.NoSuchPlan) {
				continue // Its tasks were never written, or have expired.
			}
			if !yield(v, err) {
				return
			}
		}
	}
	return collect(views, limit, l.logMalformed)
}

// InPull looks at the newest plans, and returns those whose pull request is open.
func (l *Ledger) InPull(ctx context.Context, newest int) ([]plan.Plan, error) {
	plans, err := collect(l.Store.Plans(ctx), newest, l.logMalformed)
	return slices.DeleteFunc(plans, func(p plan.Plan) bool { return p.Pull == nil || p.PullEnded() }), err
}

// Adopt puts a task on its plan's branch, in a project that has pull requests.
func (l *Ledger) Adopt(ctx context.Context, t *task.Task) (task.Event, error) {
	p, stored, err := plan.Adopt(l.Records(ctx, l.Store), t, l.Now())
	if err != nil {
		return task.Event{}, err
	}
	err = l.write(ctx, Write{Plans: []Change[plan.Plan]{{Old: stored, New: &p}}})
	return task.OnBranch(p.ID, p.Branch), err
}

// UpdatePlan stores what a change makes of a plan, in this release's format, and returns that.
func (l *Ledger) UpdatePlan(ctx context.Context, id string, change func(plan.Plan) plan.Plan) (plan.Plan, error) {
	read := func(ctx context.Context) (plan.Plan, error) { return lookUp(ctx, l.Store.Plan, id, plan.NotFound) }
	p, err := read(ctx)
	if err != nil {
		return p, err
	}
	return swap(ctx, l, p.PK, p, read, func(old plan.Plan) (plan.Plan, *Write, error) {
		next := change(old.Upgraded(l.Now()))
		if next.Revision == old.Revision {
			return old, nil, nil
		}
		return next, &Write{Plans: []Change[plan.Plan]{{Old: &old, New: &next}}}, nil
	})
}
