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

// AbandonPlan gives up each task of a plan that has not ended. If it is cut short, asking again does the rest.
func (l *Ledger) AbandonPlan(ctx context.Context, by task.Actor, id, reason string) (v plan.View, err error) {
	if v, err = l.Plan(ctx, id); err != nil {
		return v, err
	}
	ids, err := v.ToAbandon(by, l.Team)
	if err != nil {
		return v, err
	}
	// The mark goes first, so that no task can join the plan behind us.
	if err := l.updatePlan(ctx, id, func(p plan.Plan) plan.Plan { return p.Abandon(by.Name, l.Now()) }); err != nil {
		return v, err
	}
	var failed error
	for _, taskID := range ids {
		if _, err := l.Do(ctx, by, taskID, task.Move{Action: task.Abandon, Note: reason}); failed == nil {
			failed = err
		}
	}
	if v, err = l.Plan(ctx, id); err != nil || v.Stage() != plan.Running {
		return v, err // A task that has ended by itself meanwhile is no failure.
	}
	return v, failed
}

// RaisePlan gives a plan a new budget, and lets the tasks that the old one stopped go on.
func (l *Ledger) RaisePlan(ctx context.Context, by task.Actor, id string, b task.Budget) (v plan.View, err error) {
	if v, err = l.Plan(ctx, id); err != nil {
		return v, err
	}
	ids, err := v.ToResume(by, b, l.Team)
	if err == nil {
		err = l.updatePlan(ctx, id, func(p plan.Plan) plan.Plan { return p.WithBudget(b) })
	}
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = l.Do(ctx, by, ids[i], task.Move{Action: task.Answer, Note: "The plan has a new budget."})
	}
	if err != nil {
		return v, err
	}
	return l.Plan(ctx, id)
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
