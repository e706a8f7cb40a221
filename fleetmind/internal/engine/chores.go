package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const (
	// unclaimedAfter is how long a task may go unclaimed before its conversation is told.
	unclaimedAfter = 10 * time.Minute
	// newest is how many tasks a chore looks at, where it need not see them all.
	newest = 1000
)

// chore is something that no step of a task would do. It reports false if it should be tried again soon.
type chore struct {
	every time.Duration
	do    func(context.Context) bool
	last  time.Time
}

func (e *Engine) doChores(ctx context.Context) {
	often := min(5*e.SweepEvery, e.Run.Lease/3)
	chores := []*chore{{every: often, do: e.saveSpending}}
	if len(e.Agents) > 0 {
		chores = append(chores, &chore{every: time.Hour, do: e.findStranded})
	}
	if e.TellUnclaimed {
		chores = append(chores, &chore{every: min(10*e.SweepEvery, time.Minute), do: e.findUnclaimed})
	}
	if len(e.Agents) > 0 && len(e.Projects) > 0 {
		chores = append(chores, &chore{every: max(often, e.SweepEvery), do: e.mindRepositories})
	}
	tick := time.NewTicker(often)
	defer tick.Stop()
	for {
		for _, c := range chores {
			if began := time.Now(); began.Sub(c.last) > c.every-often/2 && c.do(ctx) {
				c.last = began
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-e.tidy.Ready():
			mail := e.tidy.Take()
			for _, t := range mail.Tasks {
				e.holdForTheDay(ctx, &t)
			}
			if mail.Sweep {
				e.tidyFolders(ctx)
			}
		}
	}
}

func (e *Engine) saveSpending(context.Context) bool {
	if err := e.runner.Meter.Save(time.Now()); err != nil && e.told.first(local.Day(time.Now()), "unsaved", &task.Task{}) {
		e.log.Warn("could not save the day's spending", "error", err)
	}
	return true
}

func (e *Engine) holdForTheDay(ctx context.Context, t *task.Task) {
	first := e.told.first(local.Day(time.Now()), task.DayLimit, t)
	e.change(ctx, t.ID, func(now task.Task, op string, at time.Time) (task.Task, error) {
		if now.Status != t.Status {
			return now, nil
		}
		return now.Held(e.dayLimit(), first, op, at)
	})
}

// findStranded finds the tasks that no step is due for: those too old to start,
// and those whose worker stopped before anything was set to notice that.
func (e *Engine) findStranded(ctx context.Context) bool {
	var stalled []string
	for t, err := range e.ledger.Each(ctx, ledger.Query{Statuses: []task.Status{task.Delegated, task.Accepted}}) {
		switch now := e.ledger.Now(); {
		case err != nil:
			return false
		case !e.serves(t.Worker):
		case t.TooOld(now) && e.told.first(t.ID, "stale", &t):
			e.log.Warn("not starting a stale task, which nobody has touched for 7 days; reassign it to start it, or abandon it", "task", t.ID)
		case t.Stalled() && !t.Stale(now) && (e.Run.Idle > 0 || t.LiveHold() == nil):
			stalled = append(stalled, t.ID)
		}
	}
	for _, id := range stalled {
		e.change(ctx, id, func(t task.Task, op string, now time.Time) (task.Task, error) {
			if e.Run.Idle > 0 || !t.Stalled() {
				return t.Reminded(now), nil
			}
			return t.Held(quiet(&t, agent.State{}), true, op, now)
		})
	}
	return true
}

// findUnclaimed tells of the tasks that no worker service has taken, unless they are only queued here.
func (e *Engine) findUnclaimed(ctx context.Context) bool {
	tasks, err := e.ledger.List(ctx, ledger.Query{Statuses: []task.Status{task.Delegated}, Limit: newest})
	unclaimed := func(t *task.Task, now time.Time) bool {
		return t.Status == task.Delegated && !e.serves(t.Worker) && t.LiveHold() == nil && now.Sub(t.Touched()) >= unclaimedAfter && !t.Stale(now)
	}
	for i := range tasks {
		if !unclaimed(&tasks[i], e.ledger.Now()) {
			continue
		}
		e.change(ctx, tasks[i].ID, func(t task.Task, op string, now time.Time) (task.Task, error) {
			if !unclaimed(&t, now) {
				return t, nil
			}
			reason := fmt.Sprintf("Nobody has claimed it in 10 minutes. Check that a gateway serves the worker %q, or use /fleetmind reassign %s %s",
				t.Worker, t.ID, e.ledger.Team.Nearest(t.Worker))
			return t.Held(task.Hold{Kind: task.Unclaimed, Reason: reason}, true, op, now)
		})
	}
	return err == nil
}

// mindRepositories tidies the folders, and takes on the ships that tools which know nothing of repositories have made.
func (e *Engine) mindRepositories(ctx context.Context) bool {
	e.tidyFolders(ctx)
	for project := range e.Projects {
		tasks, err := e.ledger.List(ctx, ledger.Query{Statuses: []task.Status{task.Shipped, task.SignedOff}, Project: project, Limit: newest})
		if err != nil {
			return false
		}
		for i := range tasks {
			if t := &tasks[i]; !t.InRepo && e.serves(t.Worker) && !t.Stale(e.ledger.Now()) {
				e.change(ctx, t.ID, func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Adopted(), nil })
			}
		}
	}
	return true
}

// noticeRival warns when a task of ours was accepted by a tool that keeps no history, as FleetMind's subscriber is.
func (e *Engine) noticeRival(t *task.Task) {
	ack, _ := t.Latest(task.Ack)
	if t.Status == task.Accepted && t.Claim == nil && ack.At != t.AcceptedAt && e.serves(t.Worker) && e.told.first(local.Day(time.Now()), task.HoldKind(t.Worker), &task.Task{}) {
		e.log.Warn("something else has claimed a task of this gateway's worker, so the worker may be woken twice; "+
			"if `fleetmind nats subscribe` runs for it, turn that off", "worker", t.Worker, "task", t.ID)
	}
}
