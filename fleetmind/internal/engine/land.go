package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// landLane has tasks land one at a time on each branch.
func (e *Engine) landLane(t *task.Task) (string, int) {
	name := "land"
	if p := e.Projects[t.Project]; p != nil {
		name = fmt.Sprintf("land %q %q", p.Dir, p.Branch)
	}
	return e.lane(t, name, 1)
}

// land moves the branch to a tree on which the checks have passed, or sends the task back.
func (e *Engine) land(ctx context.Context, job *dispatch.Job) {
	p, err := e.project(&job.Task)
	for t := job.Task; err == nil && job.Run.Holds(&t); {
		t, err = e.landFurther(ctx, job, p, &t)
	}
	if err != nil {
		e.holdUp(ctx, job, err)
	}
}

// landFurther takes one part of a landing. The intent is recorded before the branch
// moves, and what became of it is always asked of git, so a crash may come anywhere.
func (e *Engine) landFurther(ctx context.Context, job *dispatch.Job, p *checks.Project, t *task.Task) (task.Task, error) {
	if err := p.Recover(ctx); err != nil {
		return *t, err
	}
	tip, err := p.Tip(ctx)
	if err != nil {
		return *t, err
	}
	if t.Landing() != "" {
		return e.carryOut(ctx, job, p, t, tip)
	}
	if err := e.checkAwaited(ctx, p, t, tip); err != nil {
		return *t, err
	}
	shipped, err := withChange(ctx, job, p, *t)
	if err != nil {
		return shipped, err
	}
	if s := shipped.Shipment; s.Proof.Base != tip || s.Proof.Commit != s.Commit || !p.Has(ctx, s.Proof.Tree) {
		return e.prove(ctx, job, p, shipped, tip)
	}
	landing, err := p.LandingCommit(ctx, &shipped)
	if err != nil {
		return shipped, err
	}
	return intend(job, landing)
}

func intend(job *dispatch.Job, landing string) (task.Task, error) {
	return commit(job, func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Intending(landing), nil })
}

// carryOut moves the branch as the task intends, unless that has happened or no longer can.
func (e *Engine) carryOut(ctx context.Context, job *dispatch.Job, p *checks.Project, t *task.Task, tip string) (task.Task, error) {
	s := t.Shipment
	landed, err := p.LandedAs(ctx, t, tip)
	var failure error
	if landed == "" && err == nil && tip == s.Proof.Base && t.LiveShipment() != nil {
		ctx = context.WithoutCancel(ctx)
		if failure = p.Advance(ctx, t, tip, s.Landing); failure == nil {
			landed = s.Landing
		} else if tip, _ = p.Tip(ctx); tip == "" {
			return *t, failure // The intent stands until git can say.
		} else {
			landed, err = p.LandedAs(ctx, t, tip)
		}
	}
	if err != nil {
		return *t, err
	}
	if landed != "" {
		e.log.Info("landed a task", "task", t.ID, "branch", p.Branch, "commit", task.Short(landed))
		e.told.forget(projectScope(job), job.Began)
		return job.Record(func(t task.Task, op string, now time.Time) (task.Task, error) { return t.Arrived(landed, op, now) })
	}
	next, err := intend(job, "")
	if err != nil || errors.Is(failure, repo.ErrMoved) {
		return next, err
	}
	return next, failure
}
