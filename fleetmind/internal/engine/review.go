package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

const maxReviewedDiff = 100 << 10

func (e *Engine) reviewLane(t *task.Task) (string, int) {
	return e.agentLane(t, "review "+t.Shipment.Reviewer, t.Shipment.Reviewer)
}

func (e *Engine) reviewFolder(id string) string { return e.dir.Path("checks", "review-"+id) }

// review runs the project's reviewer, read-only, in a copy of the work. Each ship gets a new session.
func (e *Engine) review(ctx context.Context, job *dispatch.Job) {
	t := &job.Task
	reviewer, folder := t.Shipment.Reviewer, e.reviewFolder(t.ID)
	turn := agent.Turn{
		AgentID: reviewer, Session: fmt.Sprintf("agent:%s:fleetmind:%s:review:%s", reviewer, t.ID, t.ShipID()),
		ReadOnly: true, Tools: []string{"fleetmind_task_review"},
	}
	if reviewer == e.Agents[t.Worker] {
		job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
			return t.Unreviewed("it is the task's own worker", op, now)
		})
		return
	}
	if !job.Run.Joins {
		if !e.withinBudget(job) {
			return
		}
		if err := e.prepareReview(ctx, job, &turn); err != nil {
			e.holdUp(ctx, job, err)
			return
		}
		e.told.forget(projectScope(job), job.Began)
	}
	e.log.Info("waking the reviewer", "task", t.ID, "session", turn.Session, "joins", job.Run.Joins)
	left := e.runAgent(ctx, job, turn, func(out agent.Outcome) {
		why := "it said nothing"
		if out.LastWords != "" {
			why = "it said only: " + task.Tail(out.LastWords, maxLastWords)
		}
		job.Commit(func(t task.Task, _ string, now time.Time) (task.Task, error) { return job.Run.Fail(t, why, now) })
	})
	if !left {
		_ = repo.RemoveAll(folder) // It is tried again when the task ends.
	}
}

func (e *Engine) prepareReview(ctx context.Context, job *dispatch.Job, turn *agent.Turn) error {
	p, err := e.project(&job.Task)
	if err != nil {
		return err
	}
	t := job.Task
	tree, tip := t.Shipment.Proof.Tree, t.Shipment.Proof.Base
	if !p.Has(ctx, tree) { // The merge that was checked is not in this store, so the reviewer gets the change by itself.
		if _, err := p.Tip(ctx); err != nil {
			return err
		}
		if t, err = withChange(ctx, job, p, t); err != nil {
			return err
		}
		tree, tip = t.Shipment.Commit+"^{tree}", t.Shipment.Base
	}
	diff, more, err := p.Diff(ctx, &t, maxReviewedDiff)
	if err != nil {
		return err
	}
	// The host does not let a sandboxed agent change its folder, so such a reviewer has only the diff.
	sandboxed, err := e.runner.Host.Sandboxed(ctx, turn.AgentID, turn.Session)
	if err == nil && !sandboxed {
		var merged string
		if merged, err = p.Checked(ctx, &t, tree, tip); err == nil {
			turn.Folder = e.reviewFolder(t.ID)
			err = p.Copy(ctx, merged, tip, turn.Folder)
		}
	}
	turn.Message = reviewPrompt(&t, turn.Folder, diff, more)
	return err
}
