package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// byGit is the work of an undo or a merge, until a worker is needed, and that of a house rule.
func (e *Engine) byGit(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	t := &job.Task
	if t.HouseRule() != nil {
		return e.addRule(ctx, job, p)
	}
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	givenUp, err := giveUpStaleMerge(ctx, t, p)
	if err != nil || !givenUp.Empty() {
		return givenUp, err
	}
	content, conflicts, err := p.Repo.Make(ctx, t, tip)
	if err != nil {
		return task.Outcome{}, err
	}
	// It has no folder yet, but what git has made is in this gateway's store.
	return task.Done(task.All(task.SetFolder(e.folderOf(t, p)), task.MadeByGit(content, conflicts))), nil
}

// giveUpStaleMerge ends a merge of a commit that the person has since taken off its branch, and so would not want back.
func giveUpStaleMerge(ctx context.Context, t *task.Task, p *project.Project) (task.Outcome, error) {
	if t.Merges() == "" {
		return task.Outcome{}, nil
	}
	tip, err := p.Repo.Line().TipOf(ctx, gitstore.Branch(t.Git.From))
	if err != nil {
		return task.Outcome{}, err
	}
	stillThere, err := p.Repo.Store().Contains(ctx, tip, gitstore.Commit(t.Merges()))
	if err != nil || stillThere {
		return task.Outcome{}, err
	}
	return task.Done(task.GiveUp(t.Git.From + " no longer has the commit that it was to merge.")), nil
}

// keepUp has a task that is about to begin wait for a merge, if its branch lacks commits of the one that it follows.
// It waits only once, or a busy branch could keep it from ever starting.
func (e *Engine) keepUp(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	t := &job.Task
	if t.Folder != nil || t.Followed || t.Git != nil {
		return task.Outcome{}, nil
	}
	follow, err := e.branchToFollow(ctx, t, p)
	if err != nil || follow == "" {
		return task.Outcome{}, err
	}
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	followed, err := p.Repo.Line().TipOf(ctx, follow)
	if err != nil {
		return task.Outcome{}, err
	}
	upToDate, err := p.Repo.Store().Contains(ctx, tip, followed)
	if err != nil || upToDate {
		return task.Outcome{}, err
	}
	merge, err := e.mergeTask(ctx, plan.Merge(t, string(p.Repo.Branch), string(follow), string(followed)))
	if err != nil || merge.Ended() {
		return task.Outcome{}, err
	}
	return task.Done(task.WaitsForMerge(merge.ID)), nil
}

// branchToFollow returns the branch whose commits a task must start from, besides its own, or "".
func (e *Engine) branchToFollow(ctx context.Context, t *task.Task, p *project.Project) (gitstore.Branch, error) {
	awaited, err := plan.Await(e.records(ctx), t)
	if err != nil {
		return "", err
	}
	ofAnotherPlan := func(a task.Awaiting) bool { return a.Project == t.Project && a.Branch != t.Branch }
	if slices.ContainsFunc(awaited, ofAnotherPlan) { // That work has been merged where this plan started.
		return cmp.Or(p.Follow, p.Repo.Start), nil
	}
	return p.Follow, nil
}

// mergeTask returns the merge that is under way on a branch, or else makes the one that a draft asks for.
func (e *Engine) mergeTask(ctx context.Context, d task.Draft) (task.Task, error) {
	e.merging.Lock()
	defer e.merging.Unlock()
	existing, err := e.ledger.Get(ctx, d.ID)
	if !errors.Is(err, task.NoSuchTask) {
		return existing, err
	}
	open, err := e.ledger.List(ctx, ledger.Query{Project: d.Project, Limit: newest})
	if err != nil {
		return task.Task{}, err
	}
	for _, t := range open {
		if t.Merges() != "" && (d.Into == "" || t.Plan == d.Into) {
			return t, nil
		}
	}
	made, _, err := e.ledger.Delegate(ctx, task.Service(), d)
	return made, err
}

// findLandedByHand records the tasks that wait for a sign-off, and whose change a person has put on the branch.
func (e *Engine) findLandedByHand(ctx context.Context) error {
	for name, p := range e.Projects {
		tip := sync.OnceValues(func() (gitstore.Commit, error) { return p.Repo.Tip(ctx) })
		query := ledger.Query{Statuses: []task.Status{task.Shipped}, Project: name, Limit: newest}
		err := e.offer(ctx, query, func(t *task.Task) task.Event {
			awaitsSignoff := t.Stage() == task.StageSignoff && t.InRepo && t.Branch == ""
			if !awaitsSignoff || !e.serves(t.Worker) || !e.isHere(t) {
				return task.Event{}
			}
			commit, err := tip()
			if err != nil { // Its landing will say what is wrong.
				return task.Event{}
			}
			return e.landedByHand(ctx, t, p, commit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// landedByHand returns the event for a task whose change a tip has. It compares each task with each tip once.
func (e *Engine) landedByHand(ctx context.Context, t *task.Task, p *project.Project, tip gitstore.Commit) task.Event {
	if string(tip) == t.Change.Proof.Base {
		return task.Event{}
	}
	first := e.told.claim(t.ID, "compared with "+string(tip), t)
	if !first {
		return task.Event{}
	}
	there, err := p.Repo.HasAlready(ctx, t, t.Change.Content, tip)
	if err != nil || !there {
		return task.Event{}
	}
	return task.FoundLanded(t.Change.Commit, string(p.Repo.Branch), string(tip))
}

// findUndone marks the undone work that the landing of its revert has not: after a crash, or from an earlier release.
func (e *Engine) findUndone(ctx context.Context) error {
	var reverts []task.Task
	seen := 0
	for t, err := range e.ledger.Each(ctx, ledger.Query{Statuses: []task.Status{task.Merged}, Limit: newest}) {
		if err != nil {
			return err
		}
		if t.Git != nil && len(t.Git.Undo) > 0 {
			reverts = append(reverts, t)
		}
		seen++
		if seen == newest {
			break
		}
	}
	for i := range reverts {
		if err := e.ledger.MarkUndone(ctx, &reverts[i]); err != nil {
			return err
		}
	}
	return nil
}
