package pulls

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/prompt"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/agent"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

const (
	maxPlannedPerPoll = 3
	// maxWaiting is how many plans may wait for Start, before no more issues are planned.
	maxWaiting = 5
	// maxTries is how often the PM's run may fail for one issue, before a person is told.
	maxTries    = 3
	planTimeout = 15 * time.Minute
)

// planBacklog plans what it can, and leaves the rest for the next poll. The caller holds the backlog's lock.
func (w *Watcher) planBacklog(ctx context.Context) {
	if err := w.planOldest(ctx); err != nil && ctx.Err() == nil {
		w.Ledger.Log.Warn(
			"could not have an issue planned; trying again",
			"project",
			w.Project.Repo.Project,
			"error",
			err,
		)
	}
}

// planOldest has the PM plan a few issues that have no plan: the oldest first, but after all that have failed less.
func (w *Watcher) planOldest(ctx context.Context) error {
	const enoughPlans = 500
	issues := w.backlog.issues
	numbers := slices.Sorted(maps.Keys(issues))
	slices.SortStableFunc(numbers, func(a, b int) int { return issues[a].Tries - issues[b].Tries })
	planned := 0
	for _, number := range numbers {
		if _, barred := w.Runner.Barred(); barred || planned == maxPlannedPerPoll {
			return nil
		}
		issue := issues[number]
		if issue.Done {
			continue
		}
		plans, err := w.Ledger.Plans(ctx, w.Project.Repo.Project, enoughPlans)
		if err != nil {
			return err
		}
		var planErr error
		switch {
		case isTaken(issue, plans):
			issue.Done = true
		case w.willWaitForStart(issue) && countWaiting(plans) >= maxWaiting:
			continue
		default:
			planned++
			issue, planErr = w.planIssue(ctx, issue)
		}
		// The entry is saved after an error too, since it counts the tries.
		issues[number] = issue
		saveErr := w.saveBacklog()
		if err := errors.Join(planErr, saveErr); err != nil {
			return err
		}
		if !issue.Done {
			return nil // The PM may be unable to run at all. At the next poll, the other issues come first.
		}
	}
	return nil
}

func (w *Watcher) willWaitForStart(issue local.Issue) bool {
	return issue.StartsFor == "" || w.Ledger.Team.Projects[issue.Project].ApprovePlans
}

// isTaken reports whether an issue has its plan, or a plan from an earlier label that is still under way.
func isTaken(issue local.Issue, plans []plan.View) bool {
	return slices.ContainsFunc(plans, func(v plan.View) bool {
		sameIssue := v.Issue != nil && v.Issue.Number == issue.Number
		return v.ID == issue.Plan || (sameIssue && v.Watched())
	})
}

// countWaiting counts the plans that wait for Start.
func countWaiting(plans []plan.View) (waiting int) {
	for i := range plans {
		if len(plans[i].Proposal().Tasks) > 0 {
			waiting++
		}
	}
	return waiting
}

// planIssue has the PM plan an issue, and returns the issue's new entry. That is Done once there is a
// plan, or a person has been told why there is none.
func (w *Watcher) planIssue(ctx context.Context, issue local.Issue) (local.Issue, error) {
	w.backlog.planning.Store(&issue.Plan)
	defer w.backlog.planning.Store(nil)
	outcome := w.runPM(ctx, issue)
	if outcome.Ending == agent.Detached {
		return issue, nil
	}
	planned, err := w.hasPlan(ctx, issue.Plan)
	if err != nil {
		return issue, err
	}
	if planned {
		issue.Done = true
		return issue, w.startIfDue(ctx, issue.Plan)
	}
	var why, words string
	switch outcome.Ending {
	case agent.Replied:
		why = "The PM made none."
		words = outcome.LastWords
	case agent.OverBudget:
		why = "Planning it took more than a task may."
	case agent.Unfit:
		why = "The PM runs in a way that we cannot keep to planning, or count. Run `openclaw fleetmind doctor`."
		words = string(outcome.Cause)
	case agent.Failed, agent.Unavailable:
		issue.Tries++
		if issue.Tries < maxTries {
			return issue, nil
		}
		why = "The PM could not be run."
		words = outcome.Problem
	default: // The gateway is paused, or at its limit for the day.
		return issue, nil
	}
	if err := w.tellNoPlan(ctx, issue, why, words); err != nil {
		issue.Tries++ // It goes behind the others.
		return issue, err
	}
	issue.Done = true
	return issue, nil
}

// startIfDue starts a new plan that its label is to start. If that fails, the next poll does it.
func (w *Watcher) startIfDue(ctx context.Context, planID string) error {
	v, err := w.Ledger.Plan(ctx, planID)
	if err != nil || !v.Proposal().StartsByItself(w.Ledger.Team) {
		return err
	}
	return w.startByLabel(ctx, &v)
}

// runPM runs the PM in the issue's own session, with the budget of one task. It proposes the plan by a tool.
func (w *Watcher) runPM(ctx context.Context, issue local.Issue) agent.Outcome {
	_, _ = w.Project.Repo.Tip(ctx) // For its latest house rules. After a failure, those that are known will do.
	briefing := prompt.Issue{Asked: issue.Asked, Branch: w.Project.Brief(ctx)}
	turn := agent.Turn{
		Key:     session.PMTurn(issue.Plan, w.Ledger.NewID()),
		AgentID: w.PM,
		Session: session.Issue(w.PM, issue.Plan),
		Message: briefing.String(),
		Tools:   []string{"fleetmind_code_read", "fleetmind_plan_create"},
	}
	limit := w.Ledger.Team.Budget(&task.Task{Record: task.Record{Project: issue.Project}})
	progress := func(s agent.State) agent.Standing {
		used := s.Reading.Usage
		return agent.Standing{Finished: true, Left: limit.Remaining(used), Spent: limit.SpentBy(used)}
	}
	log := w.Ledger.Log.With("project", issue.Project, "issue", issue.Number)
	log.Info("having an issue planned", "session", turn.Session)
	request := agent.Request{Turn: turn, Project: issue.Project, Timeout: planTimeout, Progress: progress}
	outcome := w.Runner.Run(ctx, request)
	if outcome.Ending != agent.Detached {
		w.Runner.Release(ctx, turn.Key)
	}
	return outcome
}
