package engine

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/dispatch"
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
		if err := e.prepareReview(ctx, t, &turn); err != nil {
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
		_ = os.RemoveAll(folder) // It is tried again when the task ends.
	}
}

func (e *Engine) prepareReview(ctx context.Context, t *task.Task, turn *agent.Turn) error {
	p, err := e.project(t)
	if err != nil {
		return err
	}
	proved := t.Shipment.Proof
	diff, more, err := p.Diff(ctx, proved, maxReviewedDiff)
	if err != nil {
		return err
	}
	// The host does not let a sandboxed agent change its folder, so such a reviewer has only the diff.
	sandboxed, err := e.runner.Host.Sandboxed(ctx, turn.AgentID, turn.Session)
	if err == nil && !sandboxed {
		turn.Folder = e.reviewFolder(t.ID)
		err = p.CopyTree(ctx, t, proved.Tree, proved.Base, turn.Folder)
	}
	turn.Message = reviewPrompt(t, turn.Folder, diff, more)
	return err
}
