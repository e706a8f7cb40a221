package install

import (
	"cmp"
	"slices"

	"github.com/clawcrew/clawcrew/tools/bridge"
	"github.com/clawcrew/clawcrew/tools/internal/workspace"
)

// setting is one change to the host's config, as `config set --batch-json` takes it.
type setting struct {
	Path  string `json:"path"`
	Value any    `json:"value"`
	why   string
}

// entry is a plugin's part of the host's config.
type entry struct {
	Enabled *bool
	Hooks   struct{ AllowConversationAccess bool }
	Config  map[string]any
}

// getter reads one value of the host's config.
type getter func(path string, into any) error

// plan lists what the host's config lacks for the plugins to work.
func plan(plugins []workspace.Plugin, get getter) (settings []setting, err error) {
	var entries map[string]entry
	if err := get("plugins.entries", &entries); err != nil {
		return nil, err
	}
	for _, plugin := range plugins {
		have, at := entries[plugin.ID], "plugins.entries."+plugin.ID
		if have.Enabled != nil && !*have.Enabled {
			settings = append(settings, setting{at + ".enabled", true, "It is turned off now."})
		}
		if plugin.AddsToPrompts && !have.Hooks.AllowConversationAccess {
			settings = append(settings, setting{
				at + ".hooks.allowConversationAccess",
				true,
				"This grant lets the plugin see conversations and add to prompts. Without it the host drops its prompt hook.",
			})
		}
		if plugin.Module != "headcrab" {
			continue
		}
		scope, err := scopeFor(have.Config["scope"], get)
		if err != nil {
			return nil, err
		}
		if scope != nil {
			settings = append(settings, setting{at + ".config.scope", scope,
				"Your host sends direct messages, everyone's, to the main session, which only session:main covers."})
		}
	}
	return settings, nil
}

// scopeFor is Headcrab's scope with session:main added, or nil to leave it. A
// scope that the user wrote is widened only if it could otherwise match nothing.
func scopeFor(have any, get getter) ([]any, error) {
	scope, isList := have.([]any)
	if have != nil && !isList || slices.Contains(scope, "session:main") || slices.Contains(scope, "session:dashboard") {
		return nil, nil
	}
	var host bridge.HostConfig
	toMain := func(routing bridge.Routing) bool { return cmp.Or(routing.DMScope, "main") == "main" }
	if err := get("session", &host.Session); err != nil || !toMain(host.Session) {
		return nil, err
	}
	if have == nil {
		return []any{"dm:*", "session:main"}, nil
	}
	if err := get("bindings", &host.Bindings); err != nil {
		return nil, err
	}
	for _, binding := range host.Bindings {
		if !toMain(binding.Session) {
			return nil, nil
		}
	}
	return append(scope, "session:main"), nil
}
