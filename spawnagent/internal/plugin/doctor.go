package plugin

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfs"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

type doctorCommand struct {
	doctor.Flags
	where
}

func (c *doctorCommand) Run(ctx context.Context, setup *bridge.Setup, console *bridge.Console) error {
	return c.Finish(ctx, setup, info, console, c.examine(ctx, setup))
}

func (c *doctorCommand) examine(ctx context.Context, setup *bridge.Setup) []doctor.Finding {
	findings := slices.Concat(doctor.Host(setup, info), doctor.ConversationGrant(setup, info))
	config, err := c.config(setup)
	if err != nil {
		return append(findings, doctor.Fail("config", err.Error(), "mend plugins.entries."+info.ID+".config"))
	}
	facts := hostFactsOf(setup)
	workspaces := []string{c.workspace(setup)}
	if c.Workspace == "" && len(facts.Workspaces) > 0 {
		workspaces = slices.Compact(slices.Sorted(slices.Values(facts.Workspaces)))
	}
	usable, presetFindings := checkPresets(config.Places(setup), workspaces)
	findings = append(findings, presetFindings...)
	if setup.HostConfig != nil {
		findings = slices.Concat(findings,
			checkModels(ctx, usable, config.ModelAliases, setup),
			checkTools(setup))
	}
	return append(findings, checkBindings(setup.StateDir)...)
}

// checkPresets also returns the presets that can be spawned, from any of the workspaces.
func checkPresets(places presetfs.Places, workspaces []string) (usable []*preset.Entry, findings []doctor.Finding) {
	const check = "presets"
	var library presetfs.Library
	byPath, broken, present := map[string]*preset.Entry{}, map[preset.Problem]bool{}, map[string]bool{}
	for _, workspace := range workspaces {
		roots := places.Roots(workspace)
		catalog := library.Catalog(roots...)
		for _, entry := range catalog.Usable() {
			byPath[entry.Path] = entry
		}
		for _, problem := range catalog.Errors() {
			if !broken[problem] {
				broken[problem] = true
				findings = append(findings, doctor.Fail(check, problem.String(), "mend or remove the file"))
			}
		}
		for _, problem := range catalog.NotOffered() {
			if !broken[problem] {
				broken[problem] = true
				findings = append(
					findings,
					doctor.Warn(check, problem.String(), "change the file, if it is meant to be a preset"),
				)
			}
		}
		for _, root := range roots {
			if _, err := os.Stat(root.Dir); strings.HasPrefix(root.Tier, "presetDirs") {
				present[root.Tier] = present[root.Tier] || err == nil
			}
		}
	}
	for i, dir := range places.PresetDirs {
		if found, used := present[fmt.Sprintf("presetDirs[%d]", i)]; used && !found {
			findings = append(
				findings,
				doctor.Warn(
					check,
					fmt.Sprintf("presetDirs names %q, which does not exist or matches nothing", dir),
					"create the folder, or correct its path",
				),
			)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		usable = append(usable, byPath[path])
	}
	if len(usable) == 0 {
		return nil, append(
			findings,
			doctor.Warn(check, "there is no preset to spawn", "add one under .openclaw/subagents in the workspace"),
		)
	}
	return usable, append(findings, doctor.Pass(check, fmt.Sprintf("%d can be spawned", len(usable))))
}

func checkBindings(stateDir string) (findings []doctor.Finding) {
	count, faults := binding.Open(stateDir).Check()
	for _, fault := range faults {
		findings = append(
			findings,
			doctor.Fail("bindings", fault.Error()+"; the children that it concerns have no tools",
				"restore it, or delete those sessions and then remove it"),
		)
	}
	if findings == nil {
		return []doctor.Finding{doctor.Pass("bindings", fmt.Sprintf("%d stored, all readable", count))}
	}
	return findings
}
