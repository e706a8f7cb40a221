package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/proof"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

const maxAgentsFile = 32 << 10

func (e *Engine) folderOf(id string) string { return e.dir.Path("work", id) }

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
	p, folder := b.project, task.Folder{Gateway: e.Run.Gateway, Path: e.folderOf(b.ID)}
	tip, err := p.Tip(ctx)
	if err != nil {
		return err
	}
	if b.Folder == nil || *b.Folder != folder || !repo.Exists(folder.Path) {
		if err := e.addFolder(ctx, b.Task, p, tip); err != nil {
			return err
		}
		if _, made := job.Commit(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Housed(folder), nil }); !made {
			return dispatch.ErrMoved
		}
		*b.Task = b.Housed(folder)
	}
	b.agentsFile = p.File(ctx, tip, "AGENTS.md", maxAgentsFile)
	if b.ReworkReason != "" && b.Claim.Cause != task.Nudge && b.Claim.Cause != task.Answer {
		b.conflicts, err = p.CatchUp(ctx, b.Task, tip)
	}
	return err
}

// addFolder starts from the work that the task has had elsewhere, or else from the tip.
func (e *Engine) addFolder(ctx context.Context, t *task.Task, p *proof.Project, tip string) error {
	folder, start := e.folderOf(t.ID), tip
	if t.Folder != nil {
		begun, here, err := p.WorkSoFar(ctx, t.ID)
		if err != nil || here && begun != "" && repo.Exists(folder) {
			return err
		}
		if begun != "" {
			start = begun
		}
	}
	if err := p.AddFolder(ctx, t.ID, folder, start); err != nil {
		return err
	}
	ran, err := p.Run(ctx, folder, p.Setup...)
	// On work that is begun, a failing setup is for the worker to mend.
	if n := len(ran); err == nil && n > 0 && ran[n-1].Exit != 0 && start == tip {
		return p.Blame(&ran[n-1], true)
	}
	return err
}

// tidyFolders removes the folders of tasks that have ended, and lets go of those that another gateway is to have.
func (e *Engine) tidyFolders(ctx context.Context) {
	entries, _ := os.ReadDir(e.dir.Path("work")) // There is none before the first task.
	for _, entry := range entries {
		t, err := e.ledger.Get(ctx, entry.Name())
		if _, busy := e.inUse.Load(t.ID); err != nil || busy || e.Projects[t.Project] == nil {
			continue
		}
		p := e.Projects[t.Project]
		switch {
		case !t.Open():
			err = e.retire(ctx, &t, p)
		case !e.serves(t.Worker) && t.Status == task.Delegated && t.Folder != nil && t.Folder.Gateway == e.Run.Gateway:
			err = e.handOver(ctx, &t, p)
		}
		if err != nil && ctx.Err() == nil && e.told.first(t.ID, "untidy", &t) {
			e.log.Warn("could not put a task's folder away; trying again", "task", t.ID, "error", err)
		}
	}
}

func (e *Engine) retire(ctx context.Context, t *task.Task, p *proof.Project) error {
	// FleetMind's CLI can end a task in the middle of its landing.
	if commit := t.Landing(); commit != "" {
		if c := t.Claim; c != nil && t.Shipment.Landed == "" && time.Now().UnixMilli() < c.Due {
			return nil
		}
		tip, err := p.Tip(ctx)
		if err != nil {
			return err
		}
		landed, err := p.Contains(ctx, tip, commit)
		if err == nil {
			e.change(ctx, t.ID, func(t task.Task, op string, now time.Time) (task.Task, error) {
				if landed {
					return t.Arrived(op, now)
				}
				return t.Intending(""), nil
			})
		}
		return err
	}
	if t.Stage() == task.StageNotLanded {
		e.change(ctx, t.ID, func(t task.Task, op string, now time.Time) (task.Task, error) {
			return t.Held(task.Hold{Kind: task.NotLanded, Reason: fmt.Sprintf(
				"Another tool marked it merged, but it did not land on %s. Its work is on the branch %s.", p.Branch, repo.TaskBranch(t.ID))}, true, op, now)
		})
	}
	e.redBranch.Delete(t.ID)
	e.told.forget(t.ID, time.Now())
	_ = os.RemoveAll(e.reviewFolder(t.ID)) // It holds nothing of its own.
	return p.RemoveFolder(ctx, t, e.folderOf(t.ID))
}

// handOver keeps the folder, in case the task comes back.
func (e *Engine) handOver(ctx context.Context, t *task.Task, p *proof.Project) error {
	commit, err := repo.Capture(ctx, t)
	if err == nil {
		err = p.Share(ctx, t.ID, commit)
	}
	if err == nil {
		e.change(ctx, t.ID, func(t task.Task, _ string, _ time.Time) (task.Task, error) {
			if e.serves(t.Worker) || t.Folder.Gateway != e.Run.Gateway {
				return t, nil
			}
			return t.Housed(task.Folder{Path: t.Folder.Path}), nil
		})
	}
	return err
}

// clearCopies removes the copies of checks that a crash has left.
func (e *Engine) clearCopies() {
	copies, _ := os.ReadDir(e.dir.Path("checks")) // There is none before the first check.
	for _, entry := range copies {
		if left, _ := filepath.Match("check-*", entry.Name()); left {
			_ = os.RemoveAll(e.dir.Path("checks", entry.Name())) // The next start tries again.
		}
	}
}
