package board

import (
	"context"
	"errors"
	"fmt"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/command"
)

// move makes a move on one task.
func (b *board) move(ctx context.Context, c *task.Command, f form) (notice, error) {
	id := f.text("task")
	m, err := f.move(c)
	if err != nil {
		return notice{}, err
	}
	t, err := b.ledger.Do(ctx, b.Actor, id, m)
	if err != nil {
		return notice{}, b.explain(ctx, id, m, err)
	}
	b.remember(t)
	if m.Action == task.Signoff && t.InRepo {
		return b.landingOf(&t), nil
	}
	n := done(t.Reply(m))
	if m.Action == task.Rework {
		n = done(fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker))
	} else if m.To != "" {
		n = n.but(b.ledger.Team.WorkerDoubt(m.To))
	}
	return n.but(b.obstacle(&t)), nil
}

// move reads a move. It refuses one that does not say what the person was looking at.
func (f form) move(c *task.Command) (task.Move, error) {
	newBudget, err := f.budget()
	if err != nil {
		return task.Move{}, err
	}
	m := task.Move{
		Action:     c.Action,
		Note:       f.text("note"),
		To:         f.text("worker"),
		ShipID:     f.text("ship"),
		QuestionID: f.text("question"),
		Budget:     newBudget,
	}
	if c.Edit {
		m.Edit = f.edit()
	}
	if c.OfShip && m.ShipID == "" {
		const format = "a %s must name the ship that was on screen; load the page again"
		return m, task.Refuse(task.BadInput, format, m.Action)
	}
	if m.Action == task.Answer && m.QuestionID == "" {
		return m, task.Refuse(task.BadInput, "an answer must name the question that was on screen; load the page again")
	}
	return m, nil
}

// explain rewords the refusals that speak of the chat or the command line.
func (b *board) explain(ctx context.Context, id string, m task.Move, refusal error) error {
	t, err := b.ledger.Get(ctx, id)
	if err != nil {
		return refusal
	}
	b.remember(t)
	switch {
	case errors.Is(refusal, task.WorkChanged) && m.Action == task.Answer:
		const format = "what task %s asks has changed, so your answer was not sent; look at it again"
		return task.Refuse(task.WorkChanged, format, id)
	case errors.Is(refusal, task.WorkChanged):
		const format = "task %s has changed since you opened it, so nothing was done; look at it again"
		return task.Refuse(task.WorkChanged, format, id)
	case errors.Is(refusal, task.BadInput) && m.Action == task.Answer && t.BlockCause() == task.ByBudget:
		return command.BudgetTooLow("task "+id, t.Used())
	}
	return refusal
}
