package board

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// steer gives a command to a whole plan.
func (b *board) steer(ctx context.Context, command *plan.Command, f form) (notice, error) {
	id, m := f.text("plan"), plan.Move{Action: command.Action, Seen: f.text("proposal"), Reason: f.text("note")}
	if m.Seen == "" && command.OfProposal {
		return notice{}, task.Refuse(
			task.BadInput,
			"a %s must name the proposal that was on screen; load the page again",
			m.Action,
		)
	}
	moved, err := b.ledger.Steer(ctx, b.Actor, id, m)
	if errors.Is(err, task.WorkChanged) {
		revised, _ := b.ledger.Plan(ctx, id) // Failing that, the cache has it after its next read.
		b.remember(revised.Tasks...)
		return notice{}, task.Refuse(
			task.WorkChanged,
			"%s has been revised since you opened it, so nothing was done; look at it again",
			id,
		)
	} else if err != nil {
		return notice{}, err
	}
	b.remember(moved.Tasks...)
	if moved.Undoing != nil {
		return b.undoing(ctx, moved.Undoing), nil
	}
	return done(moved.Reply()).but(b.firstObstacle(moved.Tasks)), nil
}

func (b *board) firstObstacle(tasks []task.Task) string {
	for i := range tasks {
		if obstacle := b.obstacle(&tasks[i]); obstacle != "" {
			return obstacle
		}
	}
	return ""
}

func (b *board) undo(ctx context.Context, f form) (notice, error) {
	u, err := b.ledger.Undo(ctx, b.Actor, f.text("task"))
	if err != nil {
		return notice{}, err
	}
	return b.undoing(ctx, u), nil
}

// undoing is a warning if other work has built on what is undone.
func (b *board) undoing(ctx context.Context, u *plan.Undoing) notice {
	var reverts []task.Task
	for _, id := range u.Tasks {
		if t, err := b.ledger.Get(ctx, id); err == nil { // The undo stands, even if its task cannot be read now.
			reverts = append(reverts, t)
		}
	}
	b.remember(reverts...)
	n := done(u.String())
	if len(u.BuiltOn)+len(u.Held) > 0 {
		n.tone = "warning"
	}
	return n.but(b.firstObstacle(reverts))
}

func (b *board) raise(ctx context.Context, f form) (notice, error) {
	budget, err := f.budget()
	if err != nil {
		return notice{}, err
	}
	v, err := b.ledger.RaisePlan(ctx, b.Actor, f.text("plan"), budget)
	if errors.Is(err, task.BadInput) && v.Tasks != nil {
		return notice{}, tooLow(v.ID, v.Used())
	}
	b.remember(v.Tasks...)
	return done("The plan's budget is now " + v.Budget.String() + ".").but(b.firstObstacle(v.Tasks)), err
}
