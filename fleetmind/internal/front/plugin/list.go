package plugin

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func (a *App) listActive(ctx context.Context, c caller, p listParams) (bridge.Result, error) {
	tasks, err := a.listed(ctx, p)
	if err != nil {
		return bridge.Result{}, err
	}
	records := a.ledger.Records(ctx, a.ledger.Store)
	rows := make([]plan.TaskRow, min(len(tasks), p.Limit))
	for i := range rows {
		t := shown(tasks[i], c)
		rows[i], err = plan.RowOf(records, &t, a.ledger.Now())
		if err != nil {
			return bridge.Result{}, err
		}
	}
	result := asJSON("tasks", rows)
	if len(tasks) > p.Limit {
		const advice = "Raise limit, or narrow it by project, worker or status."
		result.Note = fmt.Sprintf("These are the newest %d, and more are left out. %s", p.Limit, advice)
	}
	return result, nil
}

// listed returns the tasks that a list asks for. One task beyond its limit tells that there are more.
func (a *App) listed(ctx context.Context, p listParams) ([]task.Task, error) {
	q := ledger.Query{Project: p.Project, Worker: p.Worker}
	if p.Status != "" {
		q.Statuses = []task.Status{task.Status(p.Status)}
	} else if p.Finished || p.Since != "" {
		q.Statuses = task.Statuses()
	}
	if p.Since == "" {
		q.Limit = p.Limit + 1
		return a.ledger.List(ctx, q)
	}

	since, err := plan.ParseSince(p.Since, a.ledger.Now().Local())
	if err != nil {
		return nil, err
	}
	var tasks []task.Task
	// They come in the order in which they were made, and the oldest may be the last to have ended.
	for t, err := range a.ledger.Each(ctx, q) {
		if err != nil {
			return nil, err
		}
		if plan.EndedSince(&t, since) {
			tasks = append(tasks, t)
		}
		if len(tasks) > p.Limit {
			break
		}
	}
	return tasks, nil
}
