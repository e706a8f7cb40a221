package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// landLane has tasks land one at a time on each branch, and on the branches of its plans.
func (e *Engine) landLane(t *task.Task) (string, int) {
	name := "land"
	if p := e.Projects[t.Project]; p != nil {
		name = fmt.Sprintf("land %q %q", p.Repo.Dir, p.Repo.Branch)
	}
	return e.lane(t, name, 1)
}

// land takes the next part of a landing. The intent is recorded before the branch
// moves, and what became of it is always asked of git, so a crash may come anywhere.
func (e *Engine) land(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	if job.Task.Intent() == nil {
		return e.beginLanding(ctx, job, p)
	}
	outcome, err := e.finishLanding(ctx, &job.Task, p)
	if err == nil && !outcome.Again {
		e.worksAgain(job)
	}
	return outcome, err
}

// beginLanding records the intent to move the branch, once the change is proven on its tip.
func (e *Engine) beginLanding(ctx context.Context, job *dispatch.Job, p *project.Project) (task.Outcome, error) {
	t := &job.Task
	givenUp, err := e.giveUpAfterPullRequest(ctx, t)
	if err != nil || !givenUp.Empty() {
		return givenUp, err
	}
	tip, err := p.Repo.Tip(ctx)
	if err != nil {
		return task.Outcome{}, err
	}
	if err := e.checkAwaited(ctx, p, t, tip); err != nil {
		return task.Outcome{}, err
	}
	e.lookAhead(t, tip)
	if !p.Repo.HasContent(ctx, t) {
		return findContent(ctx, p, t)
	}
	proven := t.Change.ProvenFor(string(tip), e.rules(p, t.Change)) && hasProvenTree(ctx, t, p)
	if !proven {
		if t.Overtaken() {
			job.Report(task.Held(overtaken(p.Repo.Branch), true))
		}
		return e.prove(ctx, job, p, tip)
	}
	givenUp, err = giveUpStaleMerge(ctx, t, p)
	if err != nil || !givenUp.Empty() {
		return givenUp, err
	}
	approved, _ := t.Change.Approved() // No other change is in this stage.
	commit, err := p.Repo.LandingCommit(ctx, t)
	if err != nil {
		return task.Outcome{}, err
	}
	return task.Continue(task.BeginLanding(approved, string(commit))), nil
}

// hasProvenTree reports whether this gateway's store has the merge that a task's checks ran on.
func hasProvenTree(ctx context.Context, t *task.Task, p *project.Project) bool {
	return p.Repo.Store().HasTree(ctx, gitstore.Tree(t.Change.Proof.Tree))
}

func overtaken(branch gitstore.Branch) task.Hold {
	const reason = "%s keeps moving faster than its checks run, so the work is checked again and again. " +
		"It lands as soon as the branch rests for one run of them."
	return task.Hold{Kind: task.Overtaken, Reason: fmt.Sprintf(reason, branch)}
}

// giveUpAfterPullRequest ends a task whose plan's pull request has been merged or closed.
func (e *Engine) giveUpAfterPullRequest(ctx context.Context, t *task.Task) (task.Outcome, error) {
	if t.Branch == "" {
		return task.Outcome{}, nil
	}
	whole, err := e.records(ctx).Plan(t.Plan)
	if err != nil || !whole.PullEnded() {
		return task.Outcome{}, err
	}
	return task.Done(task.GiveUp("Its plan's pull request has ended.")), nil
}

// finishLanding moves the branch as a task intends, unless that has happened or no longer may.
// After an error of git's in saying what has happened, the intent stands.
func (e *Engine) finishLanding(ctx context.Context, t *task.Task, p *project.Project) (task.Outcome, error) {
	landed, tip, err := p.Repo.LandedAs(ctx, t)
	if err != nil {
		return task.Outcome{}, err
	}
	if landed != "" {
		return e.markLanded(t, landed), nil
	}
	_, approved := t.Change.Approved()
	// The project's settings may have changed since the intent was recorded, as across a restart.
	stillProven := t.Change.ProvenFor(string(tip), e.rules(p, t.Change))
	mayMove := approved && stillProven && t.ShipID() != "" && string(tip) == t.Landing.From
	if !mayMove {
		return task.Continue(task.CancelLanding()), nil
	}
	failure := p.Repo.Advance(ctx, t)
	if failure == nil {
		return e.markLanded(t, gitstore.Commit(t.Landing.Commit)), nil
	}
	landed, _, err = p.Repo.LandedAs(context.WithoutCancel(ctx), t) // It may have failed after the branch moved.
	switch {
	case err != nil:
		return task.Outcome{}, err
	case landed != "":
		return e.markLanded(t, landed), nil
	case errors.Is(failure, gitstore.ErrMoved):
		return task.Continue(task.CancelLanding()), nil
	}
	return task.Continue(task.CancelLanding()), failure
}

func (e *Engine) markLanded(t *task.Task, commit gitstore.Commit) task.Outcome {
	e.log.Info("landed a task", "task", t.ID, "branch", t.Landing.Branch, "commit", proof.Short(string(commit)))
	return task.Done(task.MarkLanded(string(commit)))
}
