package setup

import (
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"maps"
	"regexp"
	"slices"
)

// An earlier release's setup took no notes. This file works out from the config what its notes would have been.

var madeAgentID = regexp.MustCompile(`^(worker-\d+|reviewer(-\d+)?)$`)

// earlierKeys lists the keys that it set in the plugin's config.
var earlierKeys = []string{
	"pmAgentIds",
	"workerAgentIds",
	"delegationEvents.agentIds",
	"terminalEvents.wakePm",
	"reviewerSenderIds",
	"maxTokensPerDay",
}

// looksMade reports whether an agent has both the name and the role that setup gives.
func (p *planner) looksMade(id string) bool {
	tools := p.gateway.Agents.Entries[id].Tools
	hasRole := p.have.WorkerAgentIDs[id] == id || slices.Contains(tools.Allow, "fleetmind_task_review")
	return madeAgentID.MatchString(id) && tools.Profile != "" && hasRole
}

// guessNotes returns nil unless there are agents that setup has made.
func (p *planner) guessNotes() []local.Setting {
	var notes []local.Setting
	assume := func(path string, value any) {
		notes = append(notes, local.Setting{Keys: keysOf(path), Existed: 1, Value: value})
	}
	config := p.settings()
	assumeAsItIs := func(path string) {
		value, _ := lookUp(config, keysOf(path))
		assume(path, value)
	}
	for _, id := range p.gateway.AgentIDs() {
		if p.looksMade(id) {
			assumeAsItIs(at("agents.entries", id))
		}
	}
	if notes == nil {
		return nil
	}
	for _, pm := range p.have.PMAgentIDs {
		assume(at("agents.entries", pm, "tools", "alsoAllow"), []any{pluginID})
		assume(at("agents.entries", pm, "subagents", "delegationMode"), "suggest")
	}
	for _, channel := range slices.Sorted(maps.Keys(p.gateway.Channels)) {
		for _, pm := range p.have.PMAgentIDs {
			assume("bindings", []any{plain[any](catchAll(pm, channel))})
		}
	}
	assume("agents.defaults.skipBootstrap", true)
	assume(pluginEntry+".hooks.allowConversationAccess", true)
	for _, key := range earlierKeys {
		assumeAsItIs(ConfigPath + "." + key)
	}
	for _, name := range slices.Sorted(maps.Keys(p.have.Projects)) {
		if p.have.Projects[name].Repo != "" {
			assumeAsItIs(at(ConfigPath+".projects", name, "repo"))
		}
	}
	return notes
}
