package engine

import (
	"context"
	"fmt"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// folderOf returns where a task is worked on, on this gateway.
func (e *Engine) folderOf(t *task.Task, p *project.Project) task.Folder {
	return task.Folder{Gateway: e.Run.Gateway, Path: p.Repo.Folder(t.ID)}
}

// prepareFolder gives the task its folder, if it has none here, and points the worker's turn at it.
// It returns what to tell the worker, or nil if the task has moved on.
func (e *Engine) prepareFolder(
	ctx context.Context, job *dispatch.Job, t *task.Task, turn *agent.Turn,
) (*prompt.Repo, error) {
	p, err := e.projectOf(t)
	if err != nil {
		return nil, err
	}
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.checkAwaited(ctx, p, t, tip); err != nil {
		return nil, err
	}
	folder := e.folderOf(t, p)
	refused, err := ensureFolder(ctx, p, t, folder, tip)
	if err != nil {
		return nil, err
	}
	_, held := job.Report(task.All(task.SetFolder(folder), task.RefusedToWorker(refused)).If(job.Run.Holds))
	if !held {
		return nil, nil
	}
	t.Folder = &folder
	t.InRepo = true

	confined := !p.Access.Unconfined
	turn.Folder = folder.Path
	turn.Instructions, err = p.Repo.HouseRules(ctx, tip) // The branch's own, which no task's change is part of.
	if err != nil {
		return nil, err
	}
	turn.Confined = confined
	about := &prompt.Repo{
		Branch:   string(p.Repo.Branch),
		Checks:   p.Policy.Checks,
		Tests:    p.Policy.Tests,
		Protect:  p.Policy.Protect,
		Services: p.Policy.Services,
		Subjects: p.Repo.Subjects(ctx),
		Confined: confined,
		Network:  p.Access.Network,
	}
	if catchesUp(t) {
		about.CaughtUp, err = p.Repo.CatchUp(ctx, t, tip)
		if err != nil {
			return nil, err
		}
	}
	about.NotUp, err = e.readyCell(ctx, p, t.ID, tip)
	if err != nil {
		return nil, err
	}
	e.worksAgain(job)
	return about, nil
}

// catchesUp reports whether a task's folder gets the branch's latest changes before this run: when
// its work was sent back, or it has waited for other work. A worker in the middle of things is left alone.
func catchesUp(t *task.Task) bool {
	cause := t.State.Claim.Cause
	sentBack := t.ReworkReason != "" && cause != task.Nudge && cause != task.Answer
	hasWaited := cause == task.Ack && len(t.After) > 0
	return sentBack || hasWaited
}

// ensureFolder keeps a whole folder, unless the task has had newer work elsewhere.
// A new folder starts from the work so far, or else from the tip. It returns the hosts that its setup was refused.
func ensureFolder(
	ctx context.Context, p *project.Project, t *task.Task, folder task.Folder, tip gitstore.Commit,
) (refused []string, err error) {
	whole, err := p.Repo.OpenFolder(ctx, t)
	if err != nil {
		return nil, err
	}
	wasElsewhere := t.Folder != nil && *t.Folder != folder
	if whole && !wasElsewhere {
		return nil, nil
	}
	if t.Folder == nil {
		return makeFolder(ctx, p, t, task.Content{Base: string(tip), Commit: string(tip)}, tip)
	}
	work, isNew, err := p.Repo.WorkSoFar(ctx, t, tip)
	if err != nil {
		return nil, err
	}
	if whole && !isNew {
		return nil, nil
	}
	return makeFolder(ctx, p, t, work, tip)
}

// makeFolder makes a task's folder with some work in it, and runs the project's setup there.
func makeFolder(
	ctx context.Context, p *project.Project, t *task.Task, work task.Content, tip gitstore.Commit,
) (refused []string, err error) {
	if len(p.Policy.Setup) == 0 {
		return nil, p.Repo.MakeFolder(ctx, t, work, nil)
	}
	err = p.Repo.MakeFolder(ctx, t, work, func() error {
		setup, err := p.Judge().RunSetup(ctx, p.Repo.Folder(t.ID))
		refused = setup.Refused
		// On work that is begun, a failing setup is for the worker to mend.
		if setup.Failed != nil && work.Commit == string(tip) {
			return p.Judge().SetupTrouble(p.Repo.Branch, setup.Failed)
		}
		return err
	})
	return refused, err
}

// checkAwaited holds a task if work that it came after has landed on its branch, and has left it again.
func (e *Engine) checkAwaited(ctx context.Context, p *project.Project, t *task.Task, tip gitstore.Commit) error {
	awaited, err := plan.Await(e.records(ctx), t)
	if err != nil {
		return err
	}
	const choices = "To go on without it: /fleetmind answer %s go ahead. " +
		"To drop this task too: /fleetmind abandon %[1]s."
	choice := fmt.Sprintf(choices, t.ID)
	for i := range awaited {
		a := &awaited[i]
		landedHere := a.Landed() != "" && a.Project == t.Project && a.Landing.Branch == string(p.Repo.Branch)
		if !landedHere || a.Merges() != "" {
			continue
		}
		if a.Lost != "" {
			return holdFor(task.AwaitedGone, "It comes after task %s, which %s. %s", a.ID, a.Lost, choice)
		}
		there, err := p.Repo.HoldsWorkOf(ctx, tip, &a.Task)
		if err != nil {
			return err
		}
		if !there {
			const reason = "It comes after task %s, whose work (%s) is no longer on %s. Put that back. %s"
			return holdFor(task.AwaitedGone, reason, a.ID, proof.Short(a.Landed()), p.Repo.Branch, choice)
		}
	}
	return nil
}
