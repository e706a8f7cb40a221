package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/confine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// compactEvery is how often each project's store is packed.
const compactEvery = 10 * time.Minute

// usingFolder wraps a step so that the task's folder and refs are not put away under it.
func (e *Engine) usingFolder(do step) step {
	return func(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
		e.inUse.Store(job, job.Task.ID)
		defer func() {
			e.inUse.Delete(job)
			if t := job.Latest(); t.Folder != nil && (!t.Open() || !e.serves(t.Worker)) {
				e.tidy.Sweep()
			}
		}()
		return do(ctx, job)
	}
}

func (e *Engine) isInUse(id string) (found bool) {
	e.inUse.Range(func(_, used any) bool {
		found = used == id
		return !found
	})
	return found
}

// tidyFolders removes the folders of tasks that have ended, and lets go of those that another gateway is to have.
func (e *Engine) tidyFolders(ctx context.Context) {
	var ids []string
	entries, _ := os.ReadDir(e.dir.Path("work")) // There is none before the first task.
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	for name, p := range e.Projects {
		if err := p.Recover(ctx); err != nil && ctx.Err() == nil && e.notices.first(name, "unrecovered", &task.Task{}) {
			e.log.Warn("could not undo a landing that was cut short; trying again", "project", name, "error", err)
		}
		ids = append(ids, p.Tasks()...)
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		t, err := e.ledger.Get(ctx, id)
		if err != nil || e.Projects[t.Project] == nil || e.isInUse(id) {
			continue
		}
		if err := e.tidyFolder(
			ctx,
			&t,
			e.Projects[t.Project].On(t.Branch),
		); err != nil && ctx.Err() == nil &&
			e.notices.first(t.ID, "untidy", &t) {
			e.log.Warn("could not put a task's folder away; trying again", "task", t.ID, "error", err)
		}
	}
}

func (e *Engine) tidyFolder(ctx context.Context, t *task.Task, p *checks.Project) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Panic{Value: value}
		}
	}()
	switch {
	case !t.Open():
		return e.retire(ctx, t, p)
	case !e.serves(t.Worker) && t.Status == task.Delegated && t.Folder != nil && t.Folder.Gateway == e.Run.Gateway:
		return e.handOver(ctx, t, p)
	}
	return nil
}

func (e *Engine) retire(ctx context.Context, t *task.Task, p *checks.Project) error {
	if t.Intent() != nil { // FleetMind's CLI has ended the task in the middle of its landing.
		if t.Folder == nil || t.Folder.Gateway != e.Run.Gateway {
			return nil // Only that gateway knows when its push is over.
		}
		outcome, err := e.settleLanding(ctx, t, p)
		e.record(ctx, t.ID, task.Run{Step: task.StepLand}.Record(outcome))
		return err
	}
	e.closeCell(t.ID)
	saved, err := p.SaveWork(ctx, t)
	if err != nil {
		return err
	}
	if hold, needed := lastNotice(t, p, saved); needed {
		if _, err := e.ledger.Update(ctx, t.ID, task.Held(hold, true)); err != nil {
			return err
		}
	}
	e.redBranch.Delete(t.ID)
	e.notices.forget(t.ID, time.Now())
	_ = confine.RemoveAll(e.reviewFolder(t.ID)) // It holds nothing of its own.
	return p.RemoveFolder(ctx, t.ID, len(saved.OnlyInFolder) > 0)
}

// lastNotice says where an ended task's work is, if that is not where the person would look.
func lastNotice(t *task.Task, p *checks.Project, saved repo.Saved) (hold task.Hold, needed bool) {
	if only := saved.OnlyInFolder; len(only) > 0 {
		hold = task.Hold{
			Kind:  task.FolderKept,
			Words: text.Some(only, len(only), 20),
			Reason: fmt.Sprintf(
				"Its folder is kept as %s, since it has the only copy of the files below. Remove it when you no longer need them.",
				p.KeptFolder(t.ID),
			),
		}
	}
	if t.Stage() == task.StageNotLanded {
		where := "It has no work that the branch lacks."
		if saved.Branch != "" {
			where = fmt.Sprintf("Its work is on the branch %s.", saved.Branch)
		}
		hold.Kind, hold.Reason = task.NotLanded, strings.TrimSpace(
			fmt.Sprintf(
				"Another tool marked it merged, but it did not land on %s. %s %s",
				p.Branch,
				where,
				hold.Reason,
			),
		)
	}
	return hold, hold.Kind != "" && t.State.Hold == nil
}

// handOver keeps the folder, in case the task comes back.
func (e *Engine) handOver(ctx context.Context, t *task.Task, p *checks.Project) error {
	err := p.HandOver(ctx, t)
	if err == nil {
		e.record(ctx, t.ID, task.SetFolder(task.Folder{Path: t.Folder.Path}).If(func(t *task.Task) bool {
			return !e.serves(t.Worker) && t.Folder.Gateway == e.Run.Gateway
		}))
	}
	return err
}

// clearLeftovers removes the copies and the locks that a crash has left.
func (e *Engine) clearLeftovers() {
	copies, _ := os.ReadDir(e.dir.Path("checks")) // There is none before the first check.
	for _, entry := range copies {
		if left, _ := filepath.Match("check-*", entry.Name()); left {
			_ = confine.RemoveAll(e.dir.Path("checks", entry.Name())) // The next start tries again.
		}
	}
	for _, p := range e.Projects {
		p.ClearLocks()
	}
}

// compactStores runs apart from the chores, since packing a large store takes minutes.
func (e *Engine) compactStores(ctx context.Context) {
	for len(e.Projects) > 0 && inbox.Sleep(ctx, compactEvery) {
		for name, p := range e.Projects {
			if err := p.Compact(ctx); err != nil && ctx.Err() == nil {
				e.log.Warn("could not pack a project's store", "project", name, "error", err)
			}
		}
	}
}
