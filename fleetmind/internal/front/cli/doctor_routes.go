package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// checkWakes finds the workers that nothing wakes. It only warns, since a worker may look for its tasks itself,
// or be woken by another gateway. For the same reason --fix leaves it.
func checkWakes(cfg *config.Config) (found findingList) {
	served, _ := cfg.Served() // checkRoles reports the error.
	workers := cfg.Team().Workers
	var idle, agents []string
	for _, worker := range slices.Sorted(maps.Keys(workers)) {
		agents = append(agents, workers[worker])
		if served[worker] == "" {
			idle = append(idle, worker)
		}
	}
	switch {
	case len(idle) > 0:
		const format = "nothing on this gateway wakes %s, so a task for that worker is never started"
		fix := doctor.Set(setup.ConfigPath+".delegationEvents.agentIds", agents)
		found.warn("workers", fmt.Sprintf(format, strings.Join(idle, " or ")), fix)
	case len(agents) > 0:
		found.pass("workers", "this gateway wakes "+strings.Join(agents, ", "))
	}
	return found
}

// checkHostSettings checks the host's own settings that a team stands on.
func checkHostSettings(host *bridge.Setup, cfg *config.Config) (found findingList) {
	g, err := setup.ReadGateway(host)
	if err != nil {
		return findingList{doctor.Fail("host", err.Error(), "install the plugin again")}
	}
	if g == nil {
		return nil // The binary runs alone, and cannot see those settings.
	}
	found.add(checkBindings(g, cfg)...)
	found.add(checkChats(g, cfg)...)
	found.add(checkRuntimes(g, cfg)...)
	if len(cfg.Repositories(local.In(host.StateDir))) == 0 {
		return found
	}
	if cfg.Worker != nil && !g.SkipBootstrap.On {
		const problem = "the host writes its starter files into each task's folder, " +
			"and they tell the worker to keep notes there"
		setting := doctor.Setting{Path: "agents.defaults.skipBootstrap", Value: true}
		found.offer(doctor.Warning, "folders", problem, setting, !g.SkipBootstrap.Off)
	}
	for _, pm := range cfg.PMAgentIDs {
		if g.Has(pm) && g.UrgesSubagents(pm) {
			problem := "the host tells " + pm + " to give coding to subagents, and not to its team"
			setting := doctor.Setting{Path: "agents.entries." + pm + ".subagents.delegationMode", Value: "suggest"}
			found.offer(doctor.Warning, "prompt", problem, setting, g.DelegationMode(pm) == "")
		}
	}
	return found
}

// checkBindings finds the channels that the host stops for want of an agent.
func checkBindings(g *setup.Gateway, cfg *config.Config) (found findingList) {
	if g.DefaultAgent() == "" {
		agent := g.FirstOf(slices.Concat(cfg.PMAgentIDs, []string{"main"}, g.AgentIDs())...)
		for _, channel := range g.Unbound() {
			const format = "there are several agents and none is bound to %s, so that channel cannot answer"
			fix := fmt.Sprintf("openclaw agents bind --agent %s --bind '%s:*'", agent, channel)
			found.fail("chats", fmt.Sprintf(format, channel), fix)
		}
	}
	if len(found) == 0 && len(g.Channels) > 0 {
		channels := slices.Sorted(maps.Keys(g.Channels))
		found.pass("chats", "an agent answers on "+strings.Join(channels, ", "))
	}
	return found
}

// checkChats finds what keeps the team and its people from reaching each other.
func checkChats(g *setup.Gateway, cfg *config.Config) (found findingList) {
	const mendChannel = "mend the name, or run `openclaw channels add`"
	isOff := func(channel string) bool { return len(g.Channels) > 0 && g.Channels[channel] == nil }
	for _, sender := range cfg.ReviewerSenderIDs {
		if channel, id, _ := strings.Cut(sender, ":"); id != "" && isOff(channel) {
			problem := fmt.Sprintf("reviewerSenderIds has %q, and the config turns on no channel %s", sender, channel)
			found.warn("senders", problem, mendChannel)
		}
	}
	if channel, _, _ := strings.Cut(cfg.HomeChat, ":"); channel != "" && isOff(channel) {
		problem := fmt.Sprintf("homeChat is %q, and the config turns on no channel %s", cfg.HomeChat, channel)
		found.warn("home", problem, mendChannel)
	}
	if g.Channels[task.Slack] != nil {
		found.add(checkSlack(cfg))
	}
	hasTeam := len(cfg.Projects) > 0 && len(cfg.PMAgentIDs) > 0
	if hasTeam && cfg.PM == nil {
		fix := doctor.Set(setup.ConfigPath+".terminalEvents", struct{}{})
		found.warn("receipts", "terminalEvents is not set, so this gateway tells no chat of a task's outcome", fix)
	}
	return found
}

// checkSlack sees that someone can give commands there. No API tells a bot whether its app has a slash command.
func checkSlack(cfg *config.Config) doctor.Finding {
	const how = "Slack has no /fleetmind until its app's manifest does, " +
		"so write `fleetmind …` to the bot, without the slash"
	onSlack := func(sender string) bool { return strings.HasPrefix(sender, task.Slack+":") }
	if slices.ContainsFunc(cfg.ReviewerSenderIDs, onSlack) {
		return doctor.Pass("slack", how)
	}
	senders := append(slices.Clone(cfg.ReviewerSenderIDs), "slack:YOUR_MEMBER_ID")
	fix := doctor.Set(setup.ConfigPath+".reviewerSenderIds", senders)
	return doctor.Warn("slack", how+"; that is open only to approvers, and none is on Slack", fix)
}
