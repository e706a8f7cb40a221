// Package engine is the worker service. It gives the dispatcher a handler for each
// step of a task (release, work, check, review and land), and tidies up after them.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/pulls"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/repo"
)

// Engine serves one gateway's workers. Change its fields before Serve, if at all.
type Engine struct {
	*dispatch.Dispatcher
	// Agents has the agent that is woken for each worker. With none, the engine only releases waiting tasks.
	Agents map[string]string
	// Projects has those with a repository.
	Projects map[string]*checks.Project
	// Gates are what a change may have to pass after the checks.
	Gates []Gate
	// Concurrency is how many runs each worker, and each reviewer, may have at once.
	Concurrency int
	// RunTimeout is 0 for the host's own limit.
	RunTimeout time.Duration
	// Home is a Slack channel to open a thread in for each task.
	Home        *task.Route
	PostReplies bool
	// TellUnclaimed has this gateway say when nobody takes a task.
	TellUnclaimed bool
	// PM is the agent that plans issues, if this gateway has one.
	PM string
	// InTurn says whether an agent is at work in a session.
	InTurn func(ctx context.Context, session string) bool
	// Retry paces the tries of a step that is held up through no fault of its task.
	Retry task.Backoff

	ledger *ledger.Ledger
	runner *agent.Runner
	chat   *notify.Chat
	dir    local.Dir
	log    *slog.Logger

	notices sentNotices
	outages outages
	recent  recent
	inUse   sync.Map // each running job → its task's id
	running sync.Map // the key of each turn in progress → its job
	// lastRunEnded is that of a run under a plan's budget.
	lastRunEnded atomic.Pointer[time.Time]
	cells        sync.Mutex
	merging      sync.Mutex
	proposing    sync.Map // the plans that have just been looked at
	redBranch    sync.Map // task id → redBranch
	tidy         inbox.Inbox
	turns        turns
	watchers     func() map[string]*pulls.Watcher // by project
	queues       map[string]*queue                // by project
}

// New returns an engine that serves no worker yet.
func New(l *ledger.Ledger, runner *agent.Runner, chat *notify.Chat) *Engine {
	e := &Engine{
		Dispatcher: dispatch.New(l), Concurrency: 4, Retry: task.Backoff{First: 5 * time.Second, Max: time.Minute},
		InTurn: func(context.Context, string) bool { return false },
		ledger: l, runner: runner, chat: chat, dir: runner.Dir, log: l.Log,
	}
	e.Gates, e.watchers = e.gates(), sync.OnceValue(e.newWatchers)
	return e
}

// Changed shows the engine a task that has just been written.
func (e *Engine) Changed(t task.Task) {
	if t.Ended() {
		e.recent.forget()
	}
	if t.Branch != "" && t.Ended() && e.watchers()[t.Project] != nil {
		e.watchers()[t.Project].Changed(t)
	}
	e.Dispatcher.Changed(t)
	if e.turns.end(&t) || t.ForGit() { // Tasks may be waiting for work that it undoes.
		e.Sweep()
	}
	if t.Folder != nil && (!t.Open() || !e.serves(t.Worker)) {
		e.tidy.Sweep()
	}
}

func (e *Engine) serves(worker string) bool { return e.Agents[worker] != "" }

// Serve serves until ctx ends.
func (e *Engine) Serve(ctx context.Context) (err error) {
	e.Serves, e.Saw, e.Trouble, e.Statuses = e.serves, e.noticeRival, e.trouble, []task.Status{task.Blocked}
	e.Handlers = map[task.Step]dispatch.Handler{task.StepRelease: {Lane: e.releaseLane, Do: e.release, Unleased: true}}
	if len(e.Agents) > 0 {
		if e.Run.Gateway, err = e.dir.GatewayID(); err != nil {
			return err
		}
		e.Statuses = append(e.Statuses, task.Delegated, task.Accepted)
		e.Handlers[task.StepWork] = dispatch.Handler{
			Lane:       e.workLane,
			Do:         e.usingFolder(e.work),
			LastActive: e.lastActive,
		}
		e.Handlers[task.StepCheck] = dispatch.Handler{Lane: e.checkLane, Do: e.inProject(e.check)}
		e.Handlers[task.StepLand] = dispatch.Handler{Lane: e.landLane, Do: e.inProject(e.land)}
		for _, gate := range e.Gates {
			e.Handlers[gate.Name] = e.gateHandler(gate)
		}
	}
	if len(e.Agents) > 0 && len(e.Projects) > 0 {
		e.Statuses = append(e.Statuses, task.Shipped, task.SignedOff)
		e.clearLeftovers()
	}
	if err := e.findSurvivors(ctx); err != nil {
		return err
	}
	var chores sync.WaitGroup
	chores.Go(func() { e.doChores(ctx) })
	chores.Go(func() { e.saveSpending(ctx) })
	chores.Go(func() { e.compactStores(ctx) })
	e.queues = map[string]*queue{}
	for name, p := range e.Projects {
		if q := (&queue{}); p.Width() > 1 {
			e.queues[name] = q
			chores.Go(func() { e.serveQueue(ctx, p, q) })
		}
	}
	for _, w := range e.watchers() {
		chores.Go(func() { w.Serve(ctx) })
	}
	e.Queued = func(t *task.Task) {
		if q := e.queues[t.Project]; q != nil && t.Stage() == task.StageLanding {
			q.Sweep()
		}
	}
	e.Dispatcher.Serve(ctx)
	chores.Wait()
	for _, p := range e.Projects {
		p.Wait()
	}
	return e.runner.Meter.Save(time.Now())
}

func (e *Engine) newWatchers() map[string]*pulls.Watcher {
	all := map[string]*pulls.Watcher{}
	for name, p := range e.Projects {
		if p.Pulls != nil {
			all[name] = &pulls.Watcher{
				Project: p,
				Ledger:  e.ledger,
				Runner:  e.runner,
				Chat:    e.chat,
				PM:      e.PM,
				Ended:   func() { e.recent.forget(); e.Sweep() },
			}
		}
	}
	return all
}

// findSurvivors sorts the turns that outlived the last process: the dispatcher
// joins those that their tasks still want, and the rest are stopped.
func (e *Engine) findSurvivors(ctx context.Context) error {
	held, err := e.runner.Host.Held(ctx)
	wanted, atWork := map[string]bool{}, map[string]bool{}
	for _, turn := range held {
		t, err := e.ledger.Get(ctx, turn.TaskID) // The turn of an issue has none.
		if c := t.State.Claim; err != nil && !ledger.Final(err) ||
			c != nil && c.Running() && turnKey(&t) == turn.Key && e.serves(t.Worker) {
			wanted[turn.Key], atWork[turn.TaskID] = true, true
			continue
		}
		last := e.runner.Stop(ctx, turn.Key, t.Dismissed(t.Worker))
		e.runner.Meter.Count(t.Project, last.Reading, time.Now())
		if !session.IsPMTurn(turn.Key) {
			e.record(ctx, turn.TaskID, task.RecordSpend(last.Reading))
		}
		e.runner.Release(ctx, turn.Key)
	}
	if err == nil {
		e.closeCellsBut(atWork)
	}
	e.Survived = func(t *task.Task) bool { return wanted[turnKey(t)] }
	return err
}

// record stores an event that is no step's. If that fails, the next look at the task finds it again.
func (e *Engine) record(ctx context.Context, id string, event task.Event) {
	_, err := e.ledger.Update(ctx, id, event)
	if err != nil && ctx.Err() == nil {
		e.log.Warn("could not update a task", "task", id, "error", err)
	}
}

// here reports whether a task's steps are this gateway's, as far as its folder decides that.
func (e *Engine) here(t *task.Task) bool {
	// The gateway that has the folder pushes the work, and then lets go. One that is gone never will.
	const handOver = 2 * time.Minute
	switch c := t.State.Claim; {
	case t.Folder == nil || t.Folder.Gateway == "" || t.Folder.Gateway == e.Run.Gateway:
		return true
	case t.Status == task.Delegated:
		return e.ledger.Now().Sub(t.Touched()) > handOver
	default:
		return t.Status == task.Accepted && c != nil && c.Gateway == e.Run.Gateway
	}
}

// lane is a Handler's Lane for a task that may be another gateway's.
func (e *Engine) lane(t *task.Task, name string, width int) (string, int) {
	if !e.here(t) {
		width = 0
	}
	return name, width
}

// project returns a task's project, which has a repository.
func (e *Engine) project(t *task.Task) (*checks.Project, error) {
	if p := e.Projects[t.Project]; p != nil {
		return p.On(t.Branch), nil
	}
	return nil, repo.Troubled(
		"no project",
		"",
		"The gateway that has it knows no repository for project %s; add projects.%[1]s.repo to its config.",
		t.Project,
	)
}

type step = func(context.Context, *dispatch.Job) (task.Outcome, error)

type projectStep = func(context.Context, *dispatch.Job, *checks.Project) (task.Outcome, error)

// inProject makes a step of something that is done in the task's repository.
func (e *Engine) inProject(do projectStep) step { return e.usingFolder(e.withProject(do)) }

func (e *Engine) withProject(do projectStep) step {
	return func(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
		p, err := e.project(&job.Task)
		if err != nil {
			return task.Outcome{}, err
		} else if t := &job.Task; p.Pulls != nil && t.Branch == "" && t.Landing == nil {
			adopted, err := e.ledger.Adopt(ctx, t)
			if err != nil {
				return task.Outcome{}, err
			}
			return task.Continue(adopted), nil
		}
		return do(ctx, job, p)
	}
}
