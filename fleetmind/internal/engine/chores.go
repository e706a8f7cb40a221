package engine

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// newest is how many tasks a chore looks at, where it need not see them all.
const newest = 1000

// chore is something that no step of a task would do. It reports false if it should be tried again soon.
type chore struct {
	every time.Duration
	do    func(context.Context) bool
	last  time.Time
}

func (e *Engine) often() time.Duration { return min(5*e.SweepEvery, e.Run.Lease/3) }

func (e *Engine) doChores(ctx context.Context) {
	often := e.often()
	var chores []*chore
	if len(e.Agents) > 0 {
		chores = append(chores, &chore{every: time.Hour, do: e.findStranded})
	}
	if e.TellUnclaimed {
		chores = append(chores, &chore{every: min(10*e.SweepEvery, time.Minute), do: e.findUnclaimed})
	}
	if len(e.Agents) > 0 && len(e.Projects) > 0 {
		chores = append(
			chores,
			&chore{every: max(often, e.SweepEvery), do: e.mindRepositories},
			&chore{every: min(20*e.SweepEvery, time.Minute), do: e.findLandedByHand},
		)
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

// saveSpending runs apart from the chores, some of which may wait for a remote.
func (e *Engine) saveSpending(ctx context.Context) {
	for inbox.Sleep(ctx, e.often()) {
		if err := e.runner.Meter.Save(
			time.Now(),
		); err != nil &&
			e.notices.first(local.Day(time.Now()), "unsaved", &task.Task{}) {
			e.log.Warn("could not save the day's spending", "error", err)
		}
	}
}

func (e *Engine) holdForTheDay(ctx context.Context, t *task.Task) {
	first := e.notices.first(local.Day(time.Now()), string(task.DayLimit), t)
	e.record(
		ctx,
		t.ID,
		task.Held(e.dayLimit(), first).If(func(now *task.Task) bool { return now.Stage() == t.Stage() }),
	)
}

// offer records an event for each task of a query that it would change.
func (e *Engine) offer(ctx context.Context, q ledger.Query, eventFor func(*task.Task) task.Event) (ok bool) {
	events, seen := map[string]task.Event{}, 0
	for t, err := range e.ledger.Each(ctx, q) {
		if err != nil {
			return false
		} else if event := eventFor(&t); event.Changes(&t, e.ledger.Now()) {
			events[t.ID] = event
		}
		if seen++; seen == q.Limit {
			break
		}
	}
	for id, event := range events { // The read is over, so it does not hold these writes up.
		e.record(ctx, id, event)
	}
	return true
}

// findStranded keeps queued tasks from going stale, and finds those that no step is due for: those
// too old to start, and those whose worker stopped before anything was set to notice that.
func (e *Engine) findStranded(ctx context.Context) bool {
	return e.offer(
		ctx,
		ledger.Query{Statuses: []task.Status{task.Delegated, task.Accepted}},
		func(t *task.Task) (none task.Event) {
			switch now := e.ledger.Now(); {
			case !e.serves(t.Worker):
			case t.TooOld(now):
				if e.notices.first(t.ID, "stale", t) {
					e.log.Warn(
						"not starting a stale task, which nobody has touched for 7 days; reassign it to start it, or abandon it",
						"task",
						t.ID,
					)
				}
			case !t.Stalled():
				return task.StillQueued()
			case t.Stale(now):
			case e.Run.Idle > 0:
				return task.Remind()
			case t.State.Hold == nil:
				return task.Held(task.WentQuiet(t, "", false, false), true).If((*task.Task).Stalled)
			}
			return none
		},
	)
}

// findUnclaimed tells of the tasks that no worker service has taken, unless they are only queued here.
func (e *Engine) findUnclaimed(ctx context.Context) bool {
	return e.offer(
		ctx,
		ledger.Query{Statuses: []task.Status{task.Delegated}, Limit: newest},
		func(t *task.Task) (none task.Event) {
			if e.serves(t.Worker) {
				return none
			}
			return task.NobodyClaims(e.ledger.Team.Nearest(t.Worker)).
				If(func(now *task.Task) bool { return now.Worker == t.Worker })
		},
	)
}

// mindRepositories tidies the folders, and takes on the ships that tools which know nothing of repositories have made.
func (e *Engine) mindRepositories(ctx context.Context) bool {
	e.endTurns(ctx)
	e.tidyFolders(ctx)
	ok := true
	for project := range e.Projects {
		ok = ok &&
			e.offer(
				ctx,
				ledger.Query{Statuses: []task.Status{task.Shipped}, Project: project, Limit: newest},
				func(*task.Task) task.Event {
					return task.FoundInRepo().
						If(func(t *task.Task) bool { return e.serves(t.Worker) && !t.Stale(e.ledger.Now()) })
				},
			)
	}
	return ok
}

// noticeRival warns when a task of ours was accepted by a tool that keeps no history, as FleetMind's subscriber is.
func (e *Engine) noticeRival(t *task.Task) {
	ack, _ := t.Latest(task.Ack)
	if t.Status == task.Accepted && t.State.Claim == nil && ack.At != t.AcceptedAt && e.serves(t.Worker) &&
		e.notices.first(local.Day(time.Now()), t.Worker, &task.Task{}) {
		e.log.Warn("something else has claimed a task of this gateway's worker, so the worker may be woken twice; "+
			"if `fleetmind nats subscribe` runs for it, turn that off", "worker", t.Worker, "task", t.ID)
	}
}
