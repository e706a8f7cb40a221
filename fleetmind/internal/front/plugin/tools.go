package plugin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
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

type listParams struct {
	Project  string `json:"project,omitempty" min:"1" jsonschema:"Only this project's tasks."`
	Limit    int    `json:"limit,omitempty" min:"1" max:"100" default:"20" jsonschema:"At most this many."`
	Worker   string `json:"worker,omitempty" min:"1" jsonschema:"Only this worker's tasks."`
	Status   string `json:"status,omitempty" enum:"delegated,accepted,shipped,signed_off,blocked,merged,abandoned" jsonschema:"Only tasks in this status."`
	Finished bool   `json:"finished,omitempty" jsonschema:"Lists merged and abandoned tasks too."`
	Since    string `json:"since,omitempty" min:"1" jsonschema:"Only tasks that have finished or been abandoned since then: an age such as 12h or 2d, or an ISO time."`
}

// tools declares every tool of the plugin.
func tools() []bridge.Tool[*App] {
	get := usualTool("get", "Read a delegated task by its id.")
	list := usualTool("list_active", "List the tasks that are not yet merged or abandoned, newest first, "+
		"each with its stage and the reason for it. A finished one has its landing time, cost and pull request.")
	create := pmTool(task.Create, "Delegate a task to a worker. "+
		"Word of its shipping or blocking comes back to this conversation.")

	all := []bridge.Tool[*App]{bridge.NewTool(get, (*App).get), bridge.NewTool(list, (*App).listActive)}
	for _, command := range task.Commands(task.AsWorker, task.AsReviewer, task.AsPM, task.AsProjectReviewer) {
		if command.ToolHelp != "" {
			all = append(all, moveTool(moveSpec(command), command))
		}
	}
	return append(all,
		bridge.NewTool(create, (*App).create),
		bridge.NewTool(planTool, (*App).createPlan),
		bridge.NewTool(codeTool, (*App).readCode),
		bridge.NewTool(ruleTool, (*App).addRule),
	)
}

// moveSpec says who is offered a command's tool, by the role that the command is mainly for.
func moveSpec(command task.Command) bridge.ToolSpec {
	switch task.AgentRoles(command.Action)[0] {
	case task.AsWorker:
		return usualTool(command.Action, command.ToolHelp)
	case task.AsProjectReviewer:
		spec := usualTool(command.Action, command.ToolHelp)
		spec.When = []string{"projects"}
		return spec
	case task.AsReviewer:
		return optionalTool(command.Action, command.ToolHelp)
	}
	return pmTool(command.Action, command.ToolHelp)
}

func taskTool(verb task.Action, description string) bridge.ToolSpec {
	return bridge.ToolSpec{
		Name:        toolPrefix + string(verb),
		Label:       "FleetMind: " + strings.ReplaceAll(string(verb), "_", " "),
		Description: description,
	}
}

// usualTool declares a tool that an agent on one of the usual profiles gets unasked.
func usualTool(verb task.Action, description string) bridge.ToolSpec {
	spec := taskTool(verb, description)
	spec.Profiles = []string{"coding", "messaging"}
	return spec
}

// optionalTool declares a tool that an agent gets only if its policy names it.
func optionalTool(verb task.Action, description string) bridge.ToolSpec {
	spec := taskTool(verb, description)
	spec.Optional = true
	return spec
}

// pmTool declares an optional tool that exists only on a gateway with a PM.
func pmTool(verb task.Action, description string) bridge.ToolSpec {
	spec := optionalTool(verb, description)
	spec.When = []string{string(task.AsPM)}
	return spec
}

// toolsByAgent returns, for each agent that the config names, the tools that its roles call for.
func toolsByAgent(c *config.Config) map[string][]bridge.ToolSpec {
	roles := agentRoles(c)
	byAgent := map[string][]bridge.ToolSpec{}
	for _, tool := range tools() {
		if tool.Name == codeTool.Name || tool.Name == ruleTool.Name { // A team works without them.
			continue
		}
		verb := strings.TrimPrefix(strings.TrimPrefix(tool.Name, toolPrefix), planToolPrefix)
		openTo := task.AgentRoles(task.Action(verb))
		for agent, held := range roles {
			var needsIt bool
			if len(openTo) > 0 {
				// Only the first role needs the tool. The others may use it, and can do without.
				needsIt = slices.Contains(held, openTo[0])
			} else {
				// The tool reads tasks. An agent that only reviews for a project has all it needs in its prompt.
				needsIt = len(c.Agent(agent).Roles) > 0
			}
			if needsIt {
				byAgent[agent] = append(byAgent[agent], tool.ToolSpec)
			}
		}
	}
	return byAgent
}

// agentRoles returns the roles of each agent that the config names.
func agentRoles(c *config.Config) map[string][]task.Role {
	roles := map[string][]task.Role{}
	workers := slices.Collect(maps.Keys(c.WorkerAgentIDs))
	for _, agent := range slices.Concat(workers, c.ReviewerAgentIDs, c.PMAgentIDs) {
		roles[agent] = c.Agent(agent).Roles
	}
	for _, p := range c.Projects {
		if p.Reviewer != "" {
			roles[p.Reviewer] = append(roles[p.Reviewer], task.AsProjectReviewer)
		}
	}
	return roles
}

func (a *App) get(ctx context.Context, c caller, p oneTask) (bridge.Result, error) {
	t, err := a.ledger.Get(ctx, p.TaskID)
	switch {
	case errors.Is(err, task.NoSuchTask):
		return bridge.Result{Text: err.Error()}, nil
	case err != nil:
		return bridge.Result{}, err
	}
	t = shown(t, c)
	return asJSON("task", t.Report(a.ledger.Now())), nil
}

// asJSON nests the details under a name, because the host reads a status at their top as the call's own.
func asJSON(name string, value any) bridge.Result {
	return bridge.Result{Text: string(text.JSON(value, "  ")), Details: map[string]any{name: value}}
}
