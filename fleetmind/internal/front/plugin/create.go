package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const planToolPrefix = "fleetmind_plan_"

var planTool = bridge.ToolSpec{
	Name:     planToolPrefix + string(task.Create),
	Label:    "FleetMind: create a plan",
	Optional: true,
	When:     []string{string(task.AsPM)},
	Description: "Delegate a whole request as a plan of tasks. Either all of them are created, or none. " +
		"Word of each comes back to this conversation.",
}

type createParams struct {
	Project string `json:"project" min:"1" jsonschema:"The project that the task belongs to."`
	plan.Work
	Key string `json:"key,omitempty" min:"1" jsonschema:"Any name for this piece of work. It fixes the task's id, so that asking twice makes one task."`
}

// creator is a caller, and the conversation that it is in.
type creator struct {
	caller
	Conversation struct {
		Channel   string `json:"channel"`
		To        string `json:"to"`
		AccountID string `json:"accountId"`
		// ThreadID is text on Slack, and a number on Telegram.
		ThreadID json.RawMessage `json:"threadId"`
	} `json:"deliveryContext"`
}

// deliveryContext returns the conversation as FleetMind stores one, or nil if nothing can be posted to it.
func (c *creator) deliveryContext() *task.DeliveryContext {
	from := c.Conversation
	to := strings.TrimPrefix(from.To, from.Channel+":")
	if from.Channel == task.Slack {
		to = strings.TrimPrefix(to, "channel:")
	}
	if from.Channel == "" || from.Channel == "webchat" || to == "" {
		return nil
	}
	route := task.Route{Provider: from.Channel, Account: from.AccountID, Conversation: to}
	if thread := string(from.ThreadID); thread != "null" {
		route.Thread = strings.Trim(thread, `"`)
	}
	return &task.DeliveryContext{Route: route}
}

// draft returns what all of a caller's tasks have in common.
func (a *App) draft(ctx context.Context, c *creator, current *turn) (task.Draft, error) {
	d := task.Draft{
		DelegatedBy: c.AgentID,
		Context:     c.deliveryContext(),
		Turn:        current.ID,
		WokenFor:    session.PlanOf(current.ID),
	}
	if c.SessionKey != "" {
		d.Planner = &task.Planner{Session: c.SessionKey, Wake: a.config.PM != nil && a.config.PM.WakePM}
	}
	wokenFor := session.Parse(c.SessionKey).WokenFor
	if wokenFor == "" {
		return d, nil
	}

	// A wake's session ends with it. What it creates belongs to the plan and the chat that it was woken for.
	about, err := a.ledger.Get(ctx, wokenFor)
	if err != nil {
		return task.Draft{}, fmt.Errorf("read task %s, which the PM was woken for: %w", wokenFor, err)
	}
	d.WokenFor = about.Plan
	d.Context = about.Context
	if about.Planner != nil {
		d.Planner.Session = about.Planner.Session
	}
	return d, nil
}

func (a *App) create(ctx context.Context, c creator, p createParams) (bridge.Result, error) {
	if session.Parse(c.SessionKey).IssuePlan != "" {
		return bridge.Result{}, task.Refuse(task.NotAllowed, "an issue is planned with %s", planTool.Name)
	}
	current := a.turns.of(c.SessionKey)
	// Other calls of the turn may be waiting for this task. An empty id tells them that it was not made.
	var taskID string
	defer func() { current.end(p.Key, taskID) }()
	if err := current.begin(ctx, p.Key, p.After); err != nil {
		return bridge.Result{}, err
	}
	draft, err := a.draft(ctx, &c, current)
	if err != nil {
		return bridge.Result{}, err
	}
	spec := plan.TaskSpec{Key: p.Key, Project: p.Project, Work: p.Work}
	request := plan.Alone(a.config.Agent(c.AgentID), spec.Draft(draft))
	made, created, err := a.ledger.Submit(ctx, request)
	if err != nil {
		return bridge.Result{}, err
	}
	t := &made.Tasks[0]
	taskID = t.ID
	details := map[string]any{"taskId": t.ID, "taskStatus": t.Status, "planId": t.Plan, "created": created}
	return bridge.Result{Text: made.Reply(t.Made(created), a.ledger.Team), Details: details}, nil
}

func (a *App) createPlan(ctx context.Context, c creator, spec plan.Spec) (bridge.Result, error) {
	current := a.turns.of(c.SessionKey)
	if err := current.count(len(spec.Tasks)); err != nil {
		// If the plan is too long for any turn, that is the more useful thing to say.
		if tooLong := spec.CheckLength(); tooLong != nil {
			return bridge.Result{}, tooLong
		}
		return bridge.Result{}, err
	}
	issue, err := a.issueOf(ctx, c.SessionKey)
	if err != nil {
		return bridge.Result{}, err
	}
	draft, err := a.draft(ctx, &c, current)
	if err != nil {
		return bridge.Result{}, err
	}
	pm := a.config.Agent(c.AgentID)
	request := plan.Whole(pm, spec, draft)
	if issue != nil {
		request = plan.ForIssue(pm, *issue, spec, draft)
	}
	made, created, err := a.ledger.Submit(ctx, request)
	if !created {
		// Giving the count back cannot be refused, and leaves room for the mended plan.
		_ = current.count(-len(spec.Tasks))
	}
	if err != nil {
		return bridge.Result{}, err
	}
	details := map[string]any{"planId": made.Plan.ID, "taskIds": made.TaskIDs(), "created": created}
	return bridge.Result{
		Text:      made.Reply(made.Describe(created), a.ledger.Team),
		Details:   details,
		Terminate: issue != nil && spec.PlanID == "",
	}, nil
}
