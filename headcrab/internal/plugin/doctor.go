package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/headcrab/internal/config"
	"github.com/clawcrew/clawcrew/headcrab/internal/hooks"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

var configPath = "plugins.entries." + info.ID + ".config"

// doctorCommand is the doctor command. Like the log, it prints no id of an agent or a person.
type doctorCommand struct {
	doctor.Flags
	configFlag
}

func (c doctorCommand) Run(ctx context.Context, setup *bridge.Setup, console *bridge.Console) error {
	if c.Fix && c.Config != "" {
		return errors.New("--fix mends the gateway's own config, so leave out --config")
	}
	return c.Finish(ctx, setup, info, console, c.examine(setup))
}

func (c doctorCommand) examine(setup *bridge.Setup) []doctor.Finding {
	findings := doctor.Host(setup, info)
	settings, mistake := c.read(setup)
	if mistake != nil {
		return append(findings, doctor.Fail(
			"config",
			"the plugin is inactive, because "+mistake.String(),
			"mend that key under "+configPath,
		))
	}
	findings = append(findings, doctor.Pass("config", "valid"))
	if settings.PromptReminder {
		findings = append(findings, doctor.ConversationGrant(setup, info)...)
	}
	if setup.HostConfig != nil {
		findings = slices.Concat(
			findings,
			checkAgents(setup, settings),
			[]doctor.Finding{checkReach(setup.HostConfig, settings, c.writesScope(setup))},
			checkSpawnTool(setup, settings),
		)
	}
	if c.Config != "" {
		return doctor.LeftToAPerson(findings) // They are not about the config that --fix would change.
	}
	return findings
}

// writesScope reports whether a valid config has a scope of its own, in place of the default.
func (c doctorCommand) writesScope(setup *bridge.Setup) bool {
	var keys config.Keys
	_ = json.Unmarshal(c.raw(setup), &keys) // No config at all has no scope either.
	return keys.Scope != nil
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

// checkReach compares the scope with the host's routing. --fix widens a scope that a person has written
// only if it could otherwise match nothing.
func checkReach(host *bridge.HostConfig, settings config.Config, isWritten bool) doctor.Finding {
	const check = "scope"
	addMain := doctor.Setting{Path: configPath + ".scope", Value: []string{"dm:*", "session:main"}}
	if isWritten { // Only the new entry is named, since the others may hold people's ids.
		place := len(settings.Scope.Selectors)
		addMain = doctor.Setting{Path: fmt.Sprintf("%s[%d]", addMain.Path, place), Value: "session:main"}
	}

	gap := settings.Reach(host)
	switch {
	case gap == config.DMsGoToMain:
		return doctor.Fail(check, gap.Problem(), gap.Fix()).MendedBy(addMain)
	case gap.MatchesNothing():
		return doctor.Fail(check, gap.Problem(), gap.Fix())
	case gap != config.NoGap:
		return doctor.Warn(check, gap.Problem(), gap.Fix())
	case !isWritten && host.Session.SendsDMsToMain():
		const problem = "the default scope misses the DMs that the host sends to the main session"
		return doctor.Warn(check, problem, addMain.Command()).MendedBy(addMain)
	}
	return doctor.Pass(check, "matches sessions that this host's routing makes")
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
