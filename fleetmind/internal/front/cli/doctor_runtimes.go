package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// checkRuntimes finds what would keep a run from being stopped, counted or confined.
func checkRuntimes(g *setup.Gateway, cfg *config.Config) []doctor.Finding {
	findings := checkEscalations(g, cfg)
	needs := agentNeeds(g, cfg)
	agents := slices.Sorted(maps.Keys(needs))
	for _, agent := range agents {
		findings = append(findings, checkSupported(g, cfg, agent)...)
		findings = append(findings, checkSandbox(g, cfg, agent)...)
		findings = append(findings, checkNeeds(g, cfg, agent, needs[agent])...)
	}
	return append(findings, checkPrices(g, cfg, agents)...)
}

func anyProject(cfg *config.Config, holds func(config.Project) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(cfg.Projects)), holds)
}

// checkEscalations finds the projects that escalate to a model which the host keeps from us.
func checkEscalations(g *setup.Gateway, cfg *config.Config) (found findingList) {
	team := cfg.Team()
	have := g.ModelGrant()
	allowsNoModel := have.AllowedModels != nil && len(have.AllowedModels) == 0
	isRefused := have.AllowModelOverride.Off || allowsNoModel
	for _, name := range slices.Sorted(maps.Keys(cfg.Projects)) {
		model := cfg.Projects[name].EscalateTo
		if model == "" || team.Allows(model) {
			continue
		}
		problem := fmt.Sprintf("the host does not let us use projects.%s.escalateTo", name)
		grant := doctor.Setting{
			Path: setup.ModelGrantPath,
			Value: map[string]any{
				"allowModelOverride": true,
				"allowedModels":      propose.Union(have.AllowedModels, model),
			},
		}
		found.offer(doctor.Fault, "models", problem, grant, !isRefused)
	}
	return found
}

// agentNeeds has an entry for each worker and reviewer that runs here, with the settings that it lacks.
func agentNeeds(g *setup.Gateway, cfg *config.Config) map[string][]setup.Need {
	served, _ := cfg.Served() // checkRoles reports the error.
	if len(served) == 0 {
		return nil
	}
	needs := map[string][]setup.Need{}
	for _, p := range cfg.Projects {
		if p.Repo != "" && g.Has(p.Reviewer) {
			needs[p.Reviewer] = setup.ReviewerNeeds(g.Runs[p.Reviewer], g.Agents.Entries[p.Reviewer].Tools)
		}
	}
	confined := anyProject(cfg, func(p config.Project) bool { return p.Repo != "" && !p.Unconfined })
	for _, agent := range served {
		if g.Has(agent) {
			needs[agent] = g.WorkerNeeds(g.Runs[agent], g.Agents.Entries[agent].Tools, confined)
		}
	}
	return needs
}

func checkSupported(g *setup.Gateway, cfg *config.Config, agent string) (findings []doctor.Finding) {
	if len(cfg.Projects) == 0 && !cfg.PerDay().IsSet() {
		return nil // Nothing is confined or limited, so any runtime will do.
	}
	for _, model := range g.Runs[agent].Models {
		if !model.Supported() {
			const format = "%s runs on %s, which we cannot stop, count or confine, so its tasks are held"
			problem := fmt.Sprintf(format, agent, model.Runtime)
			findings = append(findings, doctor.Fail("runtimes", problem, "give it a model on "+runtimes.Choices()))
		}
	}
	return findings
}

// checkSandbox finds an agent whose runtime cannot work in its sandbox.
func checkSandbox(g *setup.Gateway, cfg *config.Config, agent string) []doctor.Finding {
	problem, fix := g.Runs[agent].SandboxConflict(agent)
	hasRepo := anyProject(cfg, func(p config.Project) bool { return p.Repo != "" })
	if problem == "" || !hasRepo {
		return nil
	}
	fix = "run `openclaw fleetmind setup` again, which takes away a sandbox that it has added; otherwise " + fix
	return []doctor.Finding{doctor.Fail("runtimes", problem, fix)}
}

func checkNeeds(g *setup.Gateway, cfg *config.Config, agent string, needs []setup.Need) (found findingList) {
	hasRepo := anyProject(cfg, func(p config.Project) bool { return p.Repo != "" })
	isPM := slices.Contains(
		cfg.PMAgentIDs,
		agent,
	) // That is the person's own agent, which a second role must not change.
	for _, need := range needs {
		problem := agent + " " + need.Why
		setting := doctor.Setting{Path: need.At(agent), Value: need.Value}
		unasked := !isPM && g.MayMeetUnasked(agent, need)
		switch {
		case need.Vital:
			found.offer(doctor.Fault, "runtimes", problem, setting, unasked)
		case hasRepo && g.Runs != nil:
			found.offer(doctor.Warning, "runtimes", problem, setting, unasked)
		}
	}
	return found
}

// checkPrices finds the models on which a limit in money could not be kept.
func checkPrices(g *setup.Gateway, cfg *config.Config, agents []string) []doctor.Finding {
	unpriced := slices.Clone(g.Unpriced)
	for _, agent := range agents {
		for _, model := range g.Runs[agent].Models {
			if !model.Priced {
				unpriced = append(unpriced, model.Name)
			}
		}
	}
	limitsMoney := cfg.MaxCostPerDay > 0 ||
		anyProject(cfg, func(p config.Project) bool { return p.MaxCost+p.MaxPlanCost > 0 })
	if !limitsMoney || len(unpriced) == 0 {
		return nil
	}
	slices.Sort(unpriced)
	names := strings.Join(slices.Compact(unpriced), ", ")
	problem := "there is a limit in money, and the host knows no price for " + names + ", so tasks on that wait"
	const fix = "add its cost under models.providers, or use limits in tokens"
	return []doctor.Finding{doctor.Fail("prices", problem, fix)}
}
