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
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/forge"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
)

// Watcher serves one project. Set its fields before Serve.
type Watcher struct {
	Project *checks.Project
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
	// watched has the plans that are, each with what need not be asked again.
	watched map[string]map[string]bool
	scanned time.Time
	// failures counts the polls in a row that have failed, and told has the chats that have heard of that.
	failures int
	told     map[task.Route]bool
	backlog  backlog
}

// Serve serves until ctx ends.
func (w *Watcher) Serve(ctx context.Context) {
	var planning sync.WaitGroup
	defer planning.Wait()
	w.watched, w.told = map[string]map[string]bool{}, map[task.Route]bool{}
	tick := time.NewTicker(w.Project.Pulls.Poll)
	defer tick.Stop()
	for w.poll(ctx, &planning); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			w.poll(ctx, &planning)
		case <-w.Ready():
			ended := map[string]bool{}
			for _, t := range w.Take().Tasks {
				ended[t.Plan] = true
			}
			if w.failures == 0 && w.forge != nil {
				_, _ = w.tendAll(ctx, slices.Collect(maps.Keys(ended))) // The next poll meets any error again.
			}
		}
	}
}

func (w *Watcher) poll(ctx context.Context, planning *sync.WaitGroup) {
	var plans []plan.View
	err := w.findPlans(ctx)
	if err == nil {
		plans, err = w.tendAll(ctx, slices.Sorted(maps.Keys(w.watched)))
	}
	if w.Project.Pulls.IssueLabel != "" && w.PM != "" && !isOutage(err) {
		err = errors.Join(err, w.takeIssues(ctx, plans, planning))
	}
	if ctx.Err() == nil {
		w.report(ctx, plans, err)
	}
}

func (w *Watcher) connect(ctx context.Context) (err error) {
	if w.gateway == "" {
		w.gateway, err = w.Runner.Dir.GatewayID()
	}
	if w.forge == nil && err == nil {
		w.forge, err = w.Project.OpenForge(ctx)
	}
	return err
}

// findPlans reads every plan once, and after that only the newest. An older one that gets a branch shows itself by its first landing.
func (w *Watcher) findPlans(ctx context.Context) error {
	const slack = time.Hour // for other machines' clocks, and an index that lags
	began := w.Ledger.Now()
	for p, err := range w.Ledger.Store.Plans(ctx) {
		switch {
		case err != nil && !ledger.Final(err):
			return err
		case err != nil:
		case p.CreatedAt.Time().Before(w.scanned.Add(-slack)):
			w.scanned = began
			return nil
		case p.Project == w.Project.Project && p.Branch != "" && (p.Pull == nil || !p.Pull.Cleared) && w.watched[p.ID] == nil:
			w.watched[p.ID] = map[string]bool{}
		}
	}
	w.scanned = began
	return nil
}

// tendAll looks after some plans, and returns those that are still watched. One plan's trouble holds up no other, unless it is the forge's.
func (w *Watcher) tendAll(ctx context.Context, ids []string) (plans []plan.View, failed error) {
	outage := w.connect(ctx)
	for _, id := range ids {
		v, err := w.Ledger.Plan(ctx, id)
		if errors.Is(err, plan.NoSuchPlan) || err == nil && !v.Watched() {
			delete(w.watched, id)
			continue
		} else if err != nil {
			return plans, err
		}
		if plans = append(plans, v); w.watched[id] == nil {
			w.watched[id] = map[string]bool{}
		}
		if outage == nil {
			if err = w.tend(ctx, v); isOutage(err) {
				outage = err
			} else {
				failed = errors.Join(failed, err)
			}
		}
	}
	return plans, errors.Join(outage, failed)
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
	if w.failures++; w.failures == 1 {
		w.Ledger.Log.Warn("a poll of the forge failed; trying again", "project", w.Project.Project, "error", err)
		return
	}
	var chats []task.Route
	for i := range plans {
		if to, routed := w.Ledger.Team.RouteOf(&plans[i].Tasks[0]); routed {
			chats = append(chats, to)
		}
	}
	if home := w.Ledger.Team.Home; chats == nil && home != nil {
		chats = append(chats, *home)
	}
	advice := "Run `openclaw fleetmind doctor`. Nothing is lost, and all goes on by itself once that is mended."
	if isOutage(err) {
		advice = "Nothing is lost, and all goes on by itself when the forge is back."
	}
	words := fmt.Sprintf(
		"The pull requests and issues of project %s are held up. %s\n%s",
		text.Name(w.Project.Project),
		advice,
		text.Quote(err.Error(), 600),
	)
	for _, to := range chats {
		if !w.told[to] {
			_, err := w.Chat.Post(ctx, to, words)
			w.told[to] = err == nil
		}
	}
}
