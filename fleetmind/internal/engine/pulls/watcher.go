// Package pulls keeps a project's plans and its forge in step: it opens a pull request for each
// plan, turns what happens there into tasks, and has labelled issues planned.
//
// It polls, and keeps nothing that it could not find again. Each write to the forge or the ledger
// can be told from a repeat, so a crash, a lost reply or a second gateway doubles none.
package pulls

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// Watcher serves one project. Set its fields before Serve.
type Watcher struct {
	Project *project.Project
	Ledger  *ledger.Ledger
	Runner  *agent.Runner
	Chat    *notify.Chat
	// PM is the agent that plans issues. Without one, they are left to another gateway.
	PM string
	// Ended is called when a pull request has ended, for which tasks may be waiting.
	Ended func()
	// Inbox is shown the tasks that end, so that a landing need not wait for a poll.
	inbox.Inbox

	forge   forge.Forge
	gateway string

	// watched has an entry for each plan whose pull request is followed.
	watched map[string]settled
	// dormant says when each dormant plan is next looked at.
	dormant map[string]time.Time
	// scanned is when the last search for such plans began.
	scanned time.Time
	// failures counts the polls in a row that have failed, and told has the chats that have heard of that.
	failures int
	told     map[task.Route]bool
	backlog  backlog
}

// settled holds the reviews and CI results of one plan that need no second look. It only saves requests.
type settled map[string]bool

// Serve polls until ctx ends. It may be called again after a panic, and then finds every plan afresh.
func (w *Watcher) Serve(ctx context.Context) {
	var planning sync.WaitGroup
	defer planning.Wait()
	w.watched = map[string]settled{}
	w.dormant = map[string]time.Time{}
	w.scanned = time.Time{}
	w.told = map[task.Route]bool{}
	tick := time.NewTicker(w.Project.Pulls.Poll)
	defer tick.Stop()
	w.poll(ctx, &planning)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			w.poll(ctx, &planning)
		case <-w.Ready():
			w.tendEnded(ctx, w.Take().Tasks)
		}
	}
}

// tendEnded looks after the plans of some tasks that have just ended, unless the forge is in trouble.
func (w *Watcher) tendEnded(ctx context.Context, ended []task.Task) {
	if w.failures > 0 || w.forge == nil {
		return
	}
	planIDs := map[string]bool{}
	for _, t := range ended {
		planIDs[t.Plan] = true
	}
	_, _ = w.tendAll(ctx, slices.Collect(maps.Keys(planIDs))) // The next poll meets any error again.
}

func (w *Watcher) poll(ctx context.Context, planning *sync.WaitGroup) {
	var plans []plan.View
	err := w.findPlans(ctx)
	if err == nil {
		w.lookAtDormant(ctx)
		plans, err = w.tendAll(ctx, slices.Sorted(maps.Keys(w.watched)))
	}
	// Trouble with one plan is no reason to leave the issues waiting.
	if !isOutage(err) {
		err = errors.Join(err, w.showProgress(ctx, plans))
	}
	takesIssues := w.Project.Pulls.IssueLabel != "" && w.PM != ""
	if takesIssues && !isOutage(err) {
		issuesErr := w.takeIssues(ctx, plans, planning)
		err = errors.Join(err, issuesErr)
	}
	if ctx.Err() == nil {
		w.report(ctx, plans, err)
	}
}

// connect finds this gateway's id and the project's forge, unless it has them already.
func (w *Watcher) connect(ctx context.Context) error {
	if w.forge != nil {
		return nil
	}
	if err := w.noteSince(); err != nil {
		return fmt.Errorf("note since when the label is watched: %w", err)
	}
	gateway, err := w.Runner.Dir.GatewayID()
	if err != nil {
		return fmt.Errorf("read this gateway's id: %w", err)
	}
	opened, err := w.Project.OpenForge(ctx)
	if err != nil {
		return err
	}
	w.gateway = gateway
	w.forge = opened
	return nil
}

// findPlans reads every plan the first time, and after that only the newest.
// An older plan that gets a branch is found by its first landing.
func (w *Watcher) findPlans(ctx context.Context) error {
	const slack = time.Hour // for other machines' clocks, and an index that lags
	began := w.Ledger.Now()
	for p, err := range w.Ledger.Store.Plans(ctx) {
		if err != nil && ledger.Final(err) {
			continue // This plan cannot be read, and the others can.
		}
		if err != nil {
			return err
		}
		if p.CreatedAt.Time().Before(w.scanned.Add(-slack)) {
			break
		}
		cleared := p.Pull != nil && p.Pull.Cleared
		if p.Project != w.Project.Repo.Project || p.Branch == "" {
			continue
		}
		if !cleared {
			w.watch(p.ID)
		}
		w.noteIfDormant(&p)
	}
	w.scanned = began
	return nil
}

func (w *Watcher) watch(planID string) {
	if w.watched[planID] == nil {
		w.watched[planID] = settled{}
	}
}

// tendAll looks after some plans, and returns the ones that are still watched.
// One plan's trouble holds up no other, unless the forge is down.
func (w *Watcher) tendAll(ctx context.Context, ids []string) ([]plan.View, error) {
	var plans []plan.View
	var failures error
	outage := w.connect(ctx)
	for _, id := range ids {
		v, err := w.Ledger.Plan(ctx, id)
		missing := errors.Is(err, plan.NoSuchPlan)
		if err != nil && !missing {
			return plans, err
		}
		if missing || !v.Watched() {
			delete(w.watched, id)
			w.noteIfDormant(&v.Plan)
			continue
		}
		w.watch(id)
		plans = append(plans, v)
		if outage != nil {
			continue // The plan is listed all the same, so that its chat hears of the outage.
		}
		err = w.tend(ctx, v)
		if isOutage(err) {
			outage = err
		} else {
			failures = errors.Join(failures, err)
		}
	}
	return plans, errors.Join(outage, failures)
}

func isOutage(err error) bool {
	_, is := errors.AsType[*forge.Unavailable](err)
	return is
}

// report tells each chat that waits on the forge once, when a second poll in a row has failed.
func (w *Watcher) report(ctx context.Context, plans []plan.View, err error) {
	if err == nil {
		w.failures = 0
		clear(w.told)
		return
	}
	w.failures++
	if w.failures == 1 {
		w.Ledger.Log.Warn("a poll of the forge failed; trying again", "project", w.Project.Repo.Project, "error", err)
		return
	}
	advice := "Run `openclaw fleetmind doctor`. Nothing is lost, and all goes on by itself once that is mended."
	if isOutage(err) {
		advice = "Nothing is lost, and all goes on by itself when the forge is back."
	}
	const format = "The pull requests and issues of project %s are held up. %s\n%s"
	news := fmt.Sprintf(format, text.Name(w.Project.Repo.Project), advice, text.Quote(err.Error(), 600))
	for _, chat := range w.chatsOf(plans) {
		if w.told[chat] {
			continue
		}
		_, err := w.Chat.Post(ctx, chat, news)
		w.told[chat] = err == nil // After a failure, the next poll tries again.
	}
}

// chatsOf returns the chats that some plans report to, or else the home chat.
func (w *Watcher) chatsOf(plans []plan.View) []task.Route {
	var chats []task.Route
	for i := range plans {
		if chat, routed := w.Ledger.Team.RouteOf(&plans[i].Tasks[0]); routed {
			chats = append(chats, chat)
		}
	}
	if home := w.Ledger.Team.Home; chats == nil && home != nil {
		return []task.Route{*home}
	}
	return chats
}
