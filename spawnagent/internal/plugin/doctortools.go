package plugin

import (
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/spawnagent/internal/handlers"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// checkTools finds the agents whose tool policy gets in the way of spawning.
func checkTools(setup *bridge.Setup) []doctor.Finding {
	var delegating, others []string
	for _, agent := range setup.HostConfig.AgentIDs() {
		if setup.HostConfig.Offers(agent, toolpolicy.Tool{Name: handlers.HostSpawnTool}) {
			delegating = append(delegating, agent)
		} else {
			others = append(others, agent)
		}
	}
	aboutOthers := checkKeptFromDelegating(setup, others)
	if len(delegating) > 0 {
		// Some agents, such as a team's reviewer, are not meant to delegate. It is a fault only if none can.
		aboutOthers = asWarnings(aboutOthers)
	}
	return slices.Concat(
		doctor.Tools(setup, info, delegating, spawnTool, listTool),
		checkSearch(setup.HostConfig, delegating),
		aboutOthers,
	)
}

// checkKeptFromDelegating reports the agents that may not call sessions_spawn. --fix gives them no tool.
func checkKeptFromDelegating(setup *bridge.Setup, agents []string) []doctor.Finding {
	findings := doctor.LeftToAPerson(doctor.Tools(setup, info, agents, spawnTool, listTool))
	for _, agent := range agents {
		const format = "agent %s may not call %s, so %s refuses it"
		message := fmt.Sprintf(format, agent, handlers.HostSpawnTool, handlers.SpawnTool)
		fix := "if the agent should delegate, allow " + handlers.HostSpawnTool + " in its tool policy"
		findings = append(findings, doctor.Fail("tools", message, fix))
	}
	return findings
}

// checkSearch finds the agents whose children can read and not search.
func checkSearch(config *bridge.HostConfig, agents []string) []doctor.Finding {
	search := toolpolicy.Tool{Name: searchTool.Name, Plugin: info.ID, Profiles: searchTool.Profiles}
	var findings []doctor.Finding
	for _, agent := range agents {
		if config.Offers(agent, toolpolicy.Tool{Name: "read"}) && !config.Offers(agent, search) {
			message := fmt.Sprintf("the tool policy of agent %s keeps %s from its children", agent, search.Name)
			findings = append(findings, doctor.Warn("tools", message, "allow workspace_* in the agent's tool policy"))
		}
	}
	return findings
}

func asWarnings(findings []doctor.Finding) []doctor.Finding {
	warnings := slices.Clone(findings)
	for i, finding := range warnings {
		if finding.Status == doctor.Fault {
			warnings[i].Status = doctor.Warning
		}
	}
	return warnings
}
