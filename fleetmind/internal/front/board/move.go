package board

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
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
		return notice{}, b.explain(ctx, id, m.Action, err)
	}
	b.remember(t)
	if m.Action == task.Signoff && t.InRepo {
		return b.landingOf(t), nil
	}
	n := done(t.Reply(m))
	if m.Action == task.Rework {
		n = done(fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker))
	} else if m.To != "" {
		n = n.but(b.ledger.Team.WorkerDoubt(m.To))
	}
	return n.but(b.obstacle(&t)), nil
}

// move reads a move.
func (f form) move(c *task.Command) (task.Move, error) {
	version, err := f.version("version")
	if err != nil {
		return task.Move{}, err
	}
	newBudget, err := f.budget()
	if err != nil {
		return task.Move{}, err
	}
	m := task.Move{Action: c.Action, Note: f.text("note"), To: f.text("worker"), Version: version, Budget: newBudget}
	if c.Edit {
		m.Edit = f.edit()
	}
	return m, nil
}

// explain brings the cache up to date after a refusal, and words the refusal for the board.
func (b *board) explain(ctx context.Context, id string, action task.Action, refusal error) error {
	t, err := b.ledger.Get(ctx, id)
	if err != nil {
		return refusal
	}
	b.remember(t)
	switch {
	case errors.Is(refusal, task.WorkChanged):
		const format = "nothing was done, because task %s has changed since you saw it. %s"
		return task.Refuse(task.WorkChanged, format, id, whatIsNew(&t))
	case errors.Is(refusal, task.BadInput) && action == task.Answer && t.BlockCause() == task.ByBudget:
		return command.BudgetTooLow("task "+id, t.Used())
	}
	return refusal
}

// whatIsNew says where a task stands now, and names the last move that a person or a worker made on it.
func whatIsNew(t *task.Task) string {
	standing := fmt.Sprintf("It %s.", t.Stage().Predicate())
	for _, e := range slices.Backward(t.History) {
		if e.By != task.ServiceName && e.Action != task.Review {
			return fmt.Sprintf(
				"%s Last move: %s by %s.",
				standing,
				actionName(e.Named()),
				text.Line(e.By, task.MaxName),
			)
		}
	}
	return standing
}
