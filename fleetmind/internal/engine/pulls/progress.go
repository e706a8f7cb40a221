package pulls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// showProgress keeps our one comment on each plan's issue up to date. A plan that is no longer among the watched
// ones is followed until its comment tells of its end.
func (w *Watcher) showProgress(ctx context.Context, watched []plan.View) error {
	if w.forge == nil {
		return nil
	}
	if err := w.findShown(ctx); err != nil {
		return err
	}
	views := map[string]plan.View{}
	for _, v := range watched {
		if v.Issue != nil {
			views[v.ID] = v
			w.backlog.shown[v.ID] = true
		}
	}
	var failures error
	for _, id := range slices.Sorted(maps.Keys(w.backlog.shown)) {
		v, isWatched := views[id]
		if isWatched && !w.isShownStale(&v) {
			continue
		}
		err := w.showPlan(ctx, id)
		if isOutage(err) {
			return err
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// findShown finds, once, the plans whose comment has yet to tell of their end.
func (w *Watcher) findShown(ctx context.Context) error {
	if w.backlog.shown != nil {
		return nil
	}
	shown := map[string]bool{}
	for p, err := range w.Ledger.Store.Plans(ctx) {
		if err != nil && ledger.Final(err) {
			continue // This plan cannot be read, and the others can.
		}
		if err != nil {
			return err
		}
		if p.Project == w.Project.Repo.Project && p.Talk.Shown != "" && !p.Talk.ShownEnd {
			shown[p.ID] = true
		}
	}
	w.backlog.shown = shown
	return nil
}

// isShownStale reports whether the comment on a plan's issue has to be written.
func (w *Watcher) isShownStale(v *plan.View) bool {
	if v.Proposal().StartsByItself(w.Ledger.Team) { // It must not ask for a Start that it does not need.
		return false
	}
	return v.Talk.Shown != digestOf(pull.Progress(v, w.Ledger.Now())) || v.Talk.ShownEnd == v.Watched()
}

// showPlan writes the comment on one plan's issue, if that is stale and this gateway gets the plan's lease.
func (w *Watcher) showPlan(ctx context.Context, id string) error {
	v, err := w.Ledger.Plan(ctx, id)
	if errors.Is(err, plan.NoSuchPlan) {
		delete(w.backlog.shown, id)
		return nil
	}
	if err != nil {
		return err
	}
	if !w.isShownStale(&v) {
		if v.Talk.ShownEnd {
			delete(w.backlog.shown, id)
		}
		return nil
	}
	term := max(3*w.Project.Pulls.Poll, 2*time.Minute)
	takeLease := func(p plan.Plan) plan.Plan { return p.WatchedBy(w.gateway, term, w.Ledger.Now()) }
	leased, err := w.Ledger.UpdatePlan(ctx, id, takeLease)
	if err != nil || leased.Watcher.Gateway != w.gateway {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, term/2) // The lease lasts at least so long.
	defer cancel()

	words := pull.Progress(&v, w.Ledger.Now())
	err = w.setComment(ctx, v.Issue.Number, id, words)
	if err != nil && !forge.IsGone(err) {
		return fmt.Errorf("comment on issue %d: %w", v.Issue.Number, err)
	}
	noteShown := func(talk *plan.Talk) {
		talk.Shown = digestOf(words)
		talk.ShownEnd = !v.Watched()
	}
	_, err = w.Ledger.UpdatePlan(ctx, id, func(p plan.Plan) plan.Plan { return p.WithTalk(noteShown) })
	return err
}
