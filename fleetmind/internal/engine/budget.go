package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

// allowance is what a job may spend: within its task's budget, and its plan's.
type allowance struct {
	*Engine
	job *dispatch.Job
	// plan is nil unless it has a budget that bears on the task. others is what each of its tasks is known to have taken.
	plan   *plan.View
	others map[string]budget.Usage
	readAt time.Time
}

func (e *Engine) allowanceOf(ctx context.Context, job *dispatch.Job) (*allowance, error) {
	a := &allowance{Engine: e, job: job, others: map[string]budget.Usage{}}
	if job.Task.Plan == "" {
		return a, nil
	}
	p, err := e.ledger.Records(ctx, e.ledger.Store).Plan(job.Task.Plan)
	if err == nil && p.Limited(e.ledger.Team, job.Task.ID) {
		err = a.readPlan(ctx)
	}
	if errors.Is(err, plan.NoSuchPlan) {
		err = nil
	}
	return a, err
}

func (a *allowance) readPlan(ctx context.Context) error {
	a.readAt = time.Now()
	v, err := a.ledger.Plan(ctx, a.job.Task.Plan)
	if err == nil {
		a.plan = &v
		for i := range v.Tasks {
			a.note(&v.Tasks[i])
		}
	}
	return err
}

func (a *allowance) note(t *task.Task) {
	if t.Tokens() >= a.others[t.ID].Tokens {
		a.others[t.ID] = t.Used()
	}
}

// left returns what may still be spent, and the outcome that blocks the task if that is nothing.
func (a *allowance) left(ctx context.Context) (left budget.Budget, blocked task.Outcome) {
	t := a.job.Latest()
	own := a.ledger.Team.Budget(&t)
	if left = own.Remaining(t.Used()); own.SpentBy(t.Used()) {
		return left, task.Done(task.OverBudget(&t, own))
	} else if a.plan == nil || t.Granted {
		return left, blocked
	}
	if ended := a.lastRunEnded.Load(); time.Since(a.readAt) > a.Run.Lease/3 || ended != nil && !ended.Before(a.readAt) {
		_ = a.readPlan(ctx) // The last reading serves until the next.
	}
	for _, job := range a.running.Range {
		if other := job.(*dispatch.Job).Latest(); other.Plan == t.Plan {
			a.note(&other)
		}
	}
	var used budget.Usage
	for _, usage := range a.others {
		used = used.Plus(usage)
	}
	limit := a.plan.Limit(a.ledger.Team, t.ID)
	if limit.SpentBy(used) {
		blocked = task.Done(task.OverPlanBudget(used, limit))
	}
	return left.Tighter(limit.Remaining(used)), blocked
}

// mayNotRun gives the outcome that keeps a run from starting, if a budget is spent or cannot be read.
func (e *Engine) mayNotRun(ctx context.Context, job *dispatch.Job) task.Outcome {
	a, err := e.allowanceOf(ctx, job)
	if err != nil {
		return task.Later(e.Retry.First)
	}
	_, blocked := a.left(ctx)
	return blocked
}

func (e *Engine) dayLimit() task.Hold {
	today, key := e.runner.Meter.Today(time.Now()), "maxTokensPerDay"
	limit := budget.Budget{Tokens: e.runner.PerDay.Tokens}
	if !limit.SpentBy(today) {
		key, limit = "maxCostPerDay", budget.Budget{Cost: e.runner.PerDay.Cost}
	}
	return task.Hold{Kind: task.DayLimit, Reason: fmt.Sprintf(
		"The gateway has taken %s today, and %s allows %s. All work waits until its midnight, or until you raise that.",
		today,
		key,
		limit,
	)}
}

// Count records what the host has spent for a task while no run of ours was following it, such as on compacting its session.
func (e *Engine) Count(ctx context.Context, taskID string, r budget.Reading) error {
	t, err := e.ledger.Update(ctx, taskID, task.RecordSpend(r))
	e.runner.Meter.Count(t.Project, r, time.Now())
	return err
}
