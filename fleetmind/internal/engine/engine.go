// Package engine is the worker service. It gives the dispatcher a handler for each
// step of a task (release, work, check, review and land), and tidies up after them.
package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/pulls"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// Engine serves one gateway's workers. Change its fields before Serve, if at all.
type Engine struct {
	*dispatch.Dispatcher
	// Agents has the agent that is woken for each worker. With none, the engine only releases waiting tasks.
	Agents map[string]string
	// Projects has those with a repository.
	Projects map[string]*project.Project
	// Gates are what a change may have to pass after the checks.
	Gates []Gate
	// Concurrency is how many runs each worker, and each reviewer, may have at once.
	Concurrency int
	// RunTimeout is 0 for the host's own limit.
	RunTimeout time.Duration
	// SilentFor is how long a run may give no sign of life before its chat is told.
	SilentFor time.Duration
	// Home is a Slack channel to open a thread in for each task.
	Home        *task.Route
	PostReplies bool
	// TellUnclaimed has this gateway say when nobody takes a task.
	TellUnclaimed bool
	// PM is the agent that plans issues, if this gateway has one.
	PM string
	// InTurn says whether an agent is at work in a session.
	InTurn func(ctx context.Context, session string) bool
	// Remind adds text to a session's next prompt, once for each key.
	Remind func(ctx context.Context, session, key, text string) error
	// DiskIsFull says whether the disk with the gateway's state has run out of room.
	DiskIsFull func() bool
	// Retry paces the tries of a step that is held up through no fault of its task.
	Retry task.Backoff

	ledger *ledger.Ledger
	runner *agent.Runner
	chat   *notify.Chat
	dir    local.Dir
	log    *slog.Logger

	told          told
	outages       outages
	recent        recent
	conflictTurns conflictTurns
	// usingFolders has each job that may be using a folder, with the id of its task.
	usingFolders syncMap[*dispatch.Job, string]
	// turns has the job of each agent's turn that is in progress, by the turn's key.
	turns syncMap[string, *dispatch.Job]
	// proposing has the plans that have just been looked at.
	proposing syncMap[string, struct{}]
	// redBranches are by the id of the task whose checks found them.
	redBranches syncMap[string, redBranch]
	// lastRunEnded is that of a run under a plan's budget.
	lastRunEnded atomic.Pointer[time.Time]
	cells        sync.Mutex
	merging      sync.Mutex
	// choreMail gets the tasks to hold for the day, and the requests to tidy the folders.
	choreMail inbox.Inbox
	// watchers and queues are by project.
	watchers func() map[string]*pulls.Watcher
	queues   map[string]*queue
}

// New returns an engine that serves no worker yet.
func New(l *ledger.Ledger, runner *agent.Runner, chat *notify.Chat) *Engine {
	e := &Engine{
		Dispatcher:  dispatch.New(l),
		Concurrency: 4,
		SilentFor:   15 * time.Minute,
		Retry:       task.Backoff{First: 5 * time.Second, Max: time.Minute},
		InTurn:      func(context.Context, string) bool { return false },
		Remind:      func(context.Context, string, string, string) error { return nil },
		DiskIsFull:  runner.Dir.Full,
		ledger:      l,
		runner:      runner,
		chat:        chat,
		dir:         runner.Dir,
		log:         l.Log,
	}
	e.Gates = e.gates()
	e.watchers = sync.OnceValue(e.newWatchers)
	return e
}

// Changed shows the engine a task that has just been written.
func (e *Engine) Changed(t task.Task) {
	if t.Ended() {
		e.recent.forget()
		if watcher := e.watchers()[t.Project]; watcher != nil && t.Branch != "" {
			watcher.Changed(t)
		}
	}
	e.Dispatcher.Changed(t)
	// Other tasks may be waiting for its turn at a conflict, or for work that it undoes.
	turnEnded := e.conflictTurns.end(&t)
	if turnEnded || t.ForGit() {
		e.Sweep()
	}
	if e.doneWithFolder(&t) {
		e.choreMail.Sweep()
	}
}

func (e *Engine) serves(worker string) bool { return e.Agents[worker] != "" }

// servesRepositories reports whether this gateway does the work of any project with a repository.
func (e *Engine) servesRepositories() bool { return len(e.Agents) > 0 && len(e.Projects) > 0 }

// record stores an event that is no step's. If that fails, the next look at the task finds it again.
func (e *Engine) record(ctx context.Context, id string, event task.Event) {
	_, err := e.ledger.Update(ctx, id, event)
	if err != nil && ctx.Err() == nil {
		e.log.Warn("could not update a task", "task", id, "error", err)
	}
}

// handOverWithin is how long a gateway has to push a reassigned task's work. One that is gone never will.
const handOverWithin = 2 * time.Minute

// isHere reports whether a task's steps are this gateway's, as far as its folder decides that.
func (e *Engine) isHere(t *task.Task) bool {
	if t.Folder == nil || t.Folder.Gateway == "" || t.Folder.Gateway == e.Run.Gateway {
		return true
	}
	if t.Status == task.Delegated {
		return e.ledger.Now().Sub(t.Touched()) > handOverWithin
	}
	claim := t.State.Claim
	return t.Status == task.Accepted && claim != nil && claim.Gateway == e.Run.Gateway
}

// lane is a Handler's Lane for a task that may be another gateway's.
func (e *Engine) lane(t *task.Task, name string, width int) (string, int) {
	if !e.isHere(t) {
		return name, 0
	}
	return name, width
}

// projectOf returns the project of a task in a repository, as it is for that task.
func (e *Engine) projectOf(t *task.Task) (*project.Project, error) {
	p := e.Projects[t.Project]
	if p == nil {
		const reason = "The gateway that has it knows no repository for project %s; " +
			"add projects.%[1]s.repo to its config."
		return nil, holdFor(task.NoProject, reason, t.Project)
	}
	return p.ForTask(t), nil
}

type step = func(context.Context, *dispatch.Job) (task.Outcome, error)

type projectStep = func(context.Context, *dispatch.Job, *project.Project) (task.Outcome, error)

// inProject makes a step of something that is done in the task's repository.
func (e *Engine) inProject(do projectStep) step { return e.usingFolder(e.withProject(do)) }

// withProject gives a step the task's project.
// If that project has pull requests and the task has no branch, the task first gets one.
func (e *Engine) withProject(do projectStep) step {
	return func(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
		t := &job.Task
		p, err := e.projectOf(t)
		if err != nil {
			return task.Outcome{}, err
		}
		needsBranch := p.Pulls != nil && t.Branch == "" && t.Landing == nil
		if !needsBranch {
			return do(ctx, job, p)
		}
		adopted, err := e.ledger.Adopt(ctx, t)
		if err != nil {
			return task.Outcome{}, err
		}
		return task.Continue(adopted), nil
	}
}
