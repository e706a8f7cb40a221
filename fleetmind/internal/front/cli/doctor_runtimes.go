package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/fleetmind/internal/config"
	"github.com/clawcrew/clawcrew/fleetmind/internal/setup"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// checkRuntimes finds what would keep a run from being stopped, counted or confined.
func checkRuntimes(g *setup.Gateway, cfg *config.Config) (findings []doctor.Finding) {
	served, _ := cfg.Served() // checkRoles reports the error.
	needs, team := map[string][]setup.Need{}, cfg.Team()
	inRepo, confined, inMoney := false, false, cfg.MaxCostPerDay > 0
	for name, p := range cfg.Projects {
		inRepo, confined, inMoney = inRepo ||
			p.Repo != "", confined ||
			p.Repo != "" && !p.Unconfined, inMoney ||
			p.MaxCost+p.MaxPlanCost > 0
		if p.Repo != "" && g.Has(p.Reviewer) && len(served) > 0 {
			needs[p.Reviewer] = setup.ReviewerNeeds(g.Runs[p.Reviewer], g.Agents.Entries[p.Reviewer].Tools)
		}
		if p.EscalateTo != "" && !team.Allows(p.EscalateTo) {
			findings = append(
				findings,
				doctor.Fail(
					"models",
					fmt.Sprintf("the host does not let us use projects.%s.escalateTo", name),
					doctor.Set(
						strings.TrimSuffix(setup.ConfigPath, "config")+"subagent",
						map[string]any{"allowModelOverride": true, "allowedModels": append(team.Models, p.EscalateTo)},
					),
				),
			)
		}
	}
	for _, agent := range served {
		if g.Has(agent) {
			needs[agent] = g.WorkerNeeds(g.Runs[agent], g.Agents.Entries[agent].Tools, confined)
		}
	}
	unpriced := slices.Clone(g.Unpriced)
	for _, agent := range slices.Sorted(maps.Keys(needs)) {
		for _, m := range g.Runs[agent].Models {
			if !m.Priced {
				unpriced = append(unpriced, m.Name)
			}
			if !m.Supported() && (len(cfg.Projects) > 0 || cfg.PerDay().IsSet()) {
				findings = append(
					findings,
					doctor.Fail(
						"runtimes",
						fmt.Sprintf(
							"%s runs on %s, which we cannot stop, count or confine, so its tasks are held",
							agent,
							m.Runtime,
						),
						"give it a model on the host's own runtime, Codex or Claude Code",
					),
				)
			}
		}
		for _, need := range needs[agent] {
			if need.Vital {
				findings = append(
					findings,
					doctor.Fail("runtimes", agent+" "+need.Why, doctor.Set(need.At(agent), need.Value)),
				)
			} else if inRepo && g.Runs != nil {
				findings = append(
					findings,
					doctor.Warn("runtimes", agent+" "+need.Why, doctor.Set(need.At(agent), need.Value)),
				)
			}
		}
	}
	if unpriced = slices.Compact(slices.Sorted(slices.Values(unpriced))); inMoney && len(unpriced) > 0 {
		findings = append(
			findings,
			doctor.Fail(
				"prices",
				"there is a limit in money, and the host knows no price for "+strings.Join(
					unpriced,
					", ",
				)+", so tasks on that wait",
				"add its cost under models.providers, or use limits in tokens",
			),
		)
	}
	return findings
}
