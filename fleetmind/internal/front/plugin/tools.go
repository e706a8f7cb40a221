package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const toolPrefix = "fleetmind_task_"

// caller is what the host says of whoever calls a tool.
type caller struct {
	AgentID    string `json:"agentId"`
	SessionKey string `json:"sessionKey"`
}

type oneTask struct {
	TaskID string `json:"taskId" pattern:"^[0-9a-f]{8}$" jsonschema:"The task's id."`
}

type (
	listParams struct {
		Project  string `json:"project,omitempty" min:"1" jsonschema:"Only this project's tasks."`
		Limit    int    `json:"limit,omitempty" min:"1" max:"100" default:"20" jsonschema:"At most this many."`
		Worker   string `json:"worker,omitempty" min:"1" jsonschema:"Only this worker's tasks."`
		Status   string `json:"status,omitempty" enum:"delegated,accepted,shipped,signed_off,blocked,merged,abandoned" jsonschema:"Only tasks in this status."`
		Finished bool   `json:"finished,omitempty" jsonschema:"Lists merged and abandoned tasks too."`
	}
)

func tools() []bridge.Tool[*App] {
	spec := func(verb task.Action, description string) bridge.ToolSpec {
		return bridge.ToolSpec{
			Name:        toolPrefix + string(verb),
			Label:       "FleetMind: " + strings.ReplaceAll(string(verb), "_", " "),
			Description: description,
		}
	}
	usual := func(verb task.Action, description string, when ...string) bridge.ToolSpec {
		s := spec(verb, description)
		s.Profiles, s.When = []string{"coding", "messaging"}, when
		return s
	}
	optional := func(verb task.Action, description string, when ...string) bridge.ToolSpec {
		s := spec(verb, description)
		s.Optional, s.When = true, when
		return s
	}
	const withPM = string(task.AsPM)
	all := []bridge.Tool[*App]{
		bridge.NewTool(usual("get", "Read a delegated task by its id."), (*App).get),
		bridge.NewTool(
			usual(
				"list_active",
				"List the tasks that are not yet merged or abandoned, newest first, each with its stage and the reason for it.",
			),
			(*App).listActive,
		),
	}
	for _, command := range task.Commands(task.AsWorker, task.AsReviewer, task.AsPM, task.AsProjectReviewer) {
		if command.ToolHelp == "" {
			continue
		}
		switch task.AgentRoles(command.Action)[0] {
		case task.AsWorker:
			all = append(all, moveTool(usual(command.Action, command.ToolHelp), command))
		case task.AsProjectReviewer:
			all = append(all, moveTool(usual(command.Action, command.ToolHelp, "projects"), command))
		case task.AsReviewer:
			all = append(all, moveTool(optional(command.Action, command.ToolHelp), command))
		default:
			all = append(all, moveTool(optional(command.Action, command.ToolHelp, withPM), command))
		}
	}
	return append(
		all,
		bridge.NewTool(
			optional(
				task.Create,
				"Delegate a task to a worker. Word of its shipping or blocking comes back to this conversation.",
				withPM,
			),
			(*App).create,
		),
		bridge.NewTool(planTool, (*App).createPlan),
		bridge.NewTool(codeTool, (*App).readCode),
	)
}

// toolsByAgent returns, for each agent that the config names, the tools that its roles call for.
func toolsByAgent(c *config.Config) map[string][]bridge.ToolSpec {
	roles := map[string][]task.Role{}
	for _, agent := range slices.Concat(slices.Collect(maps.Keys(c.WorkerAgentIDs)), c.ReviewerAgentIDs, c.PMAgentIDs) {
		roles[agent] = c.Agent(agent).Roles
	}
	for _, p := range c.Projects {
		if p.Reviewer != "" {
			roles[p.Reviewer] = append(roles[p.Reviewer], task.AsProjectReviewer)
		}
	}
	byAgent := map[string][]bridge.ToolSpec{}
	for _, tool := range tools() {
		// An agent that a tool is only also open to can do without it.
		meantFor := task.AgentRoles(
			task.Action(strings.TrimPrefix(strings.TrimPrefix(tool.Name, toolPrefix), planToolPrefix)),
		)
		if tool.Name == codeTool.Name { // A team works without it.
			continue
		}
		for agent, held := range roles {
			readsTasks := len(c.Agent(agent).Roles) > 0 // A project's reviewer has all that it needs in its prompt.
			if len(meantFor) == 0 && readsTasks || len(meantFor) > 0 && slices.Contains(held, meantFor[0]) {
				byAgent[agent] = append(byAgent[agent], tool.ToolSpec)
			}
		}
	}
	return byAgent
}

func (a *App) get(ctx context.Context, c caller, p oneTask) (bridge.Result, error) {
	t, err := a.ledger.Get(ctx, p.TaskID)
	switch {
	case errors.Is(err, task.NoSuchTask):
		return bridge.Result{Text: err.Error()}, nil
	case err != nil:
		return bridge.Result{}, err
	}
	return asJSON("task", new(shown(t, c)).Report(a.ledger.Now())), nil
}

func (a *App) listActive(ctx context.Context, c caller, p listParams) (bridge.Result, error) {
	q := ledger.Query{
		Project: p.Project,
		Worker:  p.Worker,
		Limit:   p.Limit + 1,
	} // One more tells whether there are more.
	if p.Status != "" {
		q.Statuses = []task.Status{task.Status(p.Status)}
	} else if p.Finished {
		q.Statuses = task.Statuses()
	}
	tasks, err := a.ledger.List(ctx, q)
	if err != nil {
		return bridge.Result{}, err
	}
	rows := make([]task.Row, min(len(tasks), p.Limit))
	for i := range rows {
		rows[i] = new(shown(tasks[i], c)).Row(a.ledger.Now())
	}
	result := asJSON("tasks", rows)
	if len(tasks) > p.Limit {
		result.Note = fmt.Sprintf(
			"These are the newest %d, and more are left out. Raise limit, or narrow it by project, worker or status.",
			p.Limit,
		)
	}
	return result, nil
}

// asJSON nests the details under a name, because the host reads a status at their top as the call's own.
func asJSON(name string, value any) bridge.Result {
	return bridge.Result{Text: string(text.JSON(value, "  ")), Details: map[string]any{name: value}}
}
