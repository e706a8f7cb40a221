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
	engine *Engine
	job    *dispatch.Job
	// plan is nil unless it has a budget that bears on the task.
	plan   *plan.View
	readAt time.Time
	// used is what each of the plan's tasks is known to have taken.
	used map[string]budget.Usage
}

// allowanceOf returns a job's allowance. After an error, that knows only the task's own budget.
func (e *Engine) allowanceOf(ctx context.Context, job *dispatch.Job) (*allowance, error) {
	a := &allowance{engine: e, job: job, used: map[string]budget.Usage{}}
	if job.Task.Plan == "" {
		return a, nil
	}
	p, err := e.records(ctx).Plan(job.Task.Plan)
	if errors.Is(err, plan.NoSuchPlan) {
		return a, nil
	}
	if err != nil || !p.Limited(e.ledger.Team, job.Task.ID) {
		return a, err
	}
	return a, a.readPlan(ctx)
}

func (a *allowance) readPlan(ctx context.Context) error {
	a.readAt = time.Now()
	view, err := a.engine.ledger.Plan(ctx, a.job.Task.Plan)
	if err != nil {
		return err
	}
	a.plan = &view
	for i := range view.Tasks {
		a.note(&view.Tasks[i])
	}
	return nil
}

// note takes in what a task has spent, unless more is known already.
func (a *allowance) note(t *task.Task) {
	if t.Tokens() >= a.used[t.ID].Tokens {
		a.used[t.ID] = t.Used()
	}
}

// remaining returns what may still be spent, and the outcome that blocks the task if that is nothing.
func (a *allowance) remaining(ctx context.Context) (left budget.Budget, blocked task.Outcome) {
	t := a.job.Latest()
	team := a.engine.ledger.Team
	own := team.Budget(&t)
	left = own.Remaining(t.Used())
	if own.SpentBy(t.Used()) {
		return left, task.Done(task.OverBudget(&t, own))
	}
	if a.plan == nil || t.Granted {
		return left, task.Outcome{}
	}
	used := a.usedByPlan(ctx)
	limit := a.plan.Limit(team, t.ID)
	if limit.SpentBy(used) {
		blocked = task.Done(task.OverPlanBudget(used, limit))
	}
	return left.Tighter(limit.Remaining(used)), blocked
}

// usedByPlan adds up what the ledger has of the plan's tasks, and what their runs here have spent since.
func (a *allowance) usedByPlan(ctx context.Context) (sum budget.Usage) {
	if a.isOutdated() {
		_ = a.readPlan(ctx) // The last reading serves until the next.
	}
	for _, job := range a.engine.turns.all {
		if other := job.Latest(); other.Plan == a.job.Task.Plan {
			a.note(&other)
		}
	}
	for _, usage := range a.used {
		sum = sum.Plus(usage)
	}
	return sum
}

// isOutdated reports whether the plan was read a while ago, or before a run ended.
func (a *allowance) isOutdated() bool {
	if time.Since(a.readAt) > a.engine.Run.Lease/3 {
		return true
	}
	ended := a.engine.lastRunEnded.Load()
	return ended != nil && !ended.Before(a.readAt)
}

// mayNotRun gives the outcome that keeps a run from starting, if a budget is spent or cannot be read.
func (e *Engine) mayNotRun(ctx context.Context, job *dispatch.Job) task.Outcome {
	a, err := e.allowanceOf(ctx, job)
	if err != nil {
		return task.Later(e.Retry.First)
	}
	_, blocked := a.remaining(ctx)
	return blocked
}

// dayLimit returns the hold on a task while the gateway's budget for the day is spent.
func (e *Engine) dayLimit() task.Hold {
	today := e.runner.Meter.Today(time.Now())
	key := "maxTokensPerDay"
	limit := budget.Budget{Tokens: e.runner.PerDay.Tokens}
	if !limit.SpentBy(today) {
		key = "maxCostPerDay"
		limit = budget.Budget{Cost: e.runner.PerDay.Cost}
	}
	const reason = "The gateway has taken %s today, and %s allows %s. " +
		"All work waits until its midnight, or until you raise that."
	return task.Hold{Kind: task.DayLimit, Reason: fmt.Sprintf(reason, today, key, limit)}
}

// Count records what the host has spent for a task while no run of ours was following it,
// such as on compacting its session.
func (e *Engine) Count(ctx context.Context, taskID string, r budget.Reading) error {
	t, err := e.ledger.Update(ctx, taskID, task.RecordSpend(r))
	e.runner.Meter.Count(t.Project, r, time.Now()) // The day has spent it, whatever the ledger says.
	return err
}
