package engine

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

func (e *Engine) workLane(t *task.Task) (string, int) {
	if t.ForGit() {
		return e.lane(t, "git "+t.Project, 1)
	}
	if e.otherGatewayHasFirstSay(t) {
		return "", 0
	}
	lane, width := e.agentLane(t, "work "+t.Worker, e.Agents[t.Worker])
	if width == 0 {
		return lane, 0
	}
	itsTurn := e.conflictTurns.take(t)
	if !itsTurn {
		return lane, 0
	}
	return lane, width
}

// otherGatewayHasFirstSay reports whether a quiet worker has only just fallen due, and ran on another gateway.
// Only that gateway sees the worker's tool calls.
func (e *Engine) otherGatewayHasFirstSay(t *task.Task) bool {
	claim := t.State.Claim
	if claim == nil || !claim.Settled() {
		return false
	}
	ranElsewhere := claim.Gateway != "" && claim.Gateway != e.Run.Gateway
	return ranElsewhere && e.ledger.Now().Sub(t.Due()) < 2*e.SweepEvery
}

func (e *Engine) lastActive(ctx context.Context, t *task.Task) time.Time {
	at, _ := e.runner.Host.LastToolCall(ctx, t.ID) // A host that cannot say has seen none.
	return at
}

// inRepository reports whether a task is worked on in a folder.
func (e *Engine) inRepository(t *task.Task) bool { return t.InRepo || e.Projects[t.Project] != nil }

// work runs a task's worker, until it and all its descendants have ended.
func (e *Engine) work(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	t := job.Task
	claim := t.State.Claim
	if t.ForGit() {
		return e.withProject(e.byGit)(ctx, job)
	}
	var greeting sync.WaitGroup
	defer greeting.Wait()
	if !job.Run.Joins {
		notYet, err := e.beforeWork(ctx, job)
		if err != nil || !notYet.Empty() {
			return notYet, err
		}
		if claim.Cause == task.Ack && claim.Runs == 1 {
			e.greet(ctx, job, &t, &greeting)
		}
	}

	turn := agent.Turn{AgentID: e.Agents[t.Worker], Session: e.session(&t)}
	if thread, ok := chatroute.WorkerThread(&t); ok {
		turn.Thread = &thread
	}
	inProgress := job.Run.Joins || claim.Cause == task.Join
	if !inProgress {
		briefed, err := e.brief(ctx, job, &t, &turn)
		if err != nil || !briefed {
			e.closeCell(t.ID)
			return task.Outcome{}, err
		}
		if turn.Model != "" && !e.ledger.Team.Allows(turn.Model) {
			e.closeCell(t.ID)
			return e.unfit(job, turn.AgentID, runtimes.NoModel), nil
		}
	}

	log := e.log.With("task", t.ID)
	log.Info(
		"waking the worker",
		"cause",
		claim.Cause,
		"session",
		turn.Session,
		"try",
		claim.Tries,
		"joins",
		job.Run.Joins,
	)
	e.remindThread(ctx, job, "start")
	run, outcome := e.runAgent(ctx, job, turn)
	if run.Ending != agent.Detached {
		log.Info("the worker's run has ended")
		e.remindThread(job.Service, job, "end")
	}
	if run.Ending != agent.Replied {
		return outcome, nil
	}
	e.postReply(job.Service, &t, run.Reply)
	return task.Settled(task.WentQuiet(&t, run.LastWords, run.CutOff, true)), nil
}

// beforeWork returns the outcome, if any, that must come before a worker is woken.
func (e *Engine) beforeWork(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	if outcome := e.mayNotRun(ctx, job); !outcome.Empty() {
		return outcome, nil
	}
	if !e.inRepository(&job.Task) {
		return task.Outcome{}, nil
	}
	return e.withProject(e.keepUp)(ctx, job)
}

// brief gives a worker's turn its folder, its prompt and its model. It reports false if the task has moved on.
func (e *Engine) brief(ctx context.Context, job *dispatch.Job, t *task.Task, turn *agent.Turn) (bool, error) {
	briefing := prompt.Worker{Task: t, Budget: e.ledger.Team.Budget(t)}
	if e.inRepository(t) {
		ready := e.tellIfSlow(job, e.SilentFor, e.slowStart(t))
		defer ready()
		about, err := e.prepareFolder(ctx, job, t, turn)
		if err != nil || about == nil || ctx.Err() != nil {
			return false, err
		}
		briefing.Repo = about
	}
	// The work can do without these two.
	briefing.Awaited, _ = plan.Await(e.records(ctx), t)
	briefing.Whole, _ = plan.Of(e.records(ctx), *t)
	turn.Message = briefing.String()
	if t.InEmptySession() {
		turn.Message += "\n\n" + prompt.Renewed{Task: t}.String()
	}
	turn.Model = e.chooseModel(job)
	return true, nil
}

// chooseModel returns the model of a worker's run, or "" for its own. It records an escalation.
func (e *Engine) chooseModel(job *dispatch.Job) string {
	var escalated string
	if job.Task.LastRound() {
		escalated = e.ledger.Team.Projects[job.Task.Project].EscalateTo
	}
	if escalated != job.Task.Escalated {
		job.Report(task.Escalate(escalated))
	}
	return cmp.Or(escalated, job.Task.Model)
}

// session returns the session that a worker works on a task in. It is never one that people share, such as a Slack
// thread's: there the host would hand a person's message to our turn, and give it no turn of its own.
func (e *Engine) session(t *task.Task) string {
	agentID := e.Agents[t.Worker]
	if t.Renewals() > 0 {
		return session.Renewed(agentID, t.ID, t.Renewals())
	}
	return session.Work(agentID, t.ID)
}

// remindThread has the worker's agent know how a task stands, when a person next writes to it in the task's thread.
// That session is not confined, so it reads no words from a forge.
func (e *Engine) remindThread(ctx context.Context, job *dispatch.Job, moment string) {
	t := job.Latest()
	thread, inThread := chatroute.WorkerThread(&t)
	if !inThread || t.Source != nil {
		return
	}
	shared := session.SlackThread(e.Agents[job.Run.Worker], thread.Conversation, thread.Thread)
	if err := e.Remind(ctx, shared, job.Run.ID+":"+moment, notice.InThread(&t)); err != nil {
		e.log.Warn("could not tell a thread's session of its task", "task", t.ID, "error", err)
	}
}
