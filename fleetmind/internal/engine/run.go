package engine

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

// turnKey names the turn of a task's latest run. A run that joins it has the same.
func turnKey(t *task.Task) string {
	return fmt.Sprintf("fleetmind:%s:%s:%d", t.ID, t.Claim.ID, t.Claim.Runs)
}

// agentLane is the lane of a step that runs an agent.
func (e *Engine) agentLane(t *task.Task, name, agentID string) (string, int) {
	ending, barred := e.runner.Barred()
	if barred && ending == agent.OverDay && t.LiveHold() == nil {
		e.tidy.Changed(*t)
	}
	if barred {
		return name, 0
	}
	return e.lane(t, name, e.outages.width(agentID, e.Concurrency))
}

// withinBudget blocks a task whose tokens are spent.
func (e *Engine) withinBudget(job *dispatch.Job) bool {
	t := job.Latest()
	if budget := e.ledger.Team.Budget(&t); budget == 0 || t.Tokens() < budget {
		return true
	}
	job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
		reason := fmt.Sprintf("Its budget is spent: it has taken %s, and may take %s.", t.Used(), task.Count(e.ledger.Team.Budget(&t), "token"))
		return t.BlockedBy(task.ByBudget, reason, op, now)
	})
	return false
}

// runAgent runs a turn for a job, and records every ending but a reply, which it leaves to replied.
func (e *Engine) runAgent(ctx context.Context, job *dispatch.Job, turn agent.Turn, replied func(agent.Outcome)) (left bool) {
	turn.Key, turn.TaskID = turnKey(&job.Task), job.Task.ID
	working, replies := job.Run.Step == task.StepWork, 0
	var prompted string // what the prompt has of a person's words, until the model has seen it
	if working && turn.Message != "" && !job.Run.Joins {
		prompted = job.Task.Unread
	}
	heard := func(words string) {
		if words != "" {
			_, _ = job.Record(func(t task.Task, _ string, _ time.Time) (task.Task, error) { return t.Heard(words), nil }) // Record logs a failure.
		}
	}
	out := e.runner.Run(ctx, agent.Request{
		Turn: turn, Project: job.Task.Project, Timeout: e.RunTimeout,
		Dismissed: func() bool { t := job.Latest(); return t.Dismissed(job.Run.Worker) },
		Progress: func(s agent.State) (left int64, bounded bool, unread string) {
			job.Meter(s.Reading)
			if s.Replies > replies && e.outages.end(turn.AgentID) {
				e.Sweep()
			}
			if s.Replies > 0 && replies == 0 {
				e.pastTrouble(job, turn.AgentID)
				heard(prompted)
				prompted = ""
			}
			replies = s.Replies
			t := job.Latest()
			if working && job.Run.Holds(&t) {
				unread = strings.TrimSpace(strings.TrimPrefix(t.Unread, prompted))
			}
			budget := e.ledger.Team.Budget(&t)
			return budget - t.Tokens(), budget > 0, unread
		},
	})
	if out.Ending == agent.Left {
		return true
	}
	defer e.runner.Release(ctx, turn.Key)
	heard(out.Heard)
	switch out.Ending {
	case agent.Replied:
		replied(out)
	case agent.Failed:
		e.log.Warn("a run failed", "task", turn.TaskID, "step", job.Run.Step, "try", job.Task.Claim.Tries, "error", out.Problem)
		job.Commit(func(t task.Task, _ string, now time.Time) (task.Task, error) {
			return job.Run.Fail(t, out.Problem, now)
		})
	case agent.Unavailable:
		wait := e.outages.begin(turn.AgentID, e.Retry)
		time.AfterFunc(wait, e.Sweep)
		e.postpone(job, wait, task.Hold{Kind: task.Unavailable, Words: out.Problem,
			Reason: fmt.Sprintf("The gateway or the model is taking no runs of %s. Its tasks lose nothing, and go on by themselves when it does.", turn.AgentID),
		}, turn.AgentID)
	case agent.Sandboxed:
		job.Commit(func(t task.Task, op string, now time.Time) (task.Task, error) {
			return t.BlockedBy(task.ByFailure, fmt.Sprintf("Agent %s runs in a sandbox. The checks would run its code outside that, and the host "+
				"does not let it work in the task's folder. Reassign the task to a worker with no sandbox, or turn that agent's sandbox off.", turn.AgentID), op, now)
		})
	case agent.OverDay:
		e.postpone(job, 0, e.dayLimit(), local.Day(time.Now()))
	case agent.Stopped:
		e.log.Info("stopped a run", "task", turn.TaskID, "step", job.Run.Step)
	default:
		if e.withinBudget(job) {
			job.Commit(func(t task.Task, _ string, now time.Time) (task.Task, error) { return job.Run.Postpone(t, now), nil })
		}
	}
	return false
}

func (e *Engine) dayLimit() task.Hold {
	return task.Hold{Kind: task.DayLimit, Reason: fmt.Sprintf(
		"The gateway has taken %s today, and maxTokensPerDay allows %s. All work waits until its midnight, or until you raise that.",
		e.runner.Meter.Today(time.Now()), task.Count(e.runner.MaxTokensPerDay, "token"))}
}

// outages are the agents whose runs are being refused. Each gets one run now and then, to see if that is over.
type outages struct {
	mu     sync.Mutex
	agents map[string]outage
}

type outage struct {
	tries int
	until time.Time
}

func (o *outages) begin(agentID string, retry task.Backoff) (wait time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.agents == nil {
		o.agents = map[string]outage{}
	}
	now, known := time.Now(), o.agents[agentID]
	if !now.Before(known.until) { // Runs that fail together are one try.
		known = outage{known.tries + 1, now.Add(retry.After(known.tries + 1))}
		o.agents[agentID] = known
	}
	return known.until.Sub(now) + time.Millisecond
}

func (o *outages) end(agentID string) (wasOn bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, wasOn = o.agents[agentID]
	delete(o.agents, agentID)
	return wasOn
}

func (o *outages) width(agentID string, usual int) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch known, on := o.agents[agentID]; {
	case !on:
		return usual
	case time.Now().Before(known.until):
		return 0
	}
	return 1
}

// MayRun says whether a turn that someone else starts in a task's own session may
// go on. If the task's worker had stopped, the engine follows that turn as its own.
func (e *Engine) MayRun(ctx context.Context, taskID, agentID string) (bool, error) {
	t, err := e.ledger.Update(ctx, taskID, func(t task.Task) (task.Task, error) {
		if e.Agents[t.Worker] != agentID {
			return t, nil
		}
		return t.Rejoined(e.ledger.Now()), nil
	})
	if err != nil {
		return false, err
	}
	_, barred := e.runner.Barred()
	reviews := t.Shipment != nil && t.Shipment.Reviewer == agentID
	return t.Open() && !t.Dismissed(t.Worker) && !barred && (reviews || e.ledger.Team.Workers[t.Worker] == agentID || e.Agents[t.Worker] == agentID), nil
}
