package pulls

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

// This file is for dormant plans: those whose pull request was closed, or merged into another branch.

// maxDormantLooks bounds what dormant plans add to one poll, such as the first after a start.
const maxDormantLooks = 10

// noteIfDormant has a dormant plan looked at in the next poll, unless it has its time already.
func (w *Watcher) noteIfDormant(p *plan.Plan) {
	_, known := w.dormant[p.ID]
	if p.Dormant() && !known {
		w.dormant[p.ID] = time.Time{}
	}
}

// lookAtDormant looks at the dormant plans that are due. Nobody is told of a failure, since each has had its last news.
func (w *Watcher) lookAtDormant(ctx context.Context) {
	if err := w.connect(ctx); err != nil {
		return // The rest of the poll reports that.
	}
	looks := 0
	for id, due := range w.dormant {
		if due.After(w.Ledger.Now()) {
			continue
		}
		err := w.lookAt(ctx, id)
		if err != nil && ctx.Err() == nil && !isOutage(err) {
			w.Ledger.Log.Warn("could not look at an ended pull request; trying again later", "plan", id, "error", err)
		}
		looks++
		if looks == maxDormantLooks || isOutage(err) {
			return
		}
	}
}

// lookAt takes no lease, which would be a write for each look. What it does is safe for two gateways to do.
func (w *Watcher) lookAt(ctx context.Context, id string) error {
	view, err := w.Ledger.Plan(ctx, id)
	if errors.Is(err, plan.NoSuchPlan) {
		delete(w.dormant, id)
		return nil
	}
	if err != nil {
		return err
	}
	if view.Dormant() && len(view.Landed()) == 0 { // Its tasks have expired, so there is nobody to tell.
		delete(w.dormant, id)
		return nil
	}
	if !view.Dormant() {
		delete(w.dormant, id)
		w.watch(id) // Another gateway may have seen it reopened. If not, the poll drops it again.
		return nil
	}
	now := w.Ledger.Now()
	w.dormant[id] = now.Add(view.Rest(now))
	v := &visit{Watcher: w, View: view, own: w.Project.ForPlanBranch(view.Branch), settled: settled{}}
	if v.Pull.Detour != nil {
		return v.lookForArrival(ctx)
	}
	return v.lookForReopening(ctx)
}

// lookForReopening has a plan watched again if its pull request is open, or has been reopened and merged.
func (v *visit) lookForReopening(ctx context.Context) error {
	if err := v.open(ctx); err != nil {
		return err
	}
	if v.request.Closed && !v.request.Merged {
		return nil
	}
	if !v.request.Merged {
		const news = "its pull request is open again, so it is no longer abandoned. Tasks that were given up stay so."
		if err := v.tell(ctx, fmt.Sprint("reopened ", v.Pull.Reopenings), news); err != nil {
			return err
		}
	}
	if _, err := v.Ledger.UpdatePlan(ctx, v.ID, plan.Plan.Reopened); err != nil {
		return err
	}
	delete(v.dormant, v.ID)
	v.watch(v.ID)
	v.Ended()
	return nil
}

// lookForArrival ends a plan's detour once the project's branch has its work.
func (v *visit) lookForArrival(ctx context.Context) error {
	arrived, err := v.hasArrived(ctx)
	if err != nil || !arrived {
		return err
	}
	if err := v.open(ctx); err != nil {
		return err
	}
	news := fmt.Sprintf("its work has now reached %s.", v.own.Repo.Start)
	news += v.removeBranch(ctx)
	if err := v.tell(ctx, "arrived", news); err != nil {
		return err
	}
	if err := v.note(ctx, func(p *plan.Pull) { p.Detour = nil }); err != nil {
		return err
	}
	delete(v.dormant, v.ID)
	v.Ended()
	return v.forgetBranch(ctx)
}

// hasArrived reports whether the project's branch has the merge, or else all of the plan's work, picked or squashed.
func (v *visit) hasArrived(ctx context.Context) (bool, error) {
	repo := v.Project.Repo
	tip, err := repo.Tip(ctx)
	if err != nil {
		return false, err
	}
	hasMerge, err := repo.Store().Contains(ctx, tip, gitstore.Commit(v.Pull.Detour.Commit))
	if err != nil || hasMerge {
		return hasMerge, err
	}
	for _, t := range v.Landed() {
		if t.Merges() != "" {
			continue
		}
		holds, err := repo.HoldsWorkOf(ctx, tip, &t)
		if err != nil || !holds {
			return false, err
		}
	}
	return true, nil
}
