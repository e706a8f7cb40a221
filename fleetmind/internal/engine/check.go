package engine

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/proof"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// check proves what was shipped, or sends it back.
func (e *Engine) check(ctx context.Context, job *dispatch.Job) {
	if err := e.checkShipment(ctx, job); err != nil {
		e.holdUp(ctx, job, err)
	}
}

func (e *Engine) checkShipment(ctx context.Context, job *dispatch.Job) error {
	t := job.Task
	p, err := e.project(&t)
	if err != nil {
		return err
	}
	var commit string
	if s := t.LiveShipment(); s != nil {
		commit = s.Commit
	}
	if commit == "" && t.Folder != nil && t.Folder.Gateway != "" { // It was shipped by a tool that cannot reach the folder.
		if commit, err = repo.Capture(ctx, &t); err != nil {
			return err
		}
		t, _ = job.Commit(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Captured(commit), nil })
	}
	if commit == "" {
		job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
			return t.TurnedDown(task.ServiceName, "It was shipped with no folder behind it, so there is nothing to check. Do the work in the task's own folder.", op, now)
		})
		return nil
	}
	tip, err := p.Tip(ctx)
	if err == nil {
		_, err = e.prove(ctx, job, p, commit, tip)
	}
	return err
}

// redBranch is a failure of the checks on the branch itself, which is not worth finding again at once.
type redBranch struct {
	commit, tip string
	until       time.Time
	err         error
}

// prove judges a commit against a tip, records the proof, and returns the task as that leaves it.
func (e *Engine) prove(ctx context.Context, job *dispatch.Job, p *proof.Project, commit, tip string) (task.Task, error) {
	id, began := job.Task.ID, time.Now()
	if known, ok := e.redBranch.Load(id); ok {
		if red := known.(redBranch); red.commit == commit && red.tip == tip && began.Before(red.until) {
			return task.Task{}, red.err
		}
	}
	result, err := p.Prove(ctx, &job.Task, commit, tip)
	if _, trouble := errors.AsType[*repo.Trouble](err); trouble {
		// Whatever else may mend it, looking takes at most a tenth of the machine's time.
		e.redBranch.Store(id, redBranch{commit, tip, time.Now().Add(10 * time.Since(began)), err})
	}
	if err == nil && result.Passed {
		err = p.Share(ctx, id, commit)
	}
	if err != nil {
		return task.Task{}, err
	}
	e.log.Info("checked a task", "task", id, "commit", task.Short(commit), "base", task.Short(tip), "passed", result.Passed, "took", time.Since(began).Round(time.Millisecond))
	if job.Run.Step == task.StepCheck {
		e.told.forget(projectScope(job), job.Began)
	}
	t, made := job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
		return t.Proved(result, p.Terms, op, now)
	})
	if !made {
		return t, dispatch.ErrMoved
	}
	return t, nil
}
