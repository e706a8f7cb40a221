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

// runAgent runs a turn for a job. It gives the outcome of every ending but a reply, which is the step's to judge.
func (e *Engine) runAgent(ctx context.Context, job *dispatch.Job, turn agent.Turn) (agent.Outcome, task.Outcome) {
	turn.Key, turn.TaskID = turnKey(&job.Task), job.Task.ID
	allowed, err := e.allowanceOf(ctx, job)
	if err != nil && !job.Run.Joins {
		return agent.Outcome{Ending: agent.Paused}, task.Later(e.Retry.First)
	}
	var blocked task.Outcome
	e.running.Store(turn.Key, job)
	defer e.running.Delete(turn.Key)
	working, replies := job.Run.Step == task.StepWork, 0
	var prompted string // what the prompt has of a person's words, until the model has seen it
	if working && turn.Message != "" && !job.Run.Joins {
		prompted = job.Task.Unread
	}
	heard := func(words string) {
		if words != "" {
			job.Report(task.MarkRead(words))
		}
	}
	out := e.runner.Run(ctx, agent.Request{
		Turn: turn, Project: job.Task.Project, Timeout: e.RunTimeout,
		Dismissed: func() bool { t := job.Latest(); return t.Dismissed(job.Run.Worker) },
		Progress: func(s agent.State) (now agent.Standing) {
			job.Note(s.Reading, s.Trail)
			if s.Replies > replies && e.outages.end(turn.AgentID) {
				e.Sweep()
			}
			if s.Replies > 0 && replies == 0 {
				if e.notices.forget(turn.AgentID, job.Began); job.Latest().State.Hold != nil {
					job.Report(task.LiftHold().If(job.Run.Holds))
				}
				heard(prompted)
				prompted = ""
			}
			replies = s.Replies
			t := job.Latest()
			if now.Finished = !job.Run.Holds(&t); working && !now.Finished {
				now.Unread = strings.TrimSpace(strings.TrimPrefix(t.Unread, prompted))
			}
			now.Left, blocked = allowed.left(ctx)
			now.Spent = !blocked.Empty()
			return now
		},
	})
	if out.Ending == agent.Left {
		return out, task.Outcome{}
	}
	e.closeCell(job.Task.ID)
	if allowed.plan != nil { // The other runs of its plan must find what it has spent.
		job.Report(task.Event{})
		e.lastRunEnded.Store(new(time.Now()))
	}
	job.Recorded = func() { e.runner.Release(ctx, turn.Key) } // Until then, the host keeps the result for the next process.
	heard(out.Heard)
	return out, e.outcomeOf(job, turn.AgentID, out, blocked)
}

func (e *Engine) outcomeOf(job *dispatch.Job, agentID string, out agent.Outcome, blocked task.Outcome) task.Outcome {
	switch out.Ending {
	case agent.Replied:
	case agent.Failed:
		e.log.Warn(
			"a run failed",
			"task",
			job.Task.ID,
			"step",
			job.Run.Step,
			"try",
			job.Task.State.Claim.Tries,
			"error",
			out.Problem,
		)
		return task.Failed(out.Problem)
	case agent.Unavailable:
		wait := e.outages.begin(agentID, e.Retry)
		time.AfterFunc(wait, e.Sweep)
		return e.heldUp(job, wait, task.Hold{
			Kind:  task.Unavailable,
			Words: out.Problem,
			Reason: fmt.Sprintf(
				"The gateway or the model is taking no runs of %s. Its tasks lose nothing, and go on by themselves when it does.",
				agentID,
			),
		}, agentID)
	case agent.Unfit:
		return e.heldUp(
			job,
			e.Retry.Max,
			task.Hold{Kind: "unfit", Cause: out.Problem, Reason: notice.Unfit(agentID, out.Problem)},
			agentID,
		)
	case agent.OverDay:
		return e.heldUp(job, 0, e.dayLimit(), local.Day(time.Now()))
	case agent.Stopped:
		e.log.Info("stopped a run", "task", job.Task.ID, "step", job.Run.Step)
	default:
		if !blocked.Empty() {
			return blocked
		}
		return task.Later(0)
	}
	return task.Outcome{}
}

// MayRun says whether a turn that someone else starts in a task's own session may
// go on. If the task's worker had stopped, the engine follows that turn as its own.
func (e *Engine) MayRun(ctx context.Context, taskID, agentID string) (bool, error) {
	t, err := e.ledger.Update(
		ctx,
		taskID,
		task.TurnStarted().If(func(t *task.Task) bool { return e.Agents[t.Worker] == agentID }),
	)
	if err != nil {
		return false, err
	}
	_, barred := e.runner.Barred()
	reviews := t.Evidence() != nil && t.Evidence().Rules != nil && t.Evidence().Rules.Reviewer == agentID
	return t.Open() && !t.Dismissed(t.Worker) && !barred &&
		(reviews || e.ledger.Team.Workers[t.Worker] == agentID || e.Agents[t.Worker] == agentID), nil
}
