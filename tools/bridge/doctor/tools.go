package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Tools checks that each of the agents can see the tools.
func Tools(setup *bridge.Setup, info bridge.Info, agents []string, tools ...bridge.ToolSpec) []Finding {
	if setup.HostConfig == nil || len(agents) == 0 {
		return nil
	}
	var findings []Finding
	for _, agent := range agents {
		findings = append(findings, hiddenTools(setup.HostConfig, agent, info.ID, tools)...)
	}
	if findings == nil {
		return []Finding{Pass("tools", "visible to "+strings.Join(agents, ", "))}
	}
	return findings
}

// hiddenTools returns one finding for each obstacle that hides some tools from an agent.
func hiddenTools(config *bridge.HostConfig, agent, pluginID string, tools []bridge.ToolSpec) []Finding {
	obstacles := map[string]obstacle{}
	hidden := map[string][]string{}
	for _, tool := range tools {
		if why, ok := obstacleTo(config, agent, pluginID, tool); ok {
			obstacles[why.cause] = why
			hidden[why.cause] = append(hidden[why.cause], tool.Name)
		}
	}
	var findings []Finding
	for _, cause := range slices.Sorted(maps.Keys(hidden)) {
		message := fmt.Sprintf("agent %s cannot see %s: %s", agent, strings.Join(hidden[cause], ", "), cause)
		finding := Fail("tools", message, obstacles[cause].fix)
		finding.Setting = obstacles[cause].setting
		findings = append(findings, finding)
	}
	if !slices.Contains(config.AgentIDs(), agent) {
		return LeftToAPerson(findings) // A setting of its own would make the agent.
	}
	return findings
}

// obstacle says in words why a tool is hidden, and what would show it.
type obstacle struct {
	cause, fix string
	// setting is the fix, if --fix may write it.
	setting *Setting
}

// toolsBlock is a `tools` block of the host's config, with its path there.
type toolsBlock struct {
	bridge.ToolPolicy
	path string
}

// obstacleTo returns what hides a plugin's tool from an agent, if anything does.
func obstacleTo(config *bridge.HostConfig, agent, pluginID string, spec bridge.ToolSpec) (obstacle, bool) {
	tool := toolpolicy.Tool{Name: spec.Name, Plugin: pluginID, Optional: spec.Optional, Profiles: spec.Profiles}
	gateway := toolsBlock{ToolPolicy: config.Tools, path: "tools"}
	own := toolsBlock{ToolPolicy: config.Agents.Entries[agent].Tools, path: "agents.entries." + agent + ".tools"}

	// A refusal goes before any other obstacle, so that no list is widened for a tool that stays denied.
	for _, block := range []toolsBlock{gateway, own} {
		if block.Denies(tool) {
			list := block.path + ".deny"
			return obstacle{cause: "denied by " + list, fix: "remove the entry from " + list}, true
		}
	}

	verdict := config.Judge(agent, tool)
	deciding := gateway
	if verdict.Own {
		deciding = own
	}
	switch verdict.Cause {
	case toolpolicy.NotAllowed:
		list := deciding.path + ".allow"
		return notListed("not in "+list, list, deciding.Allow, pluginID), true
	case toolpolicy.NotInProfile:
		return notOptedIn("hidden by the "+verdict.Profile+" profile", deciding, own, pluginID), true
	case toolpolicy.NotOptedIn:
		return notOptedIn("optional, and in no allow list", deciding, own, pluginID), true
	}
	return obstacle{}, false
}

// notOptedIn returns an obstacle that goes when a plugin's tools are added to an agent's.
// The host refuses a block with both allow and alsoAllow.
func notOptedIn(cause string, deciding, own toolsBlock, pluginID string) obstacle {
	if len(deciding.Allow) == 0 {
		return notListed(cause, deciding.path+".alsoAllow", deciding.AlsoAllow, pluginID)
	}
	if len(own.Allow) == 0 {
		return notListed(cause, own.path+".alsoAllow", nil, pluginID)
	}
	// The two allow lists still bound the full profile. It may open other tools than ours, so a person decides.
	return obstacle{cause: cause, fix: Set(own.path+".profile", "full")}
}

// notListed returns an obstacle that goes when an entry is added to the list at a path.
func notListed(cause, path string, list []string, entry string) obstacle {
	setting := Setting{Path: path, Value: append(slices.Clone(list), entry)}
	return obstacle{cause: cause, fix: setting.Command(), setting: &setting}
}
