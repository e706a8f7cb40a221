package engine

import (
	"context"
	"errors"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// check proves what was shipped, or sends it back.
func (e *Engine) check(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	if !p.Repo.HasContent(ctx, &job.Task) {
		return findContent(ctx, p, &job.Task)
	}
	return e.prove(ctx, job, p, tip)
}

// findContent gets the store a shipped change that it lacks. If there is none to be had, the task goes back.
func findContent(ctx context.Context, p *project.Project, t *task.Task) (task.Outcome, error) {
	if _, err := p.Repo.OpenFolder(ctx, t); err != nil {
		return task.Outcome{}, err
	}
	var content task.Content
	var err error
	reason := "It was shipped with no folder behind it, so there is nothing to check. " +
		"Do the work in the task's own folder."
	switch {
	case t.Change != nil && t.Change.Commit != "":
		reason = "What was shipped has been lost from the gateway's disk. " +
			"See what the task's folder has, and ship again."
		content, err = p.Repo.Recall(ctx, t, t.Change.Content)
	case t.Folder != nil && t.Folder.Gateway != "": // It was shipped by a tool that cannot reach the folder.
		content, err = p.Repo.Capture(ctx, t)
	}
	if err != nil {
		return task.Outcome{}, err
	}
	if content.Commit == "" {
		return task.SendBack(reason), nil
	}
	return task.Continue(task.SetContent(content)), nil
}

// prove judges a task's change against a tip.
func (e *Engine) prove(
	ctx context.Context, job *dispatch.Job, p *project.Project, tip gitstore.Commit,
) (task.Outcome, error) {
	t := &job.Task
	if t.HouseRule() != nil && t.Change.Base != string(tip) {
		return addRuleAgain(ctx, t, p, tip)
	}
	began := time.Now()
	if err := e.recentRedBranch(t, tip); err != nil {
		return task.Outcome{}, err
	}
	content, err := contentToProve(ctx, t, p)
	if err != nil {
		return task.Outcome{}, err
	}
	landed, err := p.Repo.HasAlready(ctx, t, content, tip)
	if err != nil {
		return task.Outcome{}, err
	}
	if landed {
		return task.Done(task.FoundLanded(t.Change.Commit, string(p.Repo.Branch), string(tip))), nil
	}

	rules := e.rules(p, t.Change)
	result, err := p.Prove(ctx, t, content, tip, earlierProof(t.Change, rules))
	if err != nil {
		e.noteRedBranch(t, tip, time.Since(began), err)
		return task.Outcome{}, err
	}
	if result.Passed && len(result.Strays) == 0 && !t.Change.ByGit {
		if err := p.Repo.Share(ctx, t, content, tip); err != nil {
			return task.Outcome{}, err
		}
	}
	log := e.log.With("task", t.ID, "commit", proof.Short(result.Commit), "base", proof.Short(result.Base))
	log.Info("checked a task", "passed", result.Passed, "took", time.Since(began).Round(time.Millisecond))
	if job.Run.Step == task.StepCheck {
		e.worksAgain(job)
	}
	return task.Continue(task.SetContent(content), task.RecordProof(result, rules)), nil
}

func contentToProve(ctx context.Context, t *task.Task, p *project.Project) (task.Content, error) {
	if t.Change.Proof != nil { // Once anyone has seen the change, it stays as it is.
		return t.Change.Content, nil
	}
	return p.WithoutProducts(ctx, t)
}

// earlierProof returns the proof that a change has passed under the same rules, on whichever tip, or nil.
func earlierProof(c *task.Change, rules task.Rules) *proof.Proof {
	if c.Proof != nil && c.ProvenFor(c.Proof.Base, rules) {
		return c.Proof
	}
	return nil
}

// redBranch is a failure of the checks on the branch itself, which is not worth finding again at once.
type redBranch struct {
	ship string
	// lent counts the task's hosts. With one more, the branch may pass.
	lent  int
	tip   gitstore.Commit
	until time.Time
	err   error
}

// noteRedBranch remembers the trouble that a proof has met.
// Whatever else may mend it, looking again then takes at most a tenth of the machine's time.
func (e *Engine) noteRedBranch(t *task.Task, tip gitstore.Commit, took time.Duration, err error) {
	if _, ok := errors.AsType[*gitstore.Trouble](err); ok {
		until := time.Now().Add(10 * took)
		e.redBranches.set(t.ID, redBranch{ship: t.ShipID(), lent: len(t.Lent), tip: tip, until: until, err: err})
	}
}

// recentRedBranch returns the trouble that the same ship has just met on the same tip, or nil.
func (e *Engine) recentRedBranch(t *task.Task, tip gitstore.Commit) error {
	red, known := e.redBranches.get(t.ID)
	sameRun := red.ship == t.ShipID() && red.lent == len(t.Lent) && red.tip == tip
	if known && sameRun && time.Now().Before(red.until) {
		return red.err
	}
	return nil
}
