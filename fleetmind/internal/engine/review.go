package engine

import (
	"context"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

const maxReviewedDiff = 100 << 10

func (e *Engine) reviewGate() Gate {
	return Gate{
		Name:  task.StepReview,
		Judge: e.review,
		Settings: func(p *project.Project) any {
			if p.Reviewer == "" {
				return nil
			}
			return p.Reviewer
		},
		Lane: func(t *task.Task) (string, int) {
			reviewer := t.Change.Rules.Reviewer
			return e.agentLane(t, "review "+reviewer, reviewer)
		},
	}
}

func (e *Engine) reviewFolder(id string) string { return e.dir.Path("checks", "review-"+id) }

// review runs the project's reviewer, read-only, in a copy of the work. Each ship gets a new session.
// The reviewer gives its verdict by a tool, so a run that only replies has failed.
func (e *Engine) review(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	t := &job.Task
	reviewer := t.Change.Rules.Reviewer
	if reviewer == e.Agents[t.Worker] {
		return task.AskPerson("it is the task's own worker"), nil
	}
	turn := agent.Turn{
		AgentID:  reviewer,
		Session:  session.Review(reviewer, t.ID, t.ShipID()),
		ReadOnly: true,
		Tools:    []string{"fleetmind_task_review", "fleetmind_code_read"},
	}
	if !job.Run.Joins {
		notYet, err := e.prepareReview(ctx, job, p, &turn)
		if err != nil || !notYet.Empty() {
			return notYet, err
		}
		e.worksAgain(job)
	}
	e.log.Info("waking the reviewer", "task", t.ID, "session", turn.Session, "joins", job.Run.Joins)
	run, outcome := e.runAgent(ctx, job, turn)
	if run.Ending != agent.Detached {
		_ = sandbox.RemoveAll(e.reviewFolder(t.ID)) // It is tried again when the task ends.
	}
	switch {
	case run.Ending != agent.Replied:
		return outcome, nil
	case run.LastWords == "":
		return task.Failed("it said nothing"), nil
	}
	return task.Failed("it said only: " + text.Tail(run.LastWords, task.MaxLastWords)), nil
}

// prepareReview gives the reviewer's turn its copy and its prompt, or returns the outcome that comes before a review.
func (e *Engine) prepareReview(
	ctx context.Context, job *dispatch.Job, p *project.Project, turn *agent.Turn,
) (task.Outcome, error) {
	t := &job.Task
	if outcome := e.mayNotRun(ctx, job); !outcome.Empty() {
		return outcome, nil
	}
	if !p.Repo.HasContent(ctx, t) {
		if _, err := p.Repo.Tip(ctx); err != nil {
			return task.Outcome{}, err
		}
		return findContent(ctx, p, t)
	}
	tree, tip := reviewed(ctx, t, p)
	diff, more, err := p.Repo.Diff(ctx, t, maxReviewedDiff)
	if err != nil {
		return task.Outcome{}, err
	}
	sandboxed, err := e.runner.Host.Sandboxed(ctx, turn.AgentID, turn.Session)
	if err != nil {
		return task.Outcome{}, err
	}
	// A sandboxed agent could have the copy only as its workspace, whose
	// skills and instructions the host would heed. So it has only the diff.
	if !sandboxed {
		turn.Folder = e.reviewFolder(t.ID)
		if err := p.CopyWork(ctx, t, tree, tip, turn.Folder); err != nil {
			return task.Outcome{}, err
		}
	}
	rules, err := p.Repo.HouseRules(ctx, tip)
	if err != nil {
		return task.Outcome{}, err
	}
	whole, _ := plan.Of(e.records(ctx), *t) // The review can do without the request.
	briefing := prompt.Reviewer{
		Task:         t,
		Request:      whole.Request,
		Copy:         turn.Folder,
		Instructions: rules,
		Diff:         diff,
		More:         more,
	}
	turn.Message = briefing.String()
	return task.Outcome{}, nil
}

// reviewed returns the files that a reviewer judges, and the commit that they lie on.
// If this store lacks the merge that was checked, that is the change by itself.
func reviewed(ctx context.Context, t *task.Task, p *project.Project) (gitstore.Tree, gitstore.Commit) {
	c := t.Change
	if hasProvenTree(ctx, t, p) {
		return gitstore.Tree(c.Proof.Tree), gitstore.Commit(c.Proof.Base)
	}
	return gitstore.Commit(c.Commit).Tree(), gitstore.Commit(c.Base)
}

// UnderReview returns the project and the files that the reviewer in a session is to judge.
func (e *Engine) UnderReview(ctx context.Context, key session.Key) (*project.Project, gitstore.Tree, error) {
	t, err := e.ledger.Get(ctx, key.TaskID)
	if err != nil {
		return nil, "", err
	}
	if t.ShipID() != key.ShipID || t.Stage() != task.StageReview {
		return nil, "", task.Refuse(task.WorkChanged, "that work on task %s is no longer in review", t.ID)
	}
	p, err := e.projectOf(&t)
	if err != nil {
		return nil, "", err
	}
	tree, _ := reviewed(ctx, &t, p)
	return p, tree, nil
}
