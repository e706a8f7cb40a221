package plugin

import (
	"context"
	"errors"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
)

// An issue is a stranger's text. The session that plans it can only propose,
// and no other agent's session reads it, unless that is confined.

// issueOf returns the issue that a session plans, or nil for any other session.
func (a *App) issueOf(ctx context.Context, sessionKey string) (*plan.Asked, error) {
	id := session.Parse(sessionKey).IssuePlan
	if id == "" {
		return nil, nil
	}
	v, err := a.ledger.Plan(ctx, id)
	if err != nil && !errors.Is(err, plan.NoSuchPlan) {
		return nil, err
	}
	if err == nil && v.Issue != nil {
		return &plan.Asked{Issue: *v.Issue, Plan: id, Project: v.Project}, nil
	}

	// Until its plan is made, the issue is only in its project's backlog.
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

// mayMove refuses a move from an issue's session, unless the move revises the session's own proposal.
func (a *App) mayMove(ctx context.Context, c caller, id string, action task.Action) error {
	ownPlan := session.Parse(c.SessionKey).IssuePlan
	if ownPlan == "" {
		return nil
	}
	t, err := a.ledger.Get(ctx, id)
	isOwnProposal := err == nil && t.Plan == ownPlan && t.Unstarted()
	revises := action == task.Update || action == task.Abandon
	if isOwnProposal && revises {
		return nil
	}
	const format = "this session may only change or abandon the tasks of %s, until they are started"
	return task.Refuse(task.NotAllowed, format, ownPlan)
}

// shown returns a task as a caller may read it. Only its own worker and reviewer are known to be confined.
func shown(t task.Task, c caller) task.Task {
	if session.Parse(c.SessionKey).TaskID == t.ID {
		return t
	}
	return t.Screened()
}
