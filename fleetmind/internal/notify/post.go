package notify

import (
	"context"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/fleetmind/internal/chatroute"
)

// post sends some receipts as one message, and has each PM that they concern read it in its next turn.
func (s *Service) post(ctx context.Context, q queue, items []item) error {
	message, buttons, err := s.compose(ctx, q, items)
	if message == "" || err != nil {
		return err
	}
	message = chatroute.WithCommandHint(message, q.to)
	if _, err := s.chat.Post(ctx, q.to, message, buttons...); err != nil {
		return err
	}
	s.remindPMs(ctx, message, items)
	return nil
}

// remindPMs only logs a failure, since failing would have the message posted again.
func (s *Service) remindPMs(ctx context.Context, message string, items []item) {
	reminded := map[string]bool{}
	for _, it := range items {
		planner := it.task.Planner
		if planner == nil || reminded[planner.Session] || !mayRead(planner.Session, items) {
			continue
		}
		reminded[planner.Session] = true
		err := s.catch("reminding the PM", func() error {
			return s.Remind(ctx, planner.Session, it.PK, notice.Reminder(message))
		})
		if err != nil {
			s.ledger.Log.Warn("could not tell the PM's session of a receipt", "task", it.TaskID, "error", err)
		}
	}
}

// compose returns the message for some receipts, or "" if there is nothing left to say.
func (s *Service) compose(ctx context.Context, q queue, items []item) (string, []Button, error) {
	if q.kind == proposals {
		return s.composeProposal(ctx, q, items)
	}
	hasProjects := len(s.ledger.Team.Projects) > 0
	var told []notice.Item
	for _, it := range items {
		told = append(told, notice.Item{Receipt: it.Receipt, Task: it.task, Unchecked: hasProjects && !it.task.InRepo})
	}
	message, buttons := notice.Message(told, q.to, s.ledger.Now())
	return message, buttons, nil
}

// composeProposal returns no message for a proposal that has been decided or revised meanwhile.
func (s *Service) composeProposal(ctx context.Context, q queue, items []item) (string, []Button, error) {
	whole, err := plan.Of(s.ledger.Records(ctx, s.ledger.Store), *items[0].task)
	if err != nil {
		return "", nil, fmt.Errorf("read plan %s: %w", q.plan, err)
	}
	proposal := whole.Proposal()
	isCurrent := func(it item) bool { return proposal.SentBy(it.ID) }
	if !proposal.Shown() || !slices.ContainsFunc(items, isCurrent) {
		return "", nil, nil
	}
	message, buttons := notice.Proposal(&whole, s.ledger.Team, q.to)
	return message, buttons, nil
}

// mayRead reports whether a session may be given a post. Words from a forge are only for the session of their issue,
// and such a session reads of no other plan.
func mayRead(key string, items []item) bool {
	issuePlan := session.Parse(key).IssuePlan
	for _, it := range items {
		restricted := issuePlan != "" || it.task.Source != nil
		if restricted && it.task.Plan != issuePlan {
			return false
		}
	}
	return true
}
