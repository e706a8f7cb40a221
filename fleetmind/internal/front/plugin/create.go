package plugin

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

type createParams struct {
	Project          string   `json:"project" min:"1" jsonschema:"The project that the task belongs to."`
	Worker           string   `json:"worker,omitempty" min:"1" jsonschema:"The id of the worker to delegate to. Without it, the least busy one."`
	DefinitionOfDone string   `json:"definitionOfDone" min:"1" jsonschema:"How anyone can tell that the work is finished."`
	Title            string   `json:"title,omitempty" jsonschema:"A short title."`
	Description      string   `json:"description,omitempty" jsonschema:"All that the worker needs to know. It cannot see this conversation."`
	Lifecycle        string   `json:"lifecycle,omitempty" enum:"requires-human-signoff,shipped-is-done" jsonschema:"Whether shipped work needs sign-off before it is merged. Leave it out, unless the person has asked for one."`
	Tracker          string   `json:"tracker,omitempty" jsonschema:"A link to the issue tracker."`
	Key              string   `json:"key,omitempty" min:"1" jsonschema:"Any name for this piece of work. It fixes the task's id, so that asking twice makes one task."`
	After            []string `json:"after,omitempty" jsonschema:"The ids or keys of up to 50 tasks that must finish first. This one then starts from their work."`
	Paths            []string `json:"paths,omitempty" jsonschema:"Globs of the only files that the task may change, in a project with a repository."`
	MaxTokens        int64    `json:"maxTokens,omitempty" min:"1" jsonschema:"A budget of tokens, no higher than the project's."`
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

func (a *App) create(ctx context.Context, c creator, p createParams) (bridge.Result, error) {
	draft := task.Draft{
		Project: p.Project, Worker: p.Worker, DelegatedBy: c.AgentID, DefinitionOfDone: p.DefinitionOfDone,
		Title: p.Title, Description: p.Description, Lifecycle: task.Lifecycle(p.Lifecycle), Tracker: p.Tracker, Context: c.context(),
		After: p.After, Paths: p.Paths, MaxTokens: p.MaxTokens,
	}
	if c.SessionKey != "" {
		draft.Planner = &task.Planner{Session: c.SessionKey, Wake: a.config.PM != nil && a.config.PM.WakePM}
	}
	if p.Key != "" {
		draft.ID = task.IDForKey(p.Key)
	}
	t, created, err := a.delegate(ctx, a.config.Agent(c.AgentID), draft)
	if err != nil {
		return bridge.Result{}, err
	}
	text := strings.TrimSpace(t.Made(created) + " " + a.ledger.Team.Doubts(&t))
	if _, routed := t.Route(); !routed {
		text += " No receipt can be posted to this conversation, so check on it with fleetmind_task_get."
	}
	return bridge.Result{Text: text, Details: map[string]any{"taskId": t.ID, "taskStatus": t.Status, "created": created}}, nil
}
