package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// landLane has tasks land one at a time on each branch, and on the branches of its plans.
func (e *Engine) landLane(t *task.Task) (string, int) {
	name := "land"
	if p := e.Projects[t.Project]; p != nil {
		name = fmt.Sprintf("land %q %q", p.Dir, p.Branch)
	}
	return e.lane(t, name, 1)
}

// land takes the next part of a landing. The intent is recorded before the branch
// moves, and what became of it is always asked of git, so a crash may come anywhere.
func (e *Engine) land(ctx context.Context, job *dispatch.Job, p *checks.Project) (task.Outcome, error) {
	t := &job.Task
	if t.Intent() != nil {
		outcome, err := e.settleLanding(ctx, t, p)
		if err == nil && !outcome.Again {
			e.notices.forget(projectScope(job), job.Began)
		}
		return outcome, err
	}
	if t.Branch != "" {
		if whole, err := e.records(ctx).Plan(t.Plan); err != nil {
			return task.Outcome{}, err
		} else if whole.PullEnded() {
			return task.Done(task.GiveUp("Its plan's pull request has ended.")), nil
		}
	}
	tip, err := p.Tip(ctx)
	if err == nil {
		err = e.checkAwaited(ctx, p, t, tip)
	}
	if err == nil {
		e.lookAhead(t, tip)
	}
	switch c := t.Change; {
	case err != nil:
		return task.Outcome{}, err
	case !p.HasContent(ctx, t):
		return findContent(ctx, p, t)
	case !c.ProvenFor(tip, e.rules(p, c)) || !p.Has(ctx, c.Proof.Tree):
		if t.Overtaken() {
			job.Report(task.Held(task.Hold{Kind: "overtaken", Reason: fmt.Sprintf(
				"%s keeps moving faster than its checks run, so the work is checked again and again. It lands as soon as the branch rests for one run of them.",
				p.Branch,
			)}, true))
		}
		return e.prove(ctx, job, p, tip)
	}
	if outcome, err := stillToMerge(ctx, t, p); err != nil || !outcome.Empty() {
		return outcome, err
	}
	approved, _ := t.Change.Approved() // No other change is in this stage.
	commit, err := p.LandingCommit(ctx, t)
	if err != nil {
		return task.Outcome{}, err
	}
	return task.Continue(task.BeginLanding(approved, commit)), nil
}

// settleLanding moves the branch as a task intends, unless that has happened or no longer may.
func (e *Engine) settleLanding(ctx context.Context, t *task.Task, p *checks.Project) (task.Outcome, error) {
	landed, tip, err := p.LandedAs(ctx, t)
	var failure error
	if _, approved := t.Change.Approved(); landed == "" && err == nil && tip == t.Landing.From && approved &&
		t.ShipID() != "" {
		if landed, failure = t.Landing.Commit, p.Advance(ctx, t); failure != nil {
			landed, _, err = p.LandedAs(context.WithoutCancel(ctx), t)
		}
	}
	switch {
	case err != nil:
		return task.Outcome{}, err // The intent stands until git can say.
	case landed != "":
		e.log.Info("landed a task", "task", t.ID, "branch", p.Branch, "commit", proof.Short(landed))
		return task.Done(task.MarkLanded(landed)), nil
	case errors.Is(failure, repo.ErrMoved):
		failure = nil
	}
	return task.Continue(task.CancelLanding()), failure
}
