package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const planToolPrefix = "fleetmind_plan_"

var planTool = bridge.ToolSpec{
	Name: planToolPrefix + string(
		task.Create,
	),
	Label:       "FleetMind: create a plan",
	Optional:    true,
	When:        []string{string(task.AsPM)},
	Description: "Delegate a whole request as a plan of tasks. Either all of them are created, or none. Word of each comes back to this conversation.",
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

// context returns the conversation as FleetMind stores one, or nil if nothing can be posted to it.
func (c *creator) context() *task.DeliveryContext {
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

// draft has what all of a caller's tasks have in common.
func (a *App) draft(c *creator, in *turn) task.Draft {
	d := task.Draft{DelegatedBy: c.AgentID, Context: c.context(), Turn: in.ID, WokenFor: session.PlanOf(in.ID)}
	if c.SessionKey != "" {
		d.Planner = &task.Planner{Session: c.SessionKey, Wake: a.config.PM != nil && a.config.PM.WakePM}
	}
	return d
}

func (a *App) create(ctx context.Context, c creator, p createParams) (bridge.Result, error) {
	if session.Parse(c.SessionKey).IssuePlan != "" {
		return bridge.Result{}, task.Refuse(task.NotAllowed, "an issue is planned with %s", planTool.Name)
	}
	in, id := a.turns.of(c.SessionKey), ""
	defer func() { in.update(func() { in.End(p.Key, id) }) }()
	if err := in.begin(ctx, p.Key, p.After); err != nil {
		return bridge.Result{}, err
	}
	d := plan.TaskSpec{Key: p.Key, Project: p.Project, Work: p.Work}.Draft(a.draft(&c, in))
	made, created, err := a.ledger.Submit(ctx, plan.Alone(a.config.Agent(c.AgentID), d))
	if err != nil {
		return bridge.Result{}, err
	}
	t := &made.Tasks[0]
	id = t.ID
	details := map[string]any{"taskId": t.ID, "taskStatus": t.Status, "planId": t.Plan, "created": created}
	return bridge.Result{Text: made.Reply(t.Made(created), a.ledger.Team), Details: details}, nil
}

func (a *App) createPlan(ctx context.Context, c creator, spec plan.Spec) (bridge.Result, error) {
	in := a.turns.of(c.SessionKey)
	if err := in.count(len(spec.Tasks)); err != nil {
		return bridge.Result{}, cmp.Or(spec.CheckLength(), err)
	}
	request := plan.Whole(a.config.Agent(c.AgentID), spec, a.draft(&c, in))
	issue, err := a.issueOf(ctx, c.SessionKey)
	if err != nil {
		return bridge.Result{}, err
	} else if issue != nil {
		request = plan.ForIssue(a.config.Agent(c.AgentID), *issue, spec, a.draft(&c, in))
	}
	made, created, err := a.ledger.Submit(ctx, request)
	if !created {
		_ = in.count(-len(spec.Tasks)) // which cannot be refused, and leaves room for the mended plan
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
