// Package engine is the worker service. It gives the dispatcher a handler for each
// step of a task (release, work, check, review and land), and tidies up after them.
package engine

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/checks"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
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
	// Concurrency is how many runs each worker, and each reviewer, may have at once.
	Concurrency int
	// RunTimeout is 0 for the host's own limit.
	RunTimeout time.Duration
	// Home is a Slack channel to open a thread in for each task.
	Home        *task.Route
	PostReplies bool
	// TellUnclaimed has this gateway say when nobody takes a task.
	TellUnclaimed bool
	// Retry paces the tries of a step that is held up through no fault of its task.
	Retry task.Backoff

	ledger *ledger.Ledger
	runner *agent.Runner
	chat   *notify.Chat
	dir    local.Dir
	log    *slog.Logger

	told      told
	outages   outages
	awaited   awaited
	inUse     sync.Map // each running job → its task's id
	redBranch sync.Map // task id → redBranch
	tidy      inbox.Inbox
}

// New returns an engine that serves no worker yet.
func New(l *ledger.Ledger, runner *agent.Runner, chat *notify.Chat) *Engine {
	return &Engine{
		Dispatcher: dispatch.New(l), Concurrency: 4, Retry: task.Backoff{First: 5 * time.Second, Max: time.Minute},
		ledger: l, runner: runner, chat: chat, dir: runner.Dir, log: l.Log,
	}
}

// Changed shows the engine a task that has just been written.
func (e *Engine) Changed(t task.Task) {
	if t.Ended() {
		e.awaited.forget()
	}
	e.Dispatcher.Changed(t)
	if t.Folder != nil && (!t.Open() || !e.serves(t.Worker)) {
		e.tidy.Sweep()
	}
}

func (e *Engine) serves(worker string) bool { return e.Agents[worker] != "" }

// Serve serves until ctx ends.
func (e *Engine) Serve(ctx context.Context) (err error) {
	e.Serves, e.Saw, e.Statuses = e.serves, e.noticeRival, []task.Status{task.Blocked}
	e.Handlers = map[task.Step]dispatch.Handler{task.StepRelease: {Lane: e.releaseLane, Do: e.release, Unleased: true}}
	if len(e.Agents) > 0 {
		if e.Run.Gateway, err = e.dir.GatewayID(); err != nil {
			return err
		}
		e.Statuses = append(e.Statuses, task.Delegated, task.Accepted)
		e.Handlers[task.StepWork] = dispatch.Handler{Lane: e.workLane, Do: e.usingFolder(e.work), LastActive: e.lastActive}
		e.Handlers[task.StepCheck] = dispatch.Handler{Lane: e.checkLane, Do: e.usingFolder(e.check)}
		e.Handlers[task.StepReview] = dispatch.Handler{Lane: e.reviewLane, Do: e.usingFolder(e.review)}
		e.Handlers[task.StepLand] = dispatch.Handler{Lane: e.landLane, Do: e.usingFolder(e.land)}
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
	chores.Go(func() { e.compactStores(ctx) })
	e.Dispatcher.Serve(ctx)
	chores.Wait()
	for _, p := range e.Projects {
		p.Wait()
	}
	return e.runner.Meter.Save(time.Now())
}

// findSurvivors sorts the turns that outlived the last process: the dispatcher
// joins those that their tasks still want, and the rest are stopped.
func (e *Engine) findSurvivors(ctx context.Context) error {
	held, err := e.runner.Host.Held(ctx)
	wanted := map[string]bool{}
	for _, turn := range held {
		t, err := e.ledger.Get(ctx, turn.TaskID)
		if c := t.LiveClaim(); err != nil && !ledger.Final(err) || c != nil && c.Running() && turnKey(&t) == turn.Key && e.serves(t.Worker) {
			wanted[turn.Key] = true
			continue
		}
		last := e.runner.Stop(ctx, turn.Key, t.Dismissed(t.Worker))
		e.runner.Meter.Count(t.Project, last.Reading, time.Now())
		if !notify.IsWake(turn.Key) {
			e.change(ctx, turn.TaskID, func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Metered(last.Reading), nil })
		}
		e.runner.Release(ctx, turn.Key)
	}
	e.Survived = func(t *task.Task) bool { return wanted[turnKey(t)] }
	return err
}

// change stores a change that needs no lease. If that fails, the next look at the task makes it again.
func (e *Engine) change(ctx context.Context, id string, change dispatch.Change) {
	op := e.ledger.NewID()
	_, err := e.ledger.Update(ctx, id, func(t task.Task) (task.Task, error) { return change(t, op, e.ledger.Now()) })
	if err != nil && ctx.Err() == nil {
		e.log.Warn("could not update a task", "task", id, "error", err)
	}
}

// here reports whether a task's steps are this gateway's, as far as its folder decides that.
func (e *Engine) here(t *task.Task) bool {
	// The gateway that has the folder pushes the work, and then lets go. One that is gone never will.
	const handOver = 2 * time.Minute
	switch c := t.LiveClaim(); {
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

func (e *Engine) checkLane(t *task.Task) (string, int) {
	return e.lane(t, "check", min(max(runtime.NumCPU()/2, 2), 4))
}

// project returns a task's project, which has a repository.
func (e *Engine) project(t *task.Task) (*checks.Project, error) {
	if p := e.Projects[t.Project]; p != nil {
		return p, nil
	}
	return nil, repo.Troubled("no project", "", "The gateway that has it knows no repository for project %s; add projects.%[1]s.repo to its config.", t.Project)
}

// holdUp puts a step off for a failure that is not its task's fault, and has the
// conversation told, unless it has been for the same trouble in another task.
func (e *Engine) holdUp(ctx context.Context, job *dispatch.Job, err error) {
	if ctx.Err() != nil || errors.Is(err, dispatch.ErrMoved) {
		return
	}
	trouble, known := errors.AsType[*repo.Trouble](err)
	switch {
	case checks.DiskFull(err.Error()) && !known:
		trouble = &repo.Trouble{Hold: task.Hold{Kind: "disk full", Reason: "The gateway's disk is full; make room.", Words: err.Error()}}
	case !known:
		trouble = &repo.Trouble{Hold: task.Hold{Kind: "git fails", Reason: "Its repository could not be used.", Words: err.Error()}}
	}
	hold := trouble.Hold
	hold.Reason += " The task has lost nothing, and goes on by itself once that is mended."
	scope := projectScope(job)
	if hold.Kind == "push refused" || hold.Kind == task.AwaitedGone { // The message is about this one task.
		scope = job.Task.ID
	}
	e.postpone(job, e.Retry.After(job.Task.Claim.Runs), hold, scope)
}

// projectScope is what has to work again before a project's trouble is told again.
func projectScope(job *dispatch.Job) string { return job.Task.Project + " " + string(job.Run.Step) }

func (e *Engine) postpone(job *dispatch.Job, wait time.Duration, hold task.Hold, scope string) {
	t := job.Latest()
	if h := t.LiveHold(); h == nil || h.Kind != hold.Kind {
		e.log.Warn("a task is held up", "task", t.ID, "step", job.Run.Step, "reason", hold.Reason, "detail", hold.Words)
	}
	first := e.told.first(scope, hold.Kind, &t)
	job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
		return job.Run.Postpone(t, now.Add(wait)).Held(hold, first, op, now)
	})
}

// pastTrouble notes that a step has got past whatever held it up.
func (e *Engine) pastTrouble(job *dispatch.Job, scope string) {
	e.told.forget(scope, job.Began)
	if job.Latest().Hold != nil {
		job.Commit(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Unheld(), nil })
	}
}
