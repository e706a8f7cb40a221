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

// chore is something that no step of a task would do. After an error it is tried again soon.
type chore struct {
	name  string
	every time.Duration
	do    func(context.Context) error
	last  time.Time
}

// choreTick is how often the engine looks whether a chore is due.
func (e *Engine) choreTick() time.Duration { return min(5*e.SweepEvery, e.Run.Lease/3) }

func (e *Engine) chores() (chores []*chore) {
	add := func(name string, every time.Duration, do func(context.Context) error) {
		chores = append(chores, &chore{name: name, every: every, do: do})
	}
	if len(e.Agents) > 0 {
		add("finding stranded tasks", time.Hour, e.findStranded)
	}
	if e.TellUnclaimed {
		add("finding unclaimed tasks", min(10*e.SweepEvery, time.Minute), e.findUnclaimed)
	}
	if e.servesRepositories() {
		add("minding the repositories", max(e.choreTick(), e.SweepEvery), e.mindRepositories)
		add("finding work that was landed by hand", min(20*e.SweepEvery, time.Minute), e.findLandedByHand)
		add("finding work that was undone", time.Hour, e.findUndone)
	} else if len(e.Agents) > 0 {
		add("putting away the folders of removed projects", max(e.choreTick(), e.SweepEvery), e.tidyOrphans)
	}
	return chores
}

func (e *Engine) doChores(ctx context.Context) {
	chores := e.chores()
	tick := time.NewTicker(e.choreTick())
	defer tick.Stop()
	for {
		for _, c := range chores {
			e.doIfDue(ctx, c)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-e.choreMail.Ready():
			e.readChoreMail(ctx)
		}
	}
}

// doIfDue does a chore at the tick that is nearest to its time. One that panics keeps no other from its turn.
func (e *Engine) doIfDue(ctx context.Context, c *chore) {
	began := time.Now()
	if began.Sub(c.last) <= c.every-e.choreTick()/2 {
		return
	}
	var err error
	_ = inbox.Guard(e.log, c.name, func() { err = c.do(ctx) }) // It logs the panic, and the chore waits its usual time.
	if err == nil {
		c.last = began
	}
}

func (e *Engine) readChoreMail(ctx context.Context) {
	mail := e.choreMail.Take()
	for _, t := range mail.Tasks {
		e.holdForTheDay(ctx, &t)
	}
	if mail.Sweep {
		e.tidyFolders(ctx)
	}
}

// saveSpending runs apart from the chores, some of which may wait for a remote.
func (e *Engine) saveSpending(ctx context.Context) {
	for inbox.Sleep(ctx, e.choreTick()) {
		if err := e.runner.Meter.Save(time.Now()); err != nil {
			e.warnOnce(local.Day(time.Now()), "could not save the day's spending", "error", err)
		}
	}
}

func (e *Engine) holdForTheDay(ctx context.Context, t *task.Task) {
	tell := e.told.claim(local.Day(time.Now()), string(task.DayLimit), t)
	unmoved := func(now *task.Task) bool { return now.Stage() == t.Stage() }
	e.record(ctx, t.ID, task.Held(e.dayLimit(), tell).If(unmoved))
}

// offer records an event for each task of a query that it would change.
func (e *Engine) offer(ctx context.Context, q ledger.Query, eventFor func(*task.Task) task.Event) error {
	events := map[string]task.Event{}
	seen := 0
	for t, err := range e.ledger.Each(ctx, q) {
		if err != nil {
			return err
		}
		if event := eventFor(&t); event.Changes(&t, e.ledger.Now()) {
			events[t.ID] = event
		}
		seen++
		if seen == q.Limit {
			break
		}
	}
	for id, event := range events { // The read is over, so it does not hold these writes up.
		e.record(ctx, id, event)
	}
	return nil
}

// findStranded keeps queued tasks from going stale, and finds those that no step is due for: those
// too old to start, and those whose worker stopped before anything was set to notice that.
func (e *Engine) findStranded(ctx context.Context) error {
	return e.offer(ctx, ledger.Query{Statuses: []task.Status{task.Delegated, task.Accepted}}, e.rescue)
}

// rescue returns the event, if any, that keeps a task of ours from being stranded.
func (e *Engine) rescue(t *task.Task) (none task.Event) {
	now := e.ledger.Now()
	switch {
	case !e.serves(t.Worker):
		return none
	case t.TooOld(now):
		const warning = "not starting a stale task, which nobody has touched for 7 days; " +
			"reassign it to start it, or abandon it"
		e.warnOnce(t.ID, warning, "task", t.ID)
		return none
	case !t.Stalled():
		return task.StillQueued()
	case t.Stale(now):
		return none
	case e.Run.Idle > 0:
		return task.Remind()
	case t.State.Hold == nil:
		return task.Held(task.WentQuiet(t, "", false, false), true).If((*task.Task).Stalled)
	}
	return none
}

// findUnclaimed tells of the tasks that no worker service has taken, unless they are only queued here.
func (e *Engine) findUnclaimed(ctx context.Context) error {
	query := ledger.Query{Statuses: []task.Status{task.Delegated}, Limit: newest}
	return e.offer(ctx, query, func(t *task.Task) task.Event {
		if e.serves(t.Worker) {
			return task.Event{}
		}
		sameWorker := func(now *task.Task) bool { return now.Worker == t.Worker }
		return task.NobodyClaims(e.ledger.Team.Nearest(t.Worker)).If(sameWorker)
	})
}

// mindRepositories tidies the folders, and takes on the ships of tools that know nothing of repositories.
func (e *Engine) mindRepositories(ctx context.Context) error {
	e.endConflictTurns(ctx)
	e.tidyFolders(ctx)
	isOurs := func(t *task.Task) bool { return e.serves(t.Worker) && !t.Stale(e.ledger.Now()) }
	takeOn := func(*task.Task) task.Event { return task.FoundInRepo().If(isOurs) }
	for name := range e.Projects {
		query := ledger.Query{Statuses: []task.Status{task.Shipped}, Project: name, Limit: newest}
		if err := e.offer(ctx, query, takeOn); err != nil {
			return err
		}
	}
	return nil
}

// noticeRival warns when a task of ours was accepted by a tool that keeps no history, as FleetMind's subscriber is.
func (e *Engine) noticeRival(t *task.Task) {
	ack, _ := t.Latest(task.Ack)
	acceptedByAnother := t.Status == task.Accepted && t.State.Claim == nil && ack.At != t.AcceptedAt
	if !acceptedByAnother || !e.serves(t.Worker) {
		return
	}
	const warning = "something else has claimed a task of this gateway's worker, so the worker may be woken twice; " +
		"if `fleetmind nats subscribe` runs for it, turn that off"
	e.warnOnce(local.Day(time.Now())+" "+t.Worker, warning, "worker", t.Worker, "task", t.ID)
}
