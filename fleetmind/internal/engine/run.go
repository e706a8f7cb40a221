package engine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
)

// turnKey names the turn of a task's latest run. A run that joins it has the same.
func turnKey(t *task.Task) string {
	return session.TaskTurn(t.ID, t.State.Claim.ID, t.State.Claim.Runs)
}

// agentLane is the lane of a step that runs an agent.
func (e *Engine) agentLane(t *task.Task, name, agentID string) (string, int) {
	ending, barred := e.runner.Barred()
	if !barred {
		return e.lane(t, name, e.outages.width(agentID, e.Concurrency))
	}
	if ending == agent.OverDay && t.State.Hold == nil {
		e.choreMail.Changed(*t)
	}
	return name, 0
}

// runAgent runs a turn for a job. It gives the outcome of every ending but a reply, which is the step's to judge.
func (e *Engine) runAgent(ctx context.Context, job *dispatch.Job, turn agent.Turn) (agent.Outcome, task.Outcome) {
	turn.Key = turnKey(&job.Task)
	turn.TaskID = job.Task.ID
	allowed, err := e.allowanceOf(ctx, job)
	if err != nil && !job.Run.Joins {
		if job.Run.Step == task.StepWork {
			e.closeCell(job.Task.ID) // Its services would hold their ports while it waits.
		}
		return agent.Outcome{Ending: agent.Paused}, task.Later(e.Retry.First)
	}
	e.turns.set(turn.Key, job)
	defer e.turns.delete(turn.Key)

	watch := &runWatch{engine: e, job: job, agentID: turn.AgentID, allowed: allowed, aliveAt: time.Now()}
	if p := e.Projects[job.Task.Project]; p != nil {
		watch.secrets = project.PassedValues(p.Access.PassEnv)
	}
	if watch.isWorker() && turn.Message != "" && !job.Run.Joins {
		watch.prompted = job.Task.Unread
	}
	run := e.runner.Run(ctx, agent.Request{
		Turn:      turn,
		Project:   job.Task.Project,
		Timeout:   e.RunTimeout,
		Dismissed: watch.dismissed,
		Progress:  func(s agent.State) agent.Standing { return watch.progress(ctx, s) },
	})
	if run.Ending == agent.Detached {
		return run, task.Outcome{}
	}
	// The cell is the worker's. When a reviewer's run ends, the worker may be back at work in it.
	if watch.isWorker() {
		if refused := e.Refused(job.Task.ID); len(refused) > 0 { // A ship or a block has brought them already.
			job.Report(task.RefusedToWorker(refused).If(job.Run.Holds))
		}
		e.closeCell(job.Task.ID)
	}
	if allowed.plan != nil { // The other runs of its plan must find what it has spent.
		job.Report(task.Event{})
		e.lastRunEnded.Store(new(time.Now()))
	}
	// Until the outcome is stored, the host keeps the result for the next process.
	job.Recorded = func() { e.runner.Release(ctx, turn.Key) }
	watch.markRead(run.Heard)
	watch.liftStall()
	return run, e.outcomeOf(job, turn.AgentID, run, watch.overBudget)
}

// runWatch follows one agent's run for its job.
type runWatch struct {
	engine  *Engine
	job     *dispatch.Job
	agentID string
	allowed *allowance
	// secrets are the values of the variables that the project passes to the run.
	secrets []string

	// replies counts those of the model so far.
	replies int
	// prompted is what the prompt has of the task's unread words, until the model has seen it.
	prompted string
	// overBudget blocks the task, once a budget is spent.
	overBudget task.Outcome

	// version is that of the run's last state, and aliveAt is when the run last gave a sign of life.
	version int
	aliveAt time.Time
	// stall is the hold that the task has been given while the run goes on, if any.
	stall task.Hold
}

func (w *runWatch) isWorker() bool { return w.job.Run.Step == task.StepWork }

func (w *runWatch) dismissed() bool {
	t := w.job.Latest()
	return t.Dismissed(w.job.Run.Worker)
}

// progress takes in how far the run has come, and tells the runner how its task stands.
func (w *runWatch) progress(ctx context.Context, s agent.State) (standing agent.Standing) {
	w.job.Note(s.Reading, s.Trail, w.secrets...)
	if s.Replies > w.replies {
		w.modelAnswered()
	}
	w.replies = s.Replies
	w.noticeStall(s)

	t := w.job.Latest()
	standing.Finished = !w.job.Run.Holds(&t)
	if w.isWorker() && !standing.Finished {
		standing.Unread = strings.TrimSpace(strings.TrimPrefix(t.Unread, w.prompted))
	}
	standing.Left, w.overBudget = w.allowed.remaining(ctx)
	standing.Spent = !w.overBudget.Empty()
	return standing
}

// modelAnswered ends any outage of the agent. The first answer also shows that the model has read the prompt.
func (w *runWatch) modelAnswered() {
	outageEnded := w.engine.outages.end(w.agentID)
	if outageEnded {
		w.engine.Sweep()
	}
	if w.stall.Kind == task.RateLimit {
		w.engine.told.forget(w.agentID, time.Now())
	}
	w.liftStall()
	if w.replies > 0 {
		return
	}
	w.engine.told.forget(w.agentID, w.job.Began)
	if w.job.Latest().State.Hold != nil {
		w.job.Report(task.LiftHold().If(w.job.Run.Holds))
	}
	if w.isWorker() && w.job.Task.InEmptySession() {
		w.job.Report(task.MarkBriefed())
	}
	w.markRead(w.prompted)
	w.prompted = ""
}

func (w *runWatch) markRead(words string) {
	if words != "" {
		w.job.Report(task.MarkRead(words))
	}
}

// outcomeOf says what the ending of a run means for its task.
func (e *Engine) outcomeOf(job *dispatch.Job, agentID string, run agent.Outcome, overBudget task.Outcome) task.Outcome {
	switch run.Ending {
	case agent.Replied:
		return task.Outcome{}
	case agent.Stopped:
		e.log.Info("stopped a run", "task", job.Task.ID, "step", job.Run.Step)
		return task.Outcome{}
	case agent.Failed:
		if run.TooLong && job.Run.Step == task.StepWork {
			e.log.Info("replacing a session that is too long for its model", "task", job.Task.ID)
			job.Report(task.RenewSession())
		}
		try := job.Task.State.Claim.Tries
		e.log.Warn("a run failed", "task", job.Task.ID, "step", job.Run.Step, "try", try, "error", run.Problem)
		return task.Failed(run.Problem)
	case agent.Unavailable:
		return e.waitForOutage(job, agentID, run)
	case agent.Unfit:
		if run.Unpriced != "" {
			return e.unpriced(job, agentID, run.Unpriced)
		}
		return e.unfit(job, agentID, run.Cause)
	case agent.OverDay:
		return e.heldUp(job, 0, e.dayLimit(), local.Day(time.Now()))
	}
	if !overBudget.Empty() {
		return overBudget
	}
	return task.Later(0)
}

func (e *Engine) waitForOutage(job *dispatch.Job, agentID string, run agent.Outcome) task.Outcome {
	wait := e.outages.begin(agentID, e.Retry, run.Reset)
	time.AfterFunc(wait, e.Sweep)
	const reason = "The gateway or the model is taking no runs of %s. " +
		"Its tasks lose nothing, and go on by themselves when it does."
	hold := task.Hold{Kind: task.Unavailable, Reason: fmt.Sprintf(reason, agentID), Words: run.Problem}
	if !run.Reset.IsZero() {
		hold.Kind = task.RateLimit
		hold.Reason = notice.AtLimit(agentID, run.Reset.Local()) + " To try sooner, restart the gateway."
	}
	// The agent's lane stays closed for the whole wait. The task's own is short, so that it is free after a restart.
	return e.heldUp(job, min(wait, e.Retry.Max), hold, agentID)
}

// unfit holds a task whose agent is set up so that it cannot do the job.
func (e *Engine) unfit(job *dispatch.Job, agentID string, cause runtimes.Cause) task.Outcome {
	hold := task.Hold{Kind: task.Unfit, Cause: string(cause), Reason: notice.Unfit(agentID, cause)}
	return e.heldUp(job, e.Retry.Max, hold, agentID)
}

// unpriced holds a task that has a limit in money, and whose model has no price.
func (e *Engine) unpriced(job *dispatch.Job, agentID, model string) task.Outcome {
	hold := task.Hold{Kind: task.Unfit, Cause: string(runtimes.NoPrice), Reason: notice.Unpriced(agentID, model)}
	return e.heldUp(job, e.Retry.Max, hold, agentID)
}

// MayRun says whether a turn that someone else starts in a task's own session may
// go on. If the task's worker had stopped, the engine follows that turn as its own.
func (e *Engine) MayRun(ctx context.Context, taskID, agentID string) (bool, error) {
	servesItsWorker := func(t *task.Task) bool { return e.Agents[t.Worker] == agentID }
	t, err := e.ledger.Update(ctx, taskID, task.TurnStarted().If(servesItsWorker))
	if err != nil {
		return false, err
	}
	_, barred := e.runner.Barred()
	if barred || !t.Open() || t.Dismissed(t.Worker) {
		return false, nil
	}
	change := t.Evidence()
	isReviewer := change != nil && change.Rules != nil && change.Rules.Reviewer == agentID
	isWorker := servesItsWorker(&t) || e.ledger.Team.Workers[t.Worker] == agentID
	return isReviewer || isWorker, nil
}
