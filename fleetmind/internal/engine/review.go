package engine

import (
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

const maxReviewedDiff = 100 << 10

func (e *Engine) reviewGate() Gate {
	return Gate{
		Name: task.StepReview, Judge: e.review,
		Settings: func(p *checks.Project) any {
			if p.Reviewer == "" {
				return nil
			}
			return p.Reviewer
		},
		Lane: func(t *task.Task) (string, int) {
			return e.agentLane(t, "review "+t.Change.Rules.Reviewer, t.Change.Rules.Reviewer)
		},
	}
}

func (e *Engine) reviewFolder(id string) string { return e.dir.Path("checks", "review-"+id) }

// review runs the project's reviewer, read-only, in a copy of the work. It gives its verdict by a tool. Each ship gets a new session.
func (e *Engine) review(ctx context.Context, job *dispatch.Job, p *checks.Project) (task.Outcome, error) {
	t := &job.Task
	reviewer := t.Change.Rules.Reviewer
	turn := agent.Turn{
		AgentID: reviewer, Session: session.Review(reviewer, t.ID, t.ShipID()),
		ReadOnly: true, Tools: []string{"fleetmind_task_review", "fleetmind_code_read"},
	}
	if reviewer == e.Agents[t.Worker] {
		return task.AskPerson("it is the task's own worker"), nil
	}
	if !job.Run.Joins {
		if outcome := e.mayNotRun(ctx, job); !outcome.Empty() {
			return outcome, nil
		}
		if !p.HasContent(ctx, t) {
			if _, err := p.Tip(ctx); err != nil {
				return task.Outcome{}, err
			}
			return findContent(ctx, p, t)
		}
		if err := e.prepareReview(ctx, t, p, &turn); err != nil {
			return task.Outcome{}, err
		}
		e.notices.forget(projectScope(job), job.Began)
	}
	e.log.Info("waking the reviewer", "task", t.ID, "session", turn.Session, "joins", job.Run.Joins)
	out, outcome := e.runAgent(ctx, job, turn)
	if out.Ending != agent.Left {
		_ = confine.RemoveAll(e.reviewFolder(t.ID)) // It is tried again when the task ends.
	}
	switch {
	case out.Ending != agent.Replied:
		return outcome, nil
	case out.LastWords == "":
		return task.Failed("it said nothing"), nil
	}
	return task.Failed("it said only: " + text.Tail(out.LastWords, task.MaxLastWords)), nil
}

func (e *Engine) prepareReview(ctx context.Context, t *task.Task, p *checks.Project, turn *agent.Turn) error {
	tree, tip := reviewed(ctx, t, p)
	diff, more, err := p.Diff(ctx, t, maxReviewedDiff)
	if err != nil {
		return err
	}
	// A sandboxed agent could have the copy only as its workspace, whose skills and instructions the host would heed. So it has only the diff.
	sandboxed, err := e.runner.Host.Sandboxed(ctx, turn.AgentID, turn.Session)
	if err == nil && !sandboxed {
		var merged string
		if merged, err = p.Checked(ctx, t, tree, tip); err == nil {
			turn.Folder = e.reviewFolder(t.ID)
			err = p.Copy(ctx, merged, tip, turn.Folder)
		}
	}
	whole, _ := plan.Of(e.records(ctx), *t) // The review can do without the request.
	briefing := prompt.Reviewer{
		Task:         t,
		Request:      whole.Request,
		Copy:         turn.Folder,
		Instructions: instructions(ctx, p, tip),
		Diff:         diff,
		More:         more,
	}
	turn.Message = briefing.String()
	return err
}

// reviewed returns the files that a reviewer judges, and the commit that they lie on.
func reviewed(ctx context.Context, t *task.Task, p *checks.Project) (tree, tip string) {
	if proof := t.Change.Proof; p.Has(ctx, proof.Tree) {
		return proof.Tree, proof.Base
	}
	return t.Change.Commit + "^{tree}", t.Change.Base // The merge that was checked is not in this store, so it is the change by itself.
}

// UnderReview returns the repository and the files that the reviewer in a session is to judge.
func (e *Engine) UnderReview(ctx context.Context, key session.Key) (p *checks.Project, tree string, err error) {
	t, err := e.ledger.Get(ctx, key.TaskID)
	if err != nil {
		return nil, "", err
	} else if t.ShipID() != key.ShipID || t.Stage() != task.StageReview {
		return nil, "", task.Refuse(task.WorkChanged, "that work on task %s is no longer in review", t.ID)
	} else if p, err = e.project(&t); err == nil {
		tree, _ = reviewed(ctx, &t, p)
	}
	return p, tree, err
}
