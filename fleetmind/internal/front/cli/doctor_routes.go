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

// checkWakes finds the workers that nothing wakes. It only warns, since a worker may look for its tasks itself.
func checkWakes(cfg *config.Config) []doctor.Finding {
	served, _ := cfg.Served() // checkRoles reports the error.
	workers := cfg.Team().Workers
	var idle, agents []string
	for _, worker := range slices.Sorted(maps.Keys(workers)) {
		if agents = append(agents, workers[worker]); served[worker] == "" {
			idle = append(idle, worker)
		}
	}
	switch {
	case len(workers) == 0:
		return nil
	case len(idle) == 0:
		return []doctor.Finding{doctor.Pass("workers", "this gateway wakes "+strings.Join(agents, ", "))}
	}
	return []doctor.Finding{
		doctor.Warn(
			"workers",
			fmt.Sprintf(
				"nothing on this gateway wakes %s, so a task for that worker is never started",
				strings.Join(idle, " or "),
			),
			doctor.Set(setup.ConfigPath+".delegationEvents.agentIds", agents),
		),
	}
}

// checkHostSettings checks the host's own settings that a team stands on.
func checkHostSettings(host *bridge.Setup, cfg *config.Config) []doctor.Finding {
	g, err := setup.ReadGateway(host)
	if err != nil {
		return []doctor.Finding{doctor.Fail("host", err.Error(), "install the plugin again")}
	} else if g == nil {
		return nil
	}
	findings := append(checkChats(g, cfg), checkRuntimes(g, cfg)...)
	if len(cfg.Repositories(local.In(host.StateDir))) == 0 {
		return findings
	}
	if cfg.Worker != nil && !g.SkipBootstrap {
		findings = append(
			findings,
			doctor.Warn(
				"folders",
				"the host writes its starter files into each task's folder, and they tell the worker to keep notes there",
				doctor.Set("agents.defaults.skipBootstrap", true),
			),
		)
	}
	for _, pm := range cfg.PMAgentIDs {
		if g.Has(pm) && g.UrgesSubagents(pm) {
			findings = append(
				findings,
				doctor.Warn("prompt", "the host tells "+pm+" to give coding to subagents, and not to its team",
					doctor.Set("agents.entries."+pm+".subagents.delegationMode", "suggest")),
			)
		}
	}
	return findings
}

// checkChats finds the channels that the host stops for want of an agent, and a team that cannot be reached.
func checkChats(g *setup.Gateway, cfg *config.Config) (findings []doctor.Finding) {
	if g.DefaultAgent() == "" {
		agent := g.FirstOf(slices.Concat(cfg.PMAgentIDs, []string{"main"}, g.AgentIDs())...)
		for _, channel := range g.Unbound() {
			findings = append(findings, doctor.Fail("chats",
				fmt.Sprintf("there are several agents and none is bound to %s, so that channel cannot answer", channel),
				fmt.Sprintf("openclaw agents bind --agent %s --bind '%s:*'", agent, channel)))
		}
	}
	if findings == nil && len(g.Channels) > 0 {
		findings = append(
			findings,
			doctor.Pass("chats", "an agent answers on "+strings.Join(slices.Sorted(maps.Keys(g.Channels)), ", ")),
		)
	}
	for _, sender := range cfg.ReviewerSenderIDs {
		if channel, id, _ := strings.Cut(sender, ":"); id != "" && len(g.Channels) > 0 && g.Channels[channel] == nil {
			findings = append(findings, doctor.Warn(
				"senders",
				fmt.Sprintf(
					"reviewerSenderIds has %q, and the config turns on no channel %s",
					sender,
					channel,
				),
				"mend the name, or run `openclaw channels add`",
			))
		}
	}
	if channel, _, _ := strings.Cut(
		cfg.HomeChat,
		":",
	); channel != "" && len(g.Channels) > 0 &&
		g.Channels[channel] == nil {
		findings = append(
			findings,
			doctor.Warn(
				"home",
				fmt.Sprintf("homeChat is %q, and the config turns on no channel %s", cfg.HomeChat, channel),
				"mend the name, or run `openclaw channels add`",
			),
		)
	}
	if g.Channels[task.Slack] != nil {
		findings = append(findings, checkSlack(cfg))
	}
	if len(cfg.Projects) > 0 && cfg.PM == nil && len(cfg.PMAgentIDs) > 0 {
		findings = append(
			findings,
			doctor.Warn("receipts", "terminalEvents is not set, so this gateway tells no chat of a task's outcome",
				doctor.Set(setup.ConfigPath+".terminalEvents", struct{}{})),
		)
	}
	return findings
}

// checkSlack sees that someone can give commands there. No API tells a bot whether its app has a slash command.
func checkSlack(cfg *config.Config) doctor.Finding {
	const how = "Slack has no /fleetmind until its app's manifest does, so write `fleetmind …` to the bot, without the slash"
	if slices.ContainsFunc(
		cfg.ReviewerSenderIDs,
		func(sender string) bool { return strings.HasPrefix(sender, task.Slack+":") },
	) {
		return doctor.Pass("slack", how)
	}
	return doctor.Warn(
		"slack",
		how+"; that is open only to approvers, and none is on Slack",
		doctor.Set(
			setup.ConfigPath+".reviewerSenderIds",
			append(slices.Clone(cfg.ReviewerSenderIDs), "slack:YOUR_MEMBER_ID"),
		),
	)
}
