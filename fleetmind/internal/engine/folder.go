package engine

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

const maxAgentsFile = 32 << 10

// instructions returns the branch's own, which no task's change is part of.
func instructions(ctx context.Context, p *checks.Project, tip string) string {
	return p.File(ctx, tip, "AGENTS.md", maxAgentsFile)
}

// prepareFolder gives the task its folder, if it has none here. Work that was sent back, or has waited for other
// work, gets the branch's latest changes. It returns what to tell the worker, or nil if the task has moved on.
func (e *Engine) prepareFolder(
	ctx context.Context,
	job *dispatch.Job,
	t *task.Task,
	turn *agent.Turn,
) (*prompt.Repo, error) {
	p, err := e.project(t)
	if err != nil {
		return nil, err
	}
	folder := task.Folder{Gateway: e.Run.Gateway, Path: p.Folder(t.ID)}
	tip, err := p.Tip(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.checkAwaited(ctx, p, t, tip); err != nil {
		return nil, err
	}
	if err := ensureFolder(ctx, p, t, folder, tip); err != nil {
		return nil, err
	}
	if _, held := job.Report(task.SetFolder(folder).If(job.Run.Holds)); !held {
		return nil, nil
	}
	t.Folder, t.InRepo = &folder, true
	about := &prompt.Repo{
		Branch:   p.Branch,
		Checks:   p.Checks,
		Tests:    p.Tests,
		Protect:  p.Protect,
		Confined: !p.Unconfined,
	}
	turn.Folder, turn.Instructions, turn.Confined = folder.Path, instructions(ctx, p, tip), !p.Unconfined
	if cause := t.State.Claim.Cause; t.ReworkReason != "" && cause != task.Nudge && cause != task.Answer ||
		cause == task.Ack && len(t.After) > 0 {
		if about.CaughtUp, err = p.CatchUp(ctx, t, tip); err != nil {
			return nil, err
		}
	}
	if !p.Unconfined { // If this machine cannot confine the worker, it is not woken.
		if _, err := e.cell(ctx, p, t.ID, folder.Path); err != nil {
			return nil, err
		}
	}
	e.notices.forget(projectScope(job), job.Began)
	return about, nil
}

// ensureFolder keeps a whole folder, unless the task has had newer work elsewhere. A new one starts from the work so far, or else from the tip.
func ensureFolder(ctx context.Context, p *checks.Project, t *task.Task, folder task.Folder, tip string) error {
	whole, err := p.OpenFolder(ctx, t)
	if err != nil || whole && (t.Folder == nil || *t.Folder == folder) {
		return err
	}
	work := task.Content{Base: tip, Commit: tip}
	if t.Folder != nil {
		var isNew bool
		if work, isNew, err = p.WorkSoFar(ctx, t, tip); err != nil || whole && !isNew {
			return err
		}
	}
	if len(p.Setup) == 0 {
		return p.MakeFolder(ctx, t, work, nil)
	}
	return p.MakeFolder(ctx, t, work, func() error {
		ran, err := p.Run(ctx, checks.ForWorker, folder.Path, p.Setup...)
		// On work that is begun, a failing setup is for the worker to mend.
		if n := len(ran); err == nil && ran[n-1].Exit != 0 && work.Commit == tip {
			return p.Blame(&ran[n-1], true)
		}
		return err
	})
}

// checkAwaited returns a Trouble if work that the task came after has landed on its branch, and has left it again.
func (e *Engine) checkAwaited(ctx context.Context, p *checks.Project, t *task.Task, tip string) error {
	awaited, err := plan.Await(e.records(ctx), t)
	for i := range awaited {
		a := &awaited[i]
		if a.Landed() == "" || a.Project != t.Project || a.Landing.Branch != p.Branch || a.Merges() != "" {
			continue
		}
		const choice = "To go on without it: /fleetmind answer %s go ahead. To drop this task too: /fleetmind abandon %[1]s."
		if a.Lost != "" {
			return repo.Troubled(
				task.AwaitedGone,
				"",
				"It comes after task %s, which %s. %s",
				a.ID,
				a.Lost,
				fmt.Sprintf(choice, t.ID),
			)
		} else if there, err := p.HoldsWorkOf(ctx, tip, &a.Task); err != nil {
			return err
		} else if !there {
			return repo.Troubled(
				task.AwaitedGone,
				"",
				"It comes after task %s, whose work (%s) is no longer on %s. Put that back. %s",
				a.ID,
				proof.Short(a.Landed()),
				p.Branch,
				fmt.Sprintf(choice, t.ID),
			)
		}
	}
	return err
}
