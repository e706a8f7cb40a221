package notify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// PM is how the PM is woken, in the session that made a plan.
type PM struct {
	Runner *agent.Runner
	// Agents are the PMs of this gateway.
	Agents []string
	// Off says that wakePm is turned off. Tasks that were made before that still ask for wakes, which are dropped.
	Off bool
	// Gather is how long to wait for more events, which then share the wake.
	Gather time.Duration
}

const (
	wakeTimeout = 10 * time.Minute
	// maxWakeTries is how often a PM's run may fail before the chat is told instead.
	maxWakeTries = 3
)

// canWake reports whether this gateway has the PM that made a task.
func (s *Service) canWake(t *task.Task) bool {
	return s.PM != nil && t.Planner != nil && slices.Contains(s.PM.Agents, t.DelegatedBy)
}

// gather waits for more events, and for as long as no run may start.
func (p *PM) gather(ctx context.Context) {
	for inbox.Sleep(ctx, p.Gather) {
		if _, barred := p.Runner.Barred(); !barred || p.Off {
			return
		}
	}
}

// wake runs the PM for some events of its session, if they still matter, and posts its reply.
func (s *Service) wake(ctx context.Context, q queue, key string, items []item) error {
	var ids []string
	for _, it := range items {
		if !s.PM.Off || it.task.Unstarted() { // A person's answer to a proposal is for the PM in any case.
			ids = append(ids, it.TaskID)
		}
	}
	forIssue := session.Parse(q.session).IssuePlan != ""
	news, err := prompt.Gather(s.ledger.Records(ctx, s.ledger.Store), ids, forIssue)
	if err != nil {
		return err
	}
	message := news.String()
	if message == "" {
		return nil
	}

	t := items[0].task
	turn := agent.Turn{
		Key:     session.PMTurn(t.Plan, key),
		TaskID:  t.ID,
		AgentID: t.DelegatedBy,
		Session: q.session,
		Message: message,
	}
	s.ledger.Log.Info("waking the PM", "session", q.session, "events", len(items))
	out := s.PM.Runner.Run(ctx, agent.Request{
		Turn:     turn,
		Project:  t.Project,
		Timeout:  wakeTimeout,
		Progress: func(agent.State) agent.Standing { return agent.Standing{Finished: true} },
	})
	if out.Ending == agent.Detached {
		return context.Canceled
	}
	s.PM.Runner.Release(ctx, turn.Key)
	switch {
	case out.Ending == agent.Failed && items[0].Attempts >= maxWakeTries, out.Ending == agent.Unfit:
		out.Reply = "The PM could not be woken for its plan: " + out.Problem + "\n/fleetmind shows how the plan stands."
	case out.Ending != agent.Replied:
		return errors.New(cmp.Or(out.Problem, "the gateway is paused, or at its limit for the day"))
	}
	if out.Reply != "" && q.to.Provider != "" && !news.Repeats(out.Reply) {
		// A second wake would cost more than a lost reply does.
		if _, err := s.chat.Post(ctx, q.to, out.Reply); err != nil {
			s.ledger.Log.Warn("could not post the PM's reply", "session", q.session, "error", err)
		}
	}
	return nil
}
