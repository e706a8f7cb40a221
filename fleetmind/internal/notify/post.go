package notify

import (
	"context"
	"slices"

	"github.com/clawcrew/clawcrew/core/notice"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
)

// post sends some receipts as one message, and has each PM that they concern read it in its next turn.
func (s *Service) post(ctx context.Context, q queue, items []item) error {
	text, buttons, err := s.word(ctx, q, items)
	if text == "" || err != nil {
		return err
	}
	if _, err := s.chat.Post(ctx, q.to, text, buttons...); err != nil {
		return err
	}
	reminded := map[string]bool{}
	for _, it := range items {
		if p := it.task.Planner; p != nil && !reminded[p.Session] && mayRead(p.Session, items) {
			reminded[p.Session] = true
			if err := s.Remind(ctx, p.Session, it.PK, notice.Reminder(text)); err != nil {
				s.ledger.Log.Warn("could not tell the PM's session of a receipt", "task", it.TaskID, "error", err)
			}
		}
	}
	return nil
}

// word gives no text for a proposal that has been decided or revised meanwhile.
func (s *Service) word(ctx context.Context, q queue, items []item) (text string, buttons []Button, err error) {
	if q.plan != "" {
		v, err := plan.Of(s.ledger.Records(ctx, s.ledger.Store), *items[0].task)
		if p := v.Proposal(); err == nil && p.Shown() &&
			slices.ContainsFunc(items, func(it item) bool { return p.SentBy(it.ID) }) {
			text, buttons = notice.Proposal(&v, s.ledger.Team, q.to)
		}
		return text, buttons, err
	}
	var told []notice.Item
	for _, it := range items {
		told = append(
			told,
			notice.Item{
				Receipt:   it.Receipt,
				Task:      it.task,
				Unchecked: len(s.ledger.Team.Projects) > 0 && !it.task.InRepo,
			},
		)
	}
	text, buttons = notice.Message(told, q.to, s.ledger.Now())
	return text, buttons, nil
}

// mayRead reports whether a session may be given a post. One with words from a forge is only for the session of its issue.
func mayRead(key string, items []item) bool {
	own := session.Parse(key).IssuePlan
	return !slices.ContainsFunc(
		items,
		func(it item) bool { return it.task.Plan != own && (own != "" || it.task.Source != nil) },
	)
}
