package notify

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// PM is how the PM is woken. A wake has a session of its own: in the one that made the plan, the host could hand it a
// person's next message.
type PM struct {
	Runner *agent.Runner
	// Agents are the PMs of this gateway.
	Agents []string
	// Off says that wakePm is turned off. Tasks that were made before that still ask for wakes, which are dropped.
	Off bool
	// Gather is how long to wait for more events, which then share the wake.
	Gather time.Duration
	// Recall returns the last messages in a session before a time, oldest first. It may be nil.
	Recall func(ctx context.Context, session string, before time.Time) ([]prompt.Said, error)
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
	if news.String() == "" {
		return nil
	}

	t := items[0].task
	turn := agent.Turn{Key: session.PMTurn(t.Plan, key), TaskID: t.ID, AgentID: t.DelegatedBy, Session: q.session}
	if !forIssue { // Nobody shares the session of an issue.
		turn.Session = session.Wake(t.DelegatedBy, t.ID, key)
		turn.Origin = q.session
		news.Conversation = s.conversationBehind(ctx, t)
	}
	turn.Message = news.String()

	s.ledger.Log.Info("waking the PM", "session", turn.Session, "events", len(items))
	out := s.PM.Runner.Run(ctx, agent.Request{
		Turn:     turn,
		Project:  t.Project,
		Timeout:  wakeTimeout,
		Progress: s.watchWake(ctx, q),
	})
	if out.Ending == agent.Detached {
		return context.Canceled
	}
	s.PM.Runner.Release(ctx, turn.Key)

	tries := items[0].Attempts
	switch {
	case out.Ending == agent.Failed && tries >= maxWakeTries, out.Ending == agent.Unfit:
		s.say(ctx, q, "The PM could not be woken for its plan: "+out.Problem+"\n/fleetmind shows how the plan stands.")
		return nil
	case out.Ending == agent.Unavailable && tries == maxWakeTries:
		s.say(ctx, q, "The PM cannot be woken for its plan yet, and will be once this is over: "+out.Problem)
		return errors.New(out.Problem)
	case out.Ending != agent.Replied:
		return errors.New(cmp.Or(out.Problem, "the gateway is paused, or at its limit for the day"))
	}
	if out.Reply == "" || news.Repeats(out.Reply) {
		return nil
	}
	s.say(ctx, q, out.Reply)
	if turn.Origin != "" {
		if err := s.Remind(ctx, turn.Origin, turn.Key, notice.Reminder(out.Reply)); err != nil {
			s.ledger.Log.Warn("could not tell the PM's session of its reply", "session", turn.Origin, "error", err)
		}
	}
	return nil
}

// conversationBehind returns what was said until a task's plan was made. Anything later may be another request,
// which is for the person's own turn. A wake can do without it, so a failure is only logged.
func (s *Service) conversationBehind(ctx context.Context, t *task.Task) []prompt.Said {
	if s.PM.Recall == nil {
		return nil
	}
	madeAt := t.DelegatedAt
	if whole, err := s.ledger.Records(ctx, s.ledger.Store).Plan(t.Plan); err == nil {
		madeAt = whole.CreatedAt
	}
	endOfThatSecond := madeAt.Time().Add(time.Second)
	said, err := s.PM.Recall(ctx, t.Planner.Session, endOfThatSecond)
	if err != nil {
		s.ledger.Log.Warn("could not read the PM's conversation", "session", t.Planner.Session, "error", err)
	}
	return said
}

// watchWake returns the Progress of a wake, which tells the chat once if the PM's model makes it wait.
func (s *Service) watchWake(ctx context.Context, q queue) func(agent.State) agent.Standing {
	told := false
	return func(state agent.State) agent.Standing {
		if until, limited := state.LimitedUntil(); limited && !told {
			told = true
			s.say(ctx, q, "The PM's model is at its limit until "+notice.Moment(until)+". The PM replies after that.")
		}
		return agent.Standing{Finished: true}
	}
}

// say posts in the chat of a wake. It only logs a failure, since a second wake would cost more than a lost reply does.
func (s *Service) say(ctx context.Context, q queue, message string) {
	if q.to.Provider == "" {
		return
	}
	if _, err := s.chat.Post(ctx, q.to, message); err != nil {
		s.ledger.Log.Warn("could not post the PM's reply", "session", q.session, "error", err)
	}
}
