package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
)

const (
	// maxReply keeps a posted reply to a few messages.
	maxReply = 12_000
	// threadWithin is how long a wake waits for its thread to be opened.
	threadWithin = 10 * time.Second
)

func (e *Engine) workLane(t *task.Task) (string, int) {
	if t.ForGit() {
		return e.lane(t, "git "+t.Project, 1)
	}
	// The gateway that ran a quiet worker has the first say, since only it sees that worker's tool calls.
	if c := t.State.Claim; c != nil && c.Settled() && c.Gateway != e.Run.Gateway && c.Gateway != "" &&
		e.ledger.Now().Sub(t.Due()) < 2*e.SweepEvery {
		return "", 0
	}
	lane, width := e.agentLane(t, "work "+t.Worker, e.Agents[t.Worker])
	if width > 0 && !e.turns.take(t) {
		width = 0
	}
	return lane, width
}

func (e *Engine) lastActive(ctx context.Context, t *task.Task) time.Time {
	at, _ := e.runner.Host.LastToolCall(ctx, t.ID) // A host that cannot say has seen none.
	return at
}

// work runs a task's worker, until it and all its descendants have ended.
func (e *Engine) work(ctx context.Context, job *dispatch.Job) (task.Outcome, error) {
	t, claim := job.Task, job.Task.State.Claim
	if t.ForGit() {
		return e.withProject(e.byGit)(ctx, job)
	} else if outcome := e.mayNotRun(ctx, job); !outcome.Empty() && !job.Run.Joins {
		return outcome, nil
	}
	inRepo := t.InRepo || e.Projects[t.Project] != nil
	if inRepo && !job.Run.Joins {
		if outcome, err := e.withProject(e.keepUp)(ctx, job); err != nil || !outcome.Empty() {
			return outcome, err
		}
	}
	var greeting sync.WaitGroup
	defer greeting.Wait()
	if !job.Run.Joins && claim.Cause == task.Ack && claim.Runs == 1 {
		e.greet(ctx, job, &t, &greeting)
	}
	turn := agent.Turn{AgentID: e.Agents[t.Worker], Session: e.session(&t)}
	if thread, ok := t.WorkerThread(); ok {
		turn.Thread = &thread
	}
	if !job.Run.Joins && claim.Cause != task.Join {
		briefing := prompt.Worker{Task: &t, Budget: e.ledger.Team.Budget(&t)}
		if inRepo {
			var err error
			if briefing.Repo, err = e.prepareFolder(
				ctx,
				job,
				&t,
				&turn,
			); briefing.Repo == nil || err != nil ||
				ctx.Err() != nil {
				return task.Outcome{}, err
			}
		}
		briefing.Awaited, _ = plan.Await(e.records(ctx), &t) // The work can do without these two.
		briefing.Whole, _ = plan.Of(e.records(ctx), t)
		turn.Message, turn.Model = briefing.String(), e.modelFor(job)
		if turn.Model != "" && !e.ledger.Team.Allows(turn.Model) {
			return e.outcomeOf(
				job,
				turn.AgentID,
				agent.Outcome{Ending: agent.Unfit, Problem: "no model"},
				task.Outcome{},
			), nil
		}
	}
	e.log.Info(
		"waking the worker",
		"task",
		t.ID,
		"cause",
		claim.Cause,
		"session",
		turn.Session,
		"try",
		claim.Tries,
		"joins",
		job.Run.Joins,
	)
	out, outcome := e.runAgent(ctx, job, turn)
	if out.Ending != agent.Left {
		e.log.Info("the worker's run has ended", "task", t.ID)
	}
	if out.Ending != agent.Replied {
		return outcome, nil
	}
	e.postReply(job.Service, &t, out.Reply)
	return task.Settled(task.WentQuiet(&t, out.LastWords, out.CutOff, true)), nil
}

// modelFor returns the model of a worker's run, or "" for its own. It records an escalation.
func (e *Engine) modelFor(job *dispatch.Job) string {
	var escalated string
	if job.Task.LastRound() {
		escalated = e.ledger.Team.Projects[job.Task.Project].EscalateTo
	}
	if escalated != job.Task.Escalated {
		job.Report(task.Escalate(escalated))
	}
	return cmp.Or(escalated, job.Task.Model)
}

// session returns the session that a worker works on a task in. It follows
// FleetMind for a Slack thread, and for a task that came from no conversation.
// Any other task gets a session of its own, as does one with a folder or a budget.
func (e *Engine) session(t *task.Task) string {
	agentID := e.Agents[t.Worker]
	_, configured := e.ledger.Team.Projects[t.Project]
	_, routed := t.Route()
	switch thread, threaded := t.WorkerThread(); {
	case configured || t.InRepo || t.OwnBudget().IsSet() || routed && !threaded:
		return session.Work(agentID, t.ID)
	case threaded:
		return session.SlackThread(agentID, thread.Conversation, thread.Thread)
	}
	return session.Main(agentID)
}

// greet posts that the worker has the task. In a home channel that message opens
// the worker's thread, and only then does the wake wait for it. No failure here prevents the wake.
func (e *Engine) greet(ctx context.Context, job *dispatch.Job, t *task.Task, posting *sync.WaitGroup) {
	words := fmt.Sprintf("%s accepted task %s from %s.", text.Name(t.Worker), t.Titled(), text.Name(t.DelegatedBy))
	id := t.ID
	if e.Home != nil && t.WantsHomeThread() {
		opening, cancel := context.WithTimeout(
			ctx,
			threadWithin+time.Duration(e.Concurrency*len(e.Agents)-e.Concurrency)*e.chat.Gap,
		)
		defer cancel()
		thread := *e.Home
		var err error
		if thread.Thread, err = e.chat.Post(opening, thread, words); err == nil && thread.Thread != "" {
			t.Thread = &task.Thread{Worker: t.Worker, Route: thread}
			job.Report(job.Run.SetThread(thread))
			return
		}
		e.log.Warn("could not open a thread in the worker's home channel", "task", id, "error", err)
	}
	if thread, ok := t.WorkerThread(); ok && !t.InRepo { // In a repository, a task that needs nobody makes one message.
		posting.Go(func() {
			if _, err := e.chat.Post(job.Service, thread, words); err != nil && job.Service.Err() == nil {
				e.log.Warn("could not post the worker's receipt", "task", id, "error", err)
			}
		})
	}
}

// postReply posts in the worker's thread or, with none, where the task was asked for.
func (e *Engine) postReply(ctx context.Context, t *task.Task, reply string) {
	thread, _ := t.WorkerThread()
	route, _ := t.Route()
	if to := cmp.Or(thread, route); e.PostReplies && to.Provider != "" && reply != "" {
		if _, err := e.chat.Post(ctx, to, text.Quote(reply, maxReply)); err != nil {
			e.log.Warn("could not post the worker's reply", "task", t.ID, "error", err)
		}
	}
}
