package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/proof"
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
func (e *Engine) landFurther(ctx context.Context, job *dispatch.Job, p *proof.Project, t *task.Task) (task.Task, error) {
	tip, err := p.Tip(ctx)
	if err != nil {
		return *t, err
	}
	switch s := t.Shipment; {
	case s.Landing != "":
		return e.carryOut(ctx, job, p, t, tip)
	case s.Proof.Base != tip:
		return e.prove(ctx, job, p, s.Commit, tip)
	}
	commit, err := p.Commit(ctx, t.Shipment.Proof.Tree, tip, t.Worker, commitMessage(t))
	if err != nil {
		return *t, err
	}
	return intend(job, commit)
}

func intend(job *dispatch.Job, commit string) (task.Task, error) {
	t, made := job.Commit(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Intending(commit), nil })
	if !made {
		return t, dispatch.ErrMoved
	}
	return t, nil
}

// carryOut moves the branch as the task intends, unless that has happened or no longer can.
func (e *Engine) carryOut(ctx context.Context, job *dispatch.Job, p *proof.Project, t *task.Task, tip string) (task.Task, error) {
	s := t.Shipment
	var failure error
	if tip == s.Proof.Base && t.LiveShipment() != nil {
		if failure = p.Advance(ctx, t.ID, tip, s.Landing); failure == nil {
			tip = s.Landing
		} else if tip, _ = p.Tip(context.WithoutCancel(ctx)); tip == "" {
			return *t, failure // The intent stands until git can say.
		}
	}
	landed, err := p.Contains(context.WithoutCancel(ctx), tip, s.Landing)
	if err != nil {
		return *t, err
	}
	if landed {
		e.log.Info("landed a task", "task", t.ID, "branch", p.Branch, "commit", task.Short(s.Landing))
		e.told.forget(projectScope(job), job.Began)
		return job.Record(task.Task.Arrived)
	}
	next, err := intend(job, "")
	if err != nil || errors.Is(failure, repo.ErrMoved) {
		return next, err
	}
	return next, failure
}

func commitMessage(t *task.Task) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s (task %s)\n\n", t.Headline(120), t.ID)
	// Indented, the worker's words cannot pass for one of the lines below them.
	if t.Summary != "" {
		fmt.Fprintf(&b, "%s\n\n", strings.ReplaceAll(task.Quote(t.Summary, 4000), "│ ", "    "))
	}
	fmt.Fprintf(&b, "FleetMind-Task: %s\nFleetMind-Approved-By: %s", t.ID, t.Shipment.ApprovedBy)
	if r := t.Shipment.Review; r != nil && r.Verdict == task.Approve {
		fmt.Fprintf(&b, "\nFleetMind-Reviewed-By: %s", r.By)
	}
	return b.String()
}
