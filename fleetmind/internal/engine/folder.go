package engine

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

const maxAgentsFile = 32 << 10

// prepare readies a task's folder for a turn, or else holds up the task.
func (e *Engine) prepare(ctx context.Context, job *dispatch.Job, turn *agent.Turn, b *briefing) (ready bool) {
	var err error
	if b.project, err = e.project(b.Task); err == nil {
		err = e.house(ctx, job, b)
	}
	if err != nil {
		e.holdUp(ctx, job, err)
		return false
	}
	e.told.forget(projectScope(job), job.Began)
	turn.Folder = b.Folder.Path
	return ctx.Err() == nil
}

// house gives the task its folder, if it has none here. Work that was sent back gets the branch's latest changes.
func (e *Engine) house(ctx context.Context, job *dispatch.Job, b *briefing) error {
	p := b.project
	folder := task.Folder{Gateway: e.Run.Gateway, Path: p.Folder(b.ID)}
	tip, err := p.Tip(ctx)
	if err != nil {
		return err
	}
	if err := e.checkAwaited(ctx, p, b.Task, tip); err != nil {
		return err
	}
	if err := ensureFolder(ctx, p, b.Task, folder, tip); err != nil {
		return err
	}
	if _, made := job.Commit(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Housed(folder), nil }); !made {
		return dispatch.ErrMoved
	}
	*b.Task = b.Housed(folder)
	b.agentsFile = p.File(ctx, tip, "AGENTS.md", maxAgentsFile)
	if b.ReworkReason != "" && b.Claim.Cause != task.Nudge && b.Claim.Cause != task.Answer {
		b.caughtUp, err = p.CatchUp(ctx, b.Task, tip)
	}
	return err
}

// ensureFolder keeps a whole folder, unless the task has had newer work elsewhere. A new one starts from the work so far, or else from the tip.
func ensureFolder(ctx context.Context, p *checks.Project, t *task.Task, folder task.Folder, tip string) error {
	whole, err := p.OpenFolder(ctx, t)
	if err != nil || whole && (t.Folder == nil || *t.Folder == folder) {
		return err
	}
	work := task.Change{Base: tip, Commit: tip}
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
		ran, err := p.Run(ctx, folder.Path, p.Setup...)
		// On work that is begun, a failing setup is for the worker to mend.
		if n := len(ran); err == nil && ran[n-1].Exit != 0 && work.Commit == tip {
			return p.Blame(&ran[n-1], true)
		}
		return err
	})
}

// checkAwaited returns a Trouble if work that the task came after has landed on its branch, and has left it again.
func (e *Engine) checkAwaited(ctx context.Context, p *checks.Project, t *task.Task, tip string) error {
	awaited, err := e.awaited.read(ctx, e.ledger, t.After, 0)
	for i := range awaited {
		a := &awaited[i]
		if a.Landed() == "" || a.Project != t.Project || a.Shipment.Proof.Branch != p.Branch {
			continue
		}
		if there, err := p.HoldsWorkOf(ctx, tip, a); err != nil {
			return err
		} else if !there {
			return repo.Troubled(task.AwaitedGone, "", "It comes after task %s, whose work (%s) is no longer on %s. Put that back. "+
				"To go on without it: /fleetmind answer %s go ahead. To drop this task too: /fleetmind abandon %[4]s.", a.ID, task.Short(a.Landed()), p.Branch, t.ID)
		}
	}
	return err
}
