package plugin

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
)

// An issue is a stranger's text. The session that plans it can only propose, and no other agent's session reads it, unless that is confined.

// issueOf returns the issue that a session plans, or nil for any other session.
func (a *App) issueOf(ctx context.Context, sessionKey string) (*plan.Asked, error) {
	id := session.Parse(sessionKey).IssuePlan
	if id == "" {
		return nil, nil
	}
	if v, err := a.ledger.Plan(ctx, id); err == nil && v.Issue != nil {
		return &plan.Asked{Issue: *v.Issue, Plan: id, Project: v.Project}, nil
	} else if err != nil && !errors.Is(err, plan.NoSuchPlan) {
		return nil, err
	}
	for project := range a.repos {
		issues, err := a.commands.Dir.Issues(project)
		if err != nil {
			return nil, err
		}
		for _, issue := range issues {
			if issue.Plan == id {
				return &issue.Asked, nil
			}
		}
	}
	return nil, task.Refuse(task.NotAllowed, "this session's issue is no longer to be planned")
}

// mayMove refuses a move from an issue's session, unless it revises what that has proposed.
func (a *App) mayMove(ctx context.Context, c caller, id string, action task.Action) error {
	own := session.Parse(c.SessionKey).IssuePlan
	if own == "" {
		return nil
	}
	if t, err := a.ledger.Get(
		ctx,
		id,
	); err != nil || t.Plan != own || !t.Unstarted() ||
		action != task.Update && action != task.Abandon {
		return task.Refuse(
			task.NotAllowed,
			"this session may only change or abandon the tasks of %s, until they are started",
			own,
		)
	}
	return nil
}

// shown returns a task as a caller may read it. Only its own worker and reviewer are known to be confined.
func shown(t task.Task, c caller) task.Task {
	if session.Parse(c.SessionKey).TaskID == t.ID {
		return t
	}
	return t.Screened()
}
