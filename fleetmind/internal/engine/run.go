package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

// turnKey names the turn of a task's latest run. A run that joins it has the same.
func turnKey(t *task.Task) string {
	return session.TaskTurn(t.ID, t.State.Claim.ID, t.State.Claim.Runs)
}

// agentLane is the lane of a step that runs an agent.
func (e *Engine) agentLane(t *task.Task, name, agentID string) (string, int) {
	ending, barred := e.runner.Barred()
	if barred && ending == agent.OverDay && t.State.Hold == nil {
		e.tidy.Changed(*t)
	}
	if barred {
		return name, 0
	}
	return e.lane(t, name, e.outages.width(agentID, e.Concurrency))
}

// overBudget gives the outcome that blocks a task, if its tokens are spent.
func (e *Engine) overBudget(job *dispatch.Job) (blocked task.Outcome, over bool) {
	t := job.Latest()
	budget := e.ledger.Team.Budget(&t)
	return task.Done(task.OverBudget(&t, budget)), budget > 0 && t.Tokens() >= budget
}

// runAgent runs a turn for a job. It gives the outcome of every ending but a reply, which is the step's to judge.
func (e *Engine) runAgent(ctx context.Context, job *dispatch.Job, turn agent.Turn) (agent.Outcome, task.Outcome) {
	turn.Key, turn.TaskID = turnKey(&job.Task), job.Task.ID
	e.running.Store(turn.Key, job.Task)
	defer e.running.Delete(turn.Key)
	working, replies := job.Run.Step == task.StepWork, 0
	var prompted string // what the prompt has of a person's words, until the model has seen it
	if working && turn.Message != "" && !job.Run.Joins {
		prompted = job.Task.Unread
	}
	heard := func(words string) {
		if words != "" {
			job.Report(task.Heard(words))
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
				if e.notices.forget(turn.AgentID, job.Began); job.Latest().State.Hold != nil {
					job.Report(task.Unheld().If(job.Run.Holds))
				}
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
		return out, task.Outcome{}
	}
	e.closeCell(job.Task.ID)
	job.Recorded = func() { e.runner.Release(ctx, turn.Key) } // Until then, the host keeps the result for the next process.
	heard(out.Heard)
	return out, e.outcomeOf(job, turn.AgentID, out)
}

func (e *Engine) outcomeOf(job *dispatch.Job, agentID string, out agent.Outcome) task.Outcome {
	switch out.Ending {
	case agent.Replied:
	case agent.Failed:
		e.log.Warn("a run failed", "task", job.Task.ID, "step", job.Run.Step, "try", job.Task.State.Claim.Tries, "error", out.Problem)
		return task.Failed(out.Problem)
	case agent.Unavailable:
		wait := e.outages.begin(agentID, e.Retry)
		time.AfterFunc(wait, e.Sweep)
		return e.heldUp(job, wait, task.Hold{Kind: task.Unavailable, Words: out.Problem,
			Reason: fmt.Sprintf("The gateway or the model is taking no runs of %s. Its tasks lose nothing, and go on by themselves when it does.", agentID),
		}, agentID)
	case agent.Unfit:
		return e.heldUp(job, e.Retry.Max, task.Hold{Kind: "unfit", Reason: notice.Unfit(agentID, out.Problem)}, agentID)
	case agent.OverDay:
		return e.heldUp(job, 0, e.dayLimit(), local.Day(time.Now()))
	case agent.Stopped:
		e.log.Info("stopped a run", "task", job.Task.ID, "step", job.Run.Step)
	default:
		if blocked, over := e.overBudget(job); over {
			return blocked
		}
		return task.Later(0)
	}
	return task.Outcome{}
}

func (e *Engine) dayLimit() task.Hold {
	return task.Hold{Kind: task.DayLimit, Reason: fmt.Sprintf(
		"The gateway has taken %s today, and maxTokensPerDay allows %s. All work waits until its midnight, or until you raise that.",
		e.runner.Meter.Today(time.Now()), task.Count(e.runner.MaxTokensPerDay, "token"))}
}

// MayRun says whether a turn that someone else starts in a task's own session may
// go on. If the task's worker had stopped, the engine follows that turn as its own.
func (e *Engine) MayRun(ctx context.Context, taskID, agentID string) (bool, error) {
	t, err := e.ledger.Update(ctx, taskID, task.TurnStarted().If(func(t *task.Task) bool { return e.Agents[t.Worker] == agentID }))
	if err != nil {
		return false, err
	}
	_, barred := e.runner.Barred()
	reviews := t.Evidence() != nil && t.Evidence().Rules != nil && t.Evidence().Rules.Reviewer == agentID
	return t.Open() && !t.Dismissed(t.Worker) && !barred && (reviews || e.ledger.Team.Workers[t.Worker] == agentID || e.Agents[t.Worker] == agentID), nil
}
