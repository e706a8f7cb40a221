package ledger

import (
	"context"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Steer makes the move that an actor asks for on a plan, or refuses it. The chat, the command line and the board all come through here.
func (l *Ledger) Steer(ctx context.Context, by task.Actor, id string, m plan.Move) (moved plan.Moved, err error) {
	v, err := l.Plan(ctx, id)
	if err != nil {
		return moved, err
	}
	switch m.Action {
	case task.Start, task.Drop:
		err = l.decide(ctx, by, v, m)
	case task.Abandon:
		err = l.abandon(ctx, by, &v, m.Reason)
	case task.Undo:
		moved.Undoing, err = l.Undo(ctx, by, id)
	default:
		err = task.Refuse(task.BadInput, "%q is not a move on a plan", m.Action)
	}
	if err == nil {
		moved.View, err = l.Plan(ctx, id)
	}
	return moved, err
}

// decide starts or drops all of a proposal in one write, so that it cannot be revised meanwhile.
func (l *Ledger) decide(ctx context.Context, by task.Actor, v plan.View, m plan.Move) error {
	op, event := l.NewID(), task.StartedBy(by.Name)
	if m.Action == task.Drop {
		event = by.Request(task.Move{Action: task.Abandon, Note: m.Reason})
	}
	read := func(ctx context.Context) (plan.View, error) { return l.Plan(ctx, v.ID) }
	var w Write
	_, err := swap(ctx, l, v.PK, v, read, func(v plan.View) (plan.View, *Write, error) {
		if v.Did(op) {
			return v, nil, nil
		}
		proposal := v.Proposal()
		if err := proposal.Check(by, m.Action, m.Seen); err != nil {
			return v, nil, err
		}
		w = Write{}
		for _, old := range proposal.Tasks {
			next, err := task.Next(old, event, op, l.Now()) // The person who decides needs no receipt.
			if err != nil {
				return v, nil, err
			}
			w.Tasks = append(w.Tasks, Change[task.Task]{&old, &next})
		}
		return v, &w, nil
	})
	for i := 0; err == nil && i < len(w.Tasks); i++ {
		l.Changed(*w.Tasks[i].New)
		l.announce(ctx, w.Tasks[i].New, op)
	}
	return err
}

// abandon gives up each task of a plan that has not ended. If it is cut short, asking again does the rest.
func (l *Ledger) abandon(ctx context.Context, by task.Actor, v *plan.View, reason string) error {
	ids, err := v.ToAbandon(by, l.Team)
	if err != nil {
		return err
	}
	// The mark goes first, so that no task can join the plan behind us.
	if _, err := l.UpdatePlan(
		ctx,
		v.ID,
		func(p plan.Plan) plan.Plan { return p.Abandon(by.Name, l.Now()) },
	); err != nil {
		return err
	}
	var failed error
	for _, id := range ids {
		if _, err := l.Do(ctx, by, id, task.Move{Action: task.Abandon, Note: reason}); failed == nil {
			failed = err
		}
	}
	if after, err := l.Plan(ctx, v.ID); err != nil || !after.Open() {
		return err // A task that has ended by itself meanwhile is no failure.
	}
	return failed
}

// Undo has git revert what a task or a plan has landed.
func (l *Ledger) Undo(ctx context.Context, by task.Actor, id string) (*plan.Undoing, error) {
	const enough = 2000 // of a project's newest tasks, to find those that it bears on
	u, err := plan.Undo(l.Records(ctx, l.Store), by, id)
	if err != nil {
		return nil, err
	}
	for _, d := range u.Drafts {
		others, err := l.List(ctx, Query{Project: d.Project, Statuses: task.Statuses(), Limit: enough})
		// The marks go first, so that nothing starts on that work behind us. Until the task is there, they count for nothing.
		for i := 0; err == nil && i < len(d.Git.Undo); i++ {
			_, err = l.Update(ctx, d.Git.Undo[i].Task, task.UndoneBy(d.ID, by.Name))
		}
		if u.Affects(others); err == nil {
			_, _, err = l.Delegate(ctx, task.Service(), d)
		}
		if err != nil {
			return nil, err
		}
	}
	return &u, nil
}

// Discuss has the PM woken with what a person says of a plan's proposal.
func (l *Ledger) Discuss(ctx context.Context, by task.Actor, id, words string) error {
	v, err := l.Plan(ctx, id)
	if err != nil {
		return err
	}
	proposal := v.Proposal()
	if err = proposal.Check(by, task.Discuss, ""); err == nil {
		_, err = l.Update(ctx, proposal.Tasks[0].ID, task.Discussed(by.Name, words))
	}
	return err
}

// RaisePlan gives a plan a new budget, and lets the tasks that the old one stopped go on.
func (l *Ledger) RaisePlan(ctx context.Context, by task.Actor, id string, b budget.Budget) (v plan.View, err error) {
	if v, err = l.Plan(ctx, id); err != nil {
		return v, err
	}
	ids, err := v.ToResume(by, b, l.Team)
	if err == nil {
		_, err = l.UpdatePlan(ctx, id, func(p plan.Plan) plan.Plan { return p.WithBudget(b) })
	}
	for i := 0; i < len(ids) && err == nil; i++ {
		_, err = l.Do(ctx, by, ids[i], task.Move{Action: task.Answer, Note: "The plan has a new budget."})
	}
	if err != nil {
		return v, err
	}
	return l.Plan(ctx, id)
}
