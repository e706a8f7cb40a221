package plugin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// role is a standing that the config gives an agent, named for its key.
type role string

const (
	worker   role = "workerAgentIds"
	reviewer role = "reviewerAgentIds"
	pm       role = "pmAgentIds"
)

// openTo says which agents may call the tool for each action. Each tool checks
// this itself, so no hook has to fire for it to hold.
var openTo = map[task.Action][]role{
	task.Ack:      {worker},
	task.Ship:     {worker},
	task.Block:    {worker},
	task.Signoff:  {reviewer},
	task.Merge:    {reviewer},
	task.Create:   {pm},
	task.Unblock:  {pm, worker},
	task.Rework:   {pm, reviewer},
	task.Reassign: {pm},
	task.Abandon:  {pm},
}

const toolPrefix = "fleetmind_task_"

func (r role) heldBy(c *config.Config, agent string) bool {
	switch r {
	case worker:
		return c.WorkerAgentIDs[agent] != ""
	case reviewer:
		return slices.Contains(c.ReviewerAgentIDs, agent)
	default:
		return slices.Contains(c.PMAgentIDs, agent)
	}
}

// admit returns the first role in which an agent may take an action.
func admit(c *config.Config, agent string, action task.Action) (role, error) {
	if agent == "" {
		return "", fmt.Errorf("not allowed: the host gave no agent id for this call of %s%s", toolPrefix, action)
	}
	var keys []string
	for _, r := range openTo[action] {
		if r.heldBy(c, agent) {
			return r, nil
		}
		keys = append(keys, string(r))
	}
	return "", fmt.Errorf("not allowed: %s%s is open only to the agents in %s, and %q is not one",
		toolPrefix, action, strings.Join(keys, " or "), agent)
}

// toolsByAgent returns, for each agent that the config names, the tools that its roles call for.
func toolsByAgent(c *config.Config) map[string][]bridge.ToolSpec {
	byAgent := map[string][]bridge.ToolSpec{}
	agents := slices.Concat(slices.Collect(maps.Keys(c.WorkerAgentIDs)), c.ReviewerAgentIDs, c.PMAgentIDs)
	slices.Sort(agents)
	for _, tool := range tools() {
		if tool.When != nil && c.PMAgentIDs == nil {
			continue
		}
		roles := openTo[task.Action(strings.TrimPrefix(tool.Name, toolPrefix))]
		for _, agent := range slices.Compact(slices.Clone(agents)) {
			// An agent that a tool is only also open to can do without it.
			if roles == nil || roles[0].heldBy(c, agent) {
				byAgent[agent] = append(byAgent[agent], tool.ToolSpec)
			}
		}
	}
	return byAgent
}
