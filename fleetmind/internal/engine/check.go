package engine

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// check proves what was shipped, or sends it back.
func (e *Engine) check(ctx context.Context, job *dispatch.Job) {
	if err := e.checkShipment(ctx, job); err != nil {
		e.holdUp(ctx, job, err)
	}
}

func (e *Engine) checkShipment(ctx context.Context, job *dispatch.Job) error {
	p, err := e.project(&job.Task)
	if err != nil {
		return err
	}
	tip, err := p.Tip(ctx)
	if err != nil {
		return err
	}
	t, err := withChange(ctx, job, p, job.Task)
	if err != nil {
		return err
	}
	_, err = e.prove(ctx, job, p, t, tip)
	return err
}

// withChange returns a shipped task once the store has its change. If there is none to be had, the task goes back.
func withChange(ctx context.Context, job *dispatch.Job, p *checks.Project, t task.Task) (_ task.Task, err error) {
	var c task.Change
	if s := t.LiveShipment(); s != nil {
		c = s.Change
	}
	if c.Base != "" && p.Has(ctx, c.Commit) {
		return t, nil
	}
	if _, err := p.OpenFolder(ctx, &t); err != nil {
		return t, err
	}
	reason := "It was shipped with no folder behind it, so there is nothing to check. Do the work in the task's own folder."
	if c.Commit != "" {
		reason = "What was shipped has been lost from the gateway's disk. See what the task's folder has, and ship again."
		c, err = p.Recall(ctx, &t, c)
	} else if t.Folder != nil && t.Folder.Gateway != "" { // It was shipped by a tool that cannot reach the folder.
		c, err = p.Capture(ctx, &t)
	}
	if err != nil {
		return t, err
	}
	return commit(job, func(t task.Task, op string, now time.Time) (task.Task, error) {
		if c.Commit == "" {
			return t.TurnedDown(task.ServiceName, reason, op, now)
		}
		return t.Captured(c), nil
	})
}

// commit stores a change, and returns dispatch.ErrMoved unless the job has the task both before and after it.
func commit(job *dispatch.Job, change dispatch.Change) (task.Task, error) {
	t, made := job.Commit(change)
	if !made || !job.Run.Holds(&t) {
		return t, dispatch.ErrMoved
	}
	return t, nil
}

// redBranch is a failure of the checks on the branch itself, which is not worth finding again at once.
type redBranch struct {
	ship, tip string
	until     time.Time
	err       error
}

// prove judges a task's change against a tip, records the proof, and returns the task as that leaves it.
func (e *Engine) prove(ctx context.Context, job *dispatch.Job, p *checks.Project, t task.Task, tip string) (task.Task, error) {
	id, ship, began := t.ID, t.ShipID(), time.Now()
	if known, ok := e.redBranch.Load(id); ok {
		if red := known.(redBranch); red.ship == ship && red.tip == tip && began.Before(red.until) {
			return t, red.err
		}
	}
	if t.Shipment.Proof == nil { // Once anyone has seen the change, it stays as it is.
		c, err := p.WithoutProducts(ctx, &t)
		if err != nil {
			return t, err
		}
		if t, err = commit(job, func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Captured(c), nil }); err != nil {
			return t, err
		}
	}
	result, err := p.Prove(ctx, &t, tip)
	if _, trouble := errors.AsType[*repo.Trouble](err); trouble {
		// Whatever else may mend it, looking takes at most a tenth of the machine's time.
		e.redBranch.Store(id, redBranch{ship, tip, time.Now().Add(10 * time.Since(began)), err})
	}
	if err == nil && result.Passed && len(result.Strays) == 0 {
		_, err = p.Share(ctx, &t, t.Shipment.Change, tip)
	}
	if err != nil {
		return t, err
	}
	e.log.Info("checked a task", "task", id, "commit", task.Short(result.Commit), "base", task.Short(tip), "passed", result.Passed, "took", time.Since(began).Round(time.Millisecond))
	if job.Run.Step == task.StepCheck {
		e.told.forget(projectScope(job), job.Began)
	}
	return commit(job, func(t task.Task, op string, now time.Time) (task.Task, error) {
		return t.Proved(result, p.Terms, op, now)
	})
}
