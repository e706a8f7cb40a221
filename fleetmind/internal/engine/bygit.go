package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// byGit is the work of an undo or a merge, until a worker is needed.
func (e *Engine) byGit(ctx context.Context, job *dispatch.Job, p *checks.Project) (task.Outcome, error) {
	t := &job.Task
	tip, err := p.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	if outcome, err := stillToMerge(ctx, t, p); err != nil || !outcome.Empty() {
		return outcome, err
	}
	content, conflicts, err := p.Make(ctx, t, tip)
	if err != nil {
		return task.Outcome{}, err
	}
	// It has no folder yet, but what git has made is in this gateway's store.
	return task.Done(
		task.All(
			task.SetFolder(task.Folder{Gateway: e.Run.Gateway, Path: p.Folder(t.ID)}),
			task.MadeByGit(content, conflicts),
		),
	), nil
}

// stillToMerge ends a merge of a commit that the person has since taken off its branch, and so would not want back.
func stillToMerge(ctx context.Context, t *task.Task, p *checks.Project) (task.Outcome, error) {
	if t.Merges() == "" {
		return task.Outcome{}, nil
	}
	tip, err := p.TipOf(ctx, t.Git.From)
	if err != nil {
		return task.Outcome{}, err
	}
	if there, err := p.Contains(ctx, tip, t.Merges()); there || err != nil {
		return task.Outcome{}, err
	}
	return task.Done(task.GiveUp(t.Git.From + " no longer has the commit that it was to merge.")), nil
}

// keepUp has a task that is about to begin wait for a merge, if its branch lacks commits of the one that it follows.
// It waits only once, or a busy branch could keep it from ever starting.
func (e *Engine) keepUp(ctx context.Context, job *dispatch.Job, p *checks.Project) (task.Outcome, error) {
	t := &job.Task
	if t.Folder != nil || t.Followed || t.Git != nil {
		return task.Outcome{}, nil
	}
	follow := p.Follow
	if awaited, err := plan.Await(e.records(ctx), t); err != nil {
		return task.Outcome{}, err
	} else if slices.ContainsFunc(awaited, func(a task.Awaiting) bool { return a.Project == t.Project && a.Branch != t.Branch }) {
		follow = cmp.Or(follow, p.Start) // Another plan's work has been merged there.
	}
	if follow == "" {
		return task.Outcome{}, nil
	}
	tip, err := p.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	followed, err := p.TipOf(ctx, follow)
	if err != nil {
		return task.Outcome{}, err
	}
	if upToDate, err := p.Contains(ctx, tip, followed); upToDate || err != nil {
		return task.Outcome{}, err
	}
	merge, err := e.mergeTask(ctx, plan.Merge(t, p.Branch, follow, followed))
	if err != nil || merge.Ended() {
		return task.Outcome{}, err
	}
	return task.Done(task.WaitsForMerge(merge.ID)), nil
}

// mergeTask returns the merge that is under way on a branch, or else makes the one that a draft asks for.
func (e *Engine) mergeTask(ctx context.Context, d task.Draft) (task.Task, error) {
	e.merging.Lock()
	defer e.merging.Unlock()
	if t, err := e.ledger.Get(ctx, d.ID); !errors.Is(err, task.NoSuchTask) {
		return t, err
	}
	open, err := e.ledger.List(ctx, ledger.Query{Project: d.Project, Limit: newest})
	if err != nil {
		return task.Task{}, err
	} else if i := slices.IndexFunc(open, func(t task.Task) bool { return t.Merges() != "" && (d.Into == "" || t.Plan == d.Into) }); i >= 0 {
		return open[i], nil
	}
	t, _, err := e.ledger.Delegate(ctx, task.Service(), d)
	return t, err
}

// findLandedByHand records the tasks that wait for a sign-off, and whose change a person has put on the branch themselves.
func (e *Engine) findLandedByHand(ctx context.Context) bool {
	for name, p := range e.Projects {
		var tip string
		e.offer(
			ctx,
			ledger.Query{Statuses: []task.Status{task.Shipped}, Project: name, Limit: newest},
			func(t *task.Task) (none task.Event) {
				if t.Stage() != task.StageSignoff || !t.InRepo || t.Branch != "" || !e.serves(t.Worker) || !e.here(t) {
					return none
				} else if tip == "" {
					tip, _ = p.Tip(ctx) // Its landing will say what is wrong.
				}
				if tip == "" || tip == t.Change.Proof.Base || !e.notices.first(t.ID, "compared with "+tip, t) {
					return none
				} else if there, _ := p.HasAlready(ctx, t, t.Change.Content, tip); !there {
					return none
				}
				return task.FoundLanded(t.Change.Commit, p.Branch, tip)
			},
		)
	}
	return true
}
