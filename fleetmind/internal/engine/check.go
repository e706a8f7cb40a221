package engine

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// check proves what was shipped, or sends it back.
func (e *Engine) check(ctx context.Context, job *dispatch.Job, p *checks.Project) (task.Outcome, error) {
	tip, err := p.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	} else if !p.HasContent(ctx, &job.Task) {
		return findContent(ctx, p, &job.Task)
	}
	return e.prove(ctx, job, p, tip)
}

// findContent gets the store a shipped change that it lacks. If there is none to be had, the task goes back.
func findContent(ctx context.Context, p *checks.Project, t *task.Task) (task.Outcome, error) {
	if _, err := p.OpenFolder(ctx, t); err != nil {
		return task.Outcome{}, err
	}
	var c task.Content
	var err error
	reason := "It was shipped with no folder behind it, so there is nothing to check. Do the work in the task's own folder."
	if t.Change != nil && t.Change.Commit != "" {
		reason = "What was shipped has been lost from the gateway's disk. See what the task's folder has, and ship again."
		c, err = p.Recall(ctx, t, t.Change.Content)
	} else if t.Folder != nil && t.Folder.Gateway != "" { // It was shipped by a tool that cannot reach the folder.
		c, err = p.Capture(ctx, t)
	}
	if err != nil {
		return task.Outcome{}, err
	} else if c.Commit == "" {
		return task.SendBack(reason), nil
	}
	return task.Continue(task.SetContent(c)), nil
}

// redBranch is a failure of the checks on the branch itself, which is not worth finding again at once.
type redBranch struct {
	ship, tip string
	until     time.Time
	err       error
}

// prove judges a task's change against a tip.
func (e *Engine) prove(
	ctx context.Context,
	job *dispatch.Job,
	p *checks.Project,
	tip string,
) (_ task.Outcome, err error) {
	t, began := &job.Task, time.Now()
	if known, ok := e.redBranch.Load(t.ID); ok {
		if red := known.(redBranch); red.ship == t.ShipID() && red.tip == tip && began.Before(red.until) {
			return task.Outcome{}, red.err
		}
	}
	content := t.Change.Content
	if t.Change.Proof == nil { // Once anyone has seen the change, it stays as it is.
		if content, err = p.WithoutProducts(ctx, t); err != nil {
			return task.Outcome{}, err
		}
	}
	if there, err := p.HasAlready(ctx, t, content, tip); err != nil {
		return task.Outcome{}, err
	} else if there {
		return task.Done(task.FoundLanded(t.Change.Commit, p.Branch, tip)), nil
	}
	var earlier *proof.Proof
	if c := t.Change; c.Proof != nil && c.ProvenFor(c.Proof.Base, e.rules(p, t.Change)) {
		earlier = c.Proof
	}
	proven, err := p.Prove(ctx, t, content, tip, earlier)
	if _, trouble := errors.AsType[*repo.Trouble](err); trouble {
		// Whatever else may mend it, looking takes at most a tenth of the machine's time.
		e.redBranch.Store(t.ID, redBranch{t.ShipID(), tip, time.Now().Add(10 * time.Since(began)), err})
	}
	if share := p.Share; err == nil && proven.Passed && len(proven.Strays) == 0 && !t.Change.ByGit {
		if t.Branch != "" { // The forge would run its CI on each task's branch, and keep them all.
			share = p.ShareHere
		}
		_, err = share(ctx, t, content, tip)
	}
	if err != nil {
		return task.Outcome{}, err
	}
	e.log.Info(
		"checked a task",
		"task",
		t.ID,
		"commit",
		proof.Short(proven.Commit),
		"base",
		proof.Short(tip),
		"passed",
		proven.Passed,
		"took",
		time.Since(began).Round(time.Millisecond),
	)
	if job.Run.Step == task.StepCheck {
		e.notices.forget(projectScope(job), job.Began)
	}
	return task.Continue(task.SetContent(content), task.RecordProof(proven, e.rules(p, t.Change))), nil
}
