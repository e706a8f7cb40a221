package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/internal/taskgit"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
	"github.com/clawcrew/clawcrew/tools/verify/sandbox"
)

// compactEvery is how often each project's store is packed.
const compactEvery = 10 * time.Minute

// usingFolder wraps a step so that the task's folder and refs are not put away under it.
func (e *Engine) usingFolder(do step) step {
	return func(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
		e.usingFolders.set(job, job.Task.ID)
		defer func() {
			e.usingFolders.delete(job)
			if t := job.Latest(); e.doneWithFolder(&t) {
				e.choreMail.Sweep()
			}
		}()
		return do(ctx, job)
	}
}

// doneWithFolder reports whether a task has a folder that this gateway has no more use for.
func (e *Engine) doneWithFolder(t *task.Task) bool {
	return t.Folder != nil && (!t.Open() || !e.serves(t.Worker))
}

func (e *Engine) folderInUse(id string) bool {
	for _, used := range e.usingFolders.all {
		if used == id {
			return true
		}
	}
	return false
}

// tidyFolders removes the folders of tasks that have ended, and lets go of those that another gateway is to have.
func (e *Engine) tidyFolders(ctx context.Context) {
	for name, p := range e.Projects {
		err := p.Repo.Store().Recover(ctx)
		if err != nil && ctx.Err() == nil {
			e.warnOnce(name, "could not undo a landing that was cut short; trying again", "project", name, "error", err)
		}
	}
	for _, id := range e.tasksWithFiles() {
		t, err := e.ledger.Get(ctx, id)
		if err != nil || e.folderInUse(id) {
			continue
		}
		if p := e.Projects[t.Project]; p != nil {
			err = e.tidyFolder(ctx, &t, p.ForPlanBranch(t.Branch))
		} else {
			err = e.keepOrphanedFolder(ctx, &t)
		}
		if err != nil && ctx.Err() == nil {
			e.warnOnce(t.ID, "could not put a task's folder away; trying again", "task", t.ID, "error", err)
		}
	}
}

// tidyOrphans is the chore of a gateway whose last project has been removed.
func (e *Engine) tidyOrphans(ctx context.Context) error {
	e.tidyFolders(ctx)
	return nil
}

// keepOrphanedFolder sets aside the folder of an ended task whose project is no longer in the config, and says so.
// With no repository, its work can go on no branch.
func (e *Engine) keepOrphanedFolder(ctx context.Context, t *task.Task) error {
	if t.Open() || t.Intent() != nil {
		return nil
	}
	repo := taskgit.Repo{Home: string(e.dir), Project: t.Project}
	if _, err := os.Stat(repo.Folder(t.ID)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	e.closeCell(t.ID)
	kept := repo.KeptFolder(t.ID)
	const reason = "Its project %s is no longer in the config, so nothing from its folder could be saved on a branch. " +
		"The folder is kept as %s. Remove it when you no longer need it."
	hold := task.Hold{Kind: task.FolderKept, Reason: fmt.Sprintf(reason, text.Name(t.Project), kept)}
	if _, err := e.ledger.Update(ctx, t.ID, task.Held(hold, true)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(kept), 0o700); err != nil {
		return err
	}
	return os.Rename(repo.Folder(t.ID), kept)
}

// tasksWithFiles returns the ids of the tasks that have a folder here, or anything in a store.
func (e *Engine) tasksWithFiles() (ids []string) {
	entries, _ := os.ReadDir(e.dir.Path("work")) // There is none before the first task.
	for _, entry := range entries {
		ids = append(ids, entry.Name())
	}
	for _, p := range e.Projects {
		ids = append(ids, p.Repo.Store().OpenIDs()...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// tidyFolder keeps a panic to its own task.
func (e *Engine) tidyFolder(ctx context.Context, t *task.Task, p *project.Project) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = dispatch.Panic{Value: value}
		}
	}()
	if !t.Open() {
		return e.retire(ctx, t, p)
	}
	if e.hasFolder(t) && t.Status == task.Delegated && !e.serves(t.Worker) {
		return e.handOver(ctx, t, p)
	}
	return nil
}

// hasFolder reports whether the task's record says that its folder is on this gateway.
func (e *Engine) hasFolder(t *task.Task) bool {
	return t.Folder != nil && t.Folder.Gateway == e.Run.Gateway
}

// retire saves what an ended task has not landed, and then removes all that we have of it.
func (e *Engine) retire(ctx context.Context, t *task.Task, p *project.Project) error {
	if t.Intent() != nil {
		return e.finishOrphanedLanding(ctx, t, p)
	}
	e.closeCell(t.ID)
	saved, err := p.Repo.SaveWork(ctx, t)
	if err != nil {
		return err
	}
	if hold, needed := lastNotice(t, p, saved); needed {
		if _, err := e.ledger.Update(ctx, t.ID, task.Held(hold, true)); err != nil {
			return err
		}
	}
	if err := e.deleteRemoteBranches(ctx, t, p); err != nil {
		return err
	}
	e.redBranches.delete(t.ID)
	e.told.forget(t.ID, time.Now())
	_ = sandbox.RemoveAll(e.reviewFolder(t.ID)) // It holds nothing of its own.
	return p.Repo.RemoveFolder(ctx, t.ID, len(saved.OnlyInFolder) > 0)
}

// deleteRemoteBranches does not keep a task's folder for a remote that forbids deleting a branch.
func (e *Engine) deleteRemoteBranches(ctx context.Context, t *task.Task, p *project.Project) error {
	err := p.Repo.DeleteRemoteBranches(ctx, t)
	trouble, isTrouble := errors.AsType[*gitstore.Trouble](err)
	if isTrouble && trouble.Kind == gitstore.PushRefused {
		e.log.Warn("a landed task's branch stays in the remote", "task", t.ID, "error", err)
		return nil
	}
	return err
}

// finishOrphanedLanding is for a task that FleetMind's CLI has ended in the middle of its landing.
func (e *Engine) finishOrphanedLanding(ctx context.Context, t *task.Task, p *project.Project) error {
	if !e.hasFolder(t) {
		return nil // Only that gateway knows when its push is over.
	}
	outcome, err := e.finishLanding(ctx, t, p)
	e.record(ctx, t.ID, task.Run{Step: task.StepLand}.Record(outcome))
	return err
}

// lastNotice says where an ended task's work is, if that is not where the person would look.
func lastNotice(t *task.Task, p *project.Project, saved gitstore.Saved) (hold task.Hold, needed bool) {
	if only := saved.OnlyInFolder; len(only) > 0 {
		const reason = "Its folder is kept as %s, since it has the only copy of the files below. " +
			"Remove it when you no longer need them."
		hold.Kind = task.FolderKept
		hold.Reason = fmt.Sprintf(reason, p.Repo.KeptFolder(t.ID))
		hold.Words = text.Some(only, len(only), 20)
	}
	if t.Stage() == task.StageNotLanded {
		where := "It has no work that the branch lacks."
		if saved.Branch != "" {
			where = fmt.Sprintf("Its work is on the branch %s.", saved.Branch)
		}
		const reason = "Another tool marked it merged, but it did not land on %s. %s %s"
		hold.Kind = task.NotLanded
		hold.Reason = strings.TrimSpace(fmt.Sprintf(reason, p.Repo.Branch, where, hold.Reason))
	}
	return hold, hold.Kind != "" && t.State.Hold == nil
}

// handOver shares a task's work with the gateway that is to have it. The folder stays, in case the task comes back.
func (e *Engine) handOver(ctx context.Context, t *task.Task, p *project.Project) error {
	if err := p.Repo.HandOver(ctx, t); err != nil {
		return err
	}
	stillLeaving := func(now *task.Task) bool { return !e.serves(now.Worker) && e.hasFolder(now) }
	e.record(ctx, t.ID, task.SetFolder(task.Folder{Path: t.Folder.Path}).If(stillLeaving))
	return nil
}

// clearLeftovers removes the copies and the locks that a crash has left.
func (e *Engine) clearLeftovers() {
	judge.RemoveCopies(string(e.dir))
	for _, p := range e.Projects {
		p.Repo.Store().ClearLocks()
	}
}

// compactStores runs apart from the chores, since packing a large store takes minutes.
func (e *Engine) compactStores(ctx context.Context) {
	for len(e.Projects) > 0 && inbox.Sleep(ctx, compactEvery) {
		for name, p := range e.Projects {
			err := p.Repo.Store().Compact(ctx)
			if err != nil && ctx.Err() == nil {
				e.log.Warn("could not pack a project's store", "project", name, "error", err)
			}
		}
	}
}
