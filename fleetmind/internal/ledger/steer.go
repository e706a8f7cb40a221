package ledger

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

// Steer starts, drops or abandons a plan for an actor, or refuses to. It returns the plan as it then stands.
func (l *Ledger) Steer(ctx context.Context, by task.Actor, id string, m plan.Move) (plan.View, error) {
	v, err := l.Plan(ctx, id)
	if err != nil {
		return plan.View{}, err
	}
	switch m.Action {
	case task.Start:
		err = l.decide(ctx, by, v, m, task.StartedBy(by.Name))
	case task.Drop:
		err = l.decide(ctx, by, v, m, by.Request(task.Move{Action: task.Abandon, Note: m.Reason}))
	case task.Abandon:
		err = l.abandon(ctx, by, &v, m)
	default:
		err = task.Refuse(task.BadInput, "%q is not a move on a plan", m.Action)
	}
	if err != nil {
		return plan.View{}, err
	}
	return l.Plan(ctx, id)
}

// decide applies an event to all of a proposal in one write, so that it cannot be revised meanwhile.
func (l *Ledger) decide(ctx context.Context, by task.Actor, v plan.View, m plan.Move, event task.Event) error {
	op := l.NewID()
	var written Write
	read := func(ctx context.Context) (plan.View, error) { return l.Plan(ctx, v.ID) }
	change := func(v plan.View) (plan.View, *Write, error) {
		if v.Did(op) { // An earlier try took effect, although its answer was lost.
			return v, nil, nil
		}
		if err := v.CheckVersion(m.Version); err != nil {
			return v, nil, err
		}
		proposal := v.Proposal()
		if err := proposal.Check(by, m.Action, m.Seen); err != nil {
			return v, nil, err
		}
		written = Write{}
		for _, old := range proposal.Tasks {
			next, err := task.Next(old, event, op, l.Now()) // The person who decides needs no receipt.
			if err != nil {
				return v, nil, err
			}
			written.Tasks = append(written.Tasks, Change[task.Task]{Old: &old, New: &next})
		}
		return v, &written, nil
	}
	if _, err := swap(ctx, l, v.PK, v, read, change); err != nil {
		return err
	}
	for _, c := range written.Tasks {
		l.Changed(*c.New)
		l.announce(ctx, c.New, op)
	}
	return nil
}

// abandon gives up each task of a plan that has not ended. If it is cut short, asking again does the rest.
func (l *Ledger) abandon(ctx context.Context, by task.Actor, v *plan.View, m plan.Move) error {
	versions, err := v.VersionsSeen(m.Version)
	if err != nil {
		return err
	}
	ids, err := v.ToAbandon(by, l.Team)
	if err != nil {
		return err
	}
	// The mark goes first, so that no task can join the plan behind us.
	mark := func(p plan.Plan) plan.Plan { return p.Abandon(by.Name, l.Now()) }
	if err := l.updatePlanAt(ctx, v.ID, m.Version, mark); err != nil {
		return err
	}
	var firstFailure error
	for _, id := range ids {
		_, err := l.Do(ctx, by, id, task.Move{Action: task.Abandon, Note: m.Reason, Version: versions[id]})
		if errors.Is(err, task.WorkChanged) {
			const format = "task %s changed at that moment, and is still open; the rest of %s is abandoned"
			err = task.Refuse(task.WorkChanged, format, id, v.ID)
		}
		if firstFailure == nil {
			firstFailure = err
		}
	}
	after, err := l.Plan(ctx, v.ID)
	if err != nil {
		return err
	}
	if !after.Open() {
		return nil // A task that has ended by itself meanwhile is no failure.
	}
	return firstFailure
}

// Undo creates the tasks that revert what a task or a plan has landed. version is the one that was seen, if any.
func (l *Ledger) Undo(ctx context.Context, by task.Actor, id, version string) (*plan.Undoing, error) {
	versions, err := l.versionsSeen(ctx, id, version)
	if err != nil {
		return nil, err
	}
	undoing, err := plan.Undo(l.Records(ctx, l.Store), by, id)
	if err != nil {
		return nil, err
	}
	for _, revert := range undoing.Drafts {
		others, err := l.List(ctx, Query{Project: revert.Project, Statuses: task.Statuses(), Limit: newestTasks})
		if err != nil {
			return nil, err
		}
		undoing.Affects(others)
		// The marks go first, so that nothing starts on that work behind us.
		// Until the reverting task is there, they count for nothing.
		for _, undone := range revert.Git.Undo {
			mark := task.UndoneBy(revert.ID, by.Name).AtVersion(versions[undone.Task])
			if _, err := l.Update(ctx, undone.Task, mark); err != nil {
				return nil, err
			}
		}
		if _, _, err := l.Delegate(ctx, task.Service(), revert); err != nil {
			return nil, err
		}
	}
	return &undoing, nil
}

// Discuss has the PM woken with what a person says of a plan's proposal.
func (l *Ledger) Discuss(ctx context.Context, by task.Actor, id, words string) error {
	v, err := l.Plan(ctx, id)
	if err != nil {
		return err
	}
	proposal := v.Proposal()
	if err := proposal.Check(by, task.Discuss, ""); err != nil {
		return err
	}
	_, err = l.Update(ctx, proposal.Tasks[0].ID, task.Discussed(by.Name, words))
	return err
}

// RaisePlan gives a plan a new budget, and lets the tasks that the old one stopped go on.
// version is the one that was seen, if any. With a refusal, it returns the plan as it found it.
func (l *Ledger) RaisePlan(ctx context.Context, by task.Actor, id, version string, b budget.Budget) (plan.View, error) {
	v, err := l.Plan(ctx, id)
	if err != nil {
		return v, err
	}
	stopped, err := v.ToResume(by, b, l.Team)
	if err != nil {
		return v, err
	}
	raise := func(p plan.Plan) plan.Plan { return p.WithBudget(b) }
	if err := l.updatePlanAt(ctx, id, version, raise); err != nil {
		return v, err
	}
	goOn := task.Move{Action: task.Answer, Note: "The plan has a new budget."}
	for _, taskID := range stopped {
		if _, err := l.Do(ctx, by, taskID, goOn); err != nil {
			return v, err
		}
	}
	return l.Plan(ctx, id)
}
