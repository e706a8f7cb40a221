package pulls

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// visit is one look at a plan that has landed work.
type visit struct {
	*Watcher
	plan.View
	// own is the project on the plan's branch.
	own     *project.Project
	request pull.Request
	settled settled
}

// tend brings one plan and its pull request in step, if this gateway holds the plan's lease.
func (w *Watcher) tend(ctx context.Context, view plan.View) error {
	if len(view.Landed()) == 0 {
		return nil
	}
	term := max(3*w.Project.Pulls.Poll, 2*time.Minute)
	takeLease := func(p plan.Plan) plan.Plan { return p.WatchedBy(w.gateway, term, w.Ledger.Now()) }
	leased, err := w.Ledger.UpdatePlan(ctx, view.ID, takeLease)
	if err != nil {
		return err
	}
	if leased.Watcher.Gateway != w.gateway {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, term/2) // The lease lasts at least so long.
	defer cancel()

	view.Plan = leased
	v := &visit{Watcher: w, View: view, own: w.Project.ForPlanBranch(view.Branch), settled: w.watched[view.ID]}
	if err := v.open(ctx); err != nil {
		return err
	}
	if v.request.Closed || v.PullEnded() || v.Abandoned != nil {
		return v.end(ctx)
	}
	steps := []func(context.Context) error{v.reportLandings, v.hear, v.answer, v.mend, v.describe}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// note stores a change to what is known of the pull request.
func (v *visit) note(ctx context.Context, change func(*plan.Pull)) (err error) {
	v.Plan, err = v.Ledger.UpdatePlan(ctx, v.ID, func(p plan.Plan) plan.Plan { return p.WithPull(change) })
	return err
}

// tell sends news to the plan's chat, once for each key.
func (v *visit) tell(ctx context.Context, key, news string) error {
	if v.Pull.Told == key {
		return nil
	}
	message := fmt.Sprintf("%s (%s): %s %s", v.ID, text.Line(v.Title, 60), news, text.Line(v.Pull.URL, 200))
	if _, err := v.Ledger.UpdateAs(ctx, v.ID+" "+key, v.Landed()[0].ID, task.Noted(message)); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Told = key })
}

// open reads the plan's pull request, and opens it if there is none.
func (v *visit) open(ctx context.Context) (err error) {
	if v.Pull != nil {
		v.request, err = v.forge.Pull(ctx, v.Pull.Number)
		return err
	}
	v.request, err = v.findOrOpen(ctx)
	if err != nil {
		return fmt.Errorf("the pull request of %s could not be opened: %w", v.ID, err)
	}
	return v.note(ctx, func(p *plan.Pull) {
		p.Number = v.request.Number
		p.URL = v.request.URL
	})
}

// findOrOpen looks first, since an earlier try may have opened the pull request and lost the reply.
func (v *visit) findOrOpen(ctx context.Context) (pull.Request, error) {
	request, found, err := v.forge.FindPull(ctx, v.Branch)
	if err != nil || found {
		return request, err
	}
	return v.forge.OpenPull(ctx, v.Branch, string(v.own.Repo.Start), pull.Title(&v.View), pull.Body(&v.View))
}

// reportLandings reports each landed task that has not been reported yet.
func (v *visit) reportLandings(ctx context.Context) error {
	for _, t := range v.Landed() {
		if slices.Contains(v.Pull.Reported, t.ID) {
			continue
		}
		if err := v.reportLanding(ctx, &t); err != nil {
			return err
		}
	}
	return nil
}

// reportLanding posts the proof of a task's commit.
func (v *visit) reportLanding(ctx context.Context, t *task.Task) error {
	state, description := pull.Status(&v.View, t)
	if err := v.forge.SetStatus(ctx, t.Landed(), pull.StatusName, state, description); err != nil {
		return err
	}
	return v.note(ctx, func(p *plan.Pull) { p.Reported = append(p.Reported, t.ID) })
}
