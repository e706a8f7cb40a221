package plugin

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// hostFacts is what index.js adds to the set-up.
type hostFacts struct {
	// Workspaces are those of the configured agents.
	Workspaces []string `json:"workspaces"`
}

func hostFactsOf(setup *bridge.Setup) (facts hostFacts) {
	_ = json.Unmarshal(setup.Extra, &facts) // There are none when the binary runs alone.
	return facts
}

// listModels asks the host for the names of all its models, which takes some seconds.
func listModels(ctx context.Context, host bridge.HostCommand, agent string) (names []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd, err := host.Prepare(ctx, "models", "list", "--all", "--json", "--agent", agent)
	if err != nil {
		return nil, err
	}
	out, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var listing struct {
		Models []struct {
			Key  string
			Tags []string
		}
	}
	err = json.Unmarshal(out, &listing)
	for _, model := range listing.Models {
		names = append(names, model.Key)
		for _, tag := range model.Tags {
			if alias, ok := strings.CutPrefix(tag, "alias:"); ok {
				names = append(names, alias)
			}
		}
	}
	return names, err
}

// checkModels looks up each model that a preset names: in the config, and failing that in the catalog.
func checkModels(
	ctx context.Context,
	usable []*preset.Entry,
	aliases map[string]string,
	setup *bridge.Setup,
) (findings []doctor.Finding) {
	const check = "models"
	config := setup.HostConfig
	users := map[string][]*preset.Entry{}
	for _, entry := range usable {
		if model := entry.ModelWith(aliases); model != "" && model != preset.Inherit {
			users[model] = append(users[model], entry)
		}
	}
	var configured []string
	for provider, settings := range config.Models.Providers {
		for _, model := range settings.Models {
			configured = append(configured, provider+"/"+model.ID)
		}
	}
	catalog := sync.OnceValues(
		func() ([]string, error) { return listModels(ctx, setup.HostCommand, config.AgentIDs()[0]) },
	)
	for _, model := range slices.Sorted(maps.Keys(users)) {
		if hasModel(configured, model) {
			continue
		}
		first := users[model][0]
		who := fmt.Sprintf("preset %q", first.Name)
		if others := len(users[model]) - 1; others > 0 {
			who += fmt.Sprintf(" and %d more", others)
		}
		fix := fmt.Sprintf(
			"map %q to a model or to inherit under plugins.entries.%s.config.modelAliases",
			first.Model,
			info.ID,
		)
		switch names, err := catalog(); {
		case hasModel(names, model):
		case err != nil:
			findings = append(
				findings,
				doctor.Warn(
					check,
					fmt.Sprintf(
						"%q, of %s, is not in the config, and the host did not list its models: %v",
						model,
						who,
						err,
					),
					"run `openclaw models list --all`",
				),
			)
		case preset.IsModelRef(model):
			findings = append(
				findings,
				doctor.Fail(
					check,
					fmt.Sprintf("the host lacks the model %q, so %s cannot be spawned", model, who),
					fix,
				),
			)
		default:
			findings = append(
				findings,
				doctor.Warn(
					check,
					fmt.Sprintf("the host has no model named %q, so %s will run on the parent's", model, who),
					fix,
				),
			)
		}
	}
	if findings == nil {
		return []doctor.Finding{doctor.Pass(check, "the host has every model that a preset names")}
	}
	return findings
}

// hasModel takes a bare name for a model of any provider.
func hasModel(names []string, model string) bool {
	withoutProfile, _, _ := strings.Cut(model, "@")
	return slices.ContainsFunc(names, func(name string) bool {
		_, id, _ := strings.Cut(name, "/")
		return strings.EqualFold(name, model) || strings.EqualFold(name, withoutProfile) ||
			!preset.IsModelRef(model) && strings.EqualFold(id, model)
	})
}
