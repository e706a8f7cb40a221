package plugin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/headcrab/internal/config"
	"github.com/clawcrew/clawcrew/headcrab/internal/hooks"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// doctorCommand is the doctor command. Like the log, it prints no id of an agent or a person.
type doctorCommand struct {
	doctor.Flags
	configFlag
}

func (c doctorCommand) Run(setup *bridge.Setup, console *bridge.Console) error {
	findings := doctor.Host(setup, info)
	settings, mistake := c.read(setup)
	if mistake != nil {
		return c.Report(console.Out, append(findings, doctor.Fail(
			"config",
			"the plugin is inactive, because "+mistake.String(),
			"mend that key under plugins.entries."+info.ID+".config",
		)))
	}
	findings = append(findings, doctor.Pass("config", "valid"))
	if settings.PromptReminder {
		findings = append(findings, doctor.ConversationGrant(setup, info)...)
	}
	if setup.HostConfig != nil {
		findings = slices.Concat(
			findings,
			checkAgents(setup, settings),
			checkReach(setup, settings),
			checkSpawnTool(setup, settings),
		)
	}
	return c.Report(console.Out, findings)
}

func checkAgents(setup *bridge.Setup, settings config.Config) (findings []doctor.Finding) {
	if defaults, _ := config.Parse(nil); slices.Equal(settings.Scope.Agents, defaults.Scope.Agents) {
		return nil // A gateway seldom has both "main" and "root".
	}
	for i, id := range settings.Scope.Agents {
		if !slices.Contains(setup.HostConfig.AgentIDs(), strings.ToLower(id)) {
			findings = append(findings, doctor.Fail("agents",
				fmt.Sprintf("agents[%d] is not a configured agent", i), "use an id that `openclaw agents list` shows"))
		}
	}
	return findings
}

func checkReach(setup *bridge.Setup, settings config.Config) []doctor.Finding {
	switch gap := settings.Reach(setup.HostConfig); gap {
	case config.NoGap:
		return []doctor.Finding{doctor.Pass("scope", "matches sessions that this host's routing makes")}
	case config.MainGetsNoDMs, config.OnlyDashboard:
		return []doctor.Finding{doctor.Warn("scope", gap.Problem(), gap.Fix())}
	default:
		return []doctor.Finding{doctor.Fail("scope", gap.Problem(), gap.Fix())}
	}
}

func checkSpawnTool(setup *bridge.Setup, settings config.Config) []doctor.Finding {
	for _, agent := range setup.HostConfig.AgentIDs() {
		if settings.Scope.Covers(agent) && !setup.HostConfig.Offers(agent, toolpolicy.Tool{Name: hooks.SpawnTool}) {
			return []doctor.Finding{
				doctor.Fail("tools", "a covered agent cannot see sessions_spawn, so it has no way to delegate",
					"allow sessions_spawn in the tool profile and lists, the gateway's and that agent's"),
			}
		}
	}
	return nil
}
