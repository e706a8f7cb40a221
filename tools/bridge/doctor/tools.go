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
	hidden := map[obstacle][]string{}
	for _, tool := range tools {
		if why, ok := obstacleTo(config, agent, pluginID, tool); ok {
			hidden[why] = append(hidden[why], tool.Name)
		}
	}
	byCause := func(a, b obstacle) int { return strings.Compare(a.cause, b.cause) }
	var findings []Finding
	for _, why := range slices.SortedFunc(maps.Keys(hidden), byCause) {
		message := fmt.Sprintf("agent %s cannot see %s: %s", agent, strings.Join(hidden[why], ", "), why.cause)
		findings = append(findings, Fail("tools", message, why.fix))
	}
	return findings
}

// obstacle says in words why a tool is hidden, and what would show it.
type obstacle struct{ cause, fix string }

// toolsBlock is a `tools` block of the host's config, with its path there.
type toolsBlock struct {
	bridge.ToolPolicy
	path string
}

// obstacleTo returns what hides a plugin's tool from an agent, if anything does.
func obstacleTo(config *bridge.HostConfig, agent, pluginID string, spec bridge.ToolSpec) (obstacle, bool) {
	tool := toolpolicy.Tool{Name: spec.Name, Plugin: pluginID, Optional: spec.Optional, Profiles: spec.Profiles}
	verdict := config.Judge(agent, tool)

	own := toolsBlock{ToolPolicy: config.Agents.Entries[agent].Tools, path: "agents.entries." + agent + ".tools"}
	deciding := toolsBlock{ToolPolicy: config.Tools, path: "tools"}
	if verdict.Own {
		deciding = own
	}

	switch verdict.Cause {
	case toolpolicy.Denied:
		list := deciding.path + ".deny"
		return obstacle{cause: "denied by " + list, fix: "remove the entry from " + list}, true
	case toolpolicy.NotAllowed:
		list := deciding.path + ".allow"
		return obstacle{cause: "not in " + list, fix: addTo(list, deciding.Allow, pluginID)}, true
	case toolpolicy.NotInProfile:
		cause := "hidden by the " + verdict.Profile + " profile"
		return obstacle{cause: cause, fix: optIn(deciding, own, pluginID)}, true
	case toolpolicy.NotOptedIn:
		return obstacle{cause: "optional, and in no allow list", fix: optIn(deciding, own, pluginID)}, true
	}
	return obstacle{}, false
}

// optIn returns a fix that adds a plugin's tools to an agent's. The host refuses a block with both allow and alsoAllow.
func optIn(deciding, own toolsBlock, pluginID string) string {
	if len(deciding.Allow) == 0 {
		return addTo(deciding.path+".alsoAllow", deciding.AlsoAllow, pluginID)
	}
	if len(own.Allow) == 0 {
		return addTo(own.path+".alsoAllow", nil, pluginID)
	}
	return Set(own.path+".profile", "full") // The two allow lists still bound it.
}

// addTo returns a fix that adds an entry to the list at a path.
func addTo(path string, list []string, entry string) string {
	return Set(path, append(slices.Clone(list), entry))
}
