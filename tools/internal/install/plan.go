package install

import (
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
		have := entries[plugin.ID]
		prefix := "plugins.entries." + plugin.ID
		if have.Enabled != nil && !*have.Enabled {
			settings = append(settings, setting{Path: prefix + ".enabled", Value: true, why: "It is turned off now."})
		}
		if plugin.AddsToPrompts && !have.Hooks.AllowConversationAccess {
			settings = append(
				settings,
				setting{Path: prefix + ".hooks.allowConversationAccess", Value: true, why: whyGrant},
			)
		}
		if plugin.Module != "headcrab" {
			continue
		}
		scope, err := widerScope(have.Config["scope"], get)
		if err != nil {
			return nil, err
		}
		if scope != nil {
			settings = append(settings, setting{Path: prefix + ".config.scope", Value: scope, why: whyScope})
		}
	}
	return settings, nil
}

const (
	whyGrant = "This grant lets the plugin see conversations and add to prompts. " +
		"Without it the host drops its prompt hook."
	whyScope = "Your host sends direct messages, everyone's, to the main session, which only session:main covers."
)

// widerScope returns Headcrab's scope with session:main added, or nil to leave it.
// A scope that the user wrote is widened only if it could otherwise match nothing.
func widerScope(have any, get getter) ([]any, error) {
	scope, isList := have.([]any)
	isMistyped := have != nil && !isList
	coversASession := slices.Contains(scope, "session:main") || slices.Contains(scope, "session:dashboard")
	if isMistyped || coversASession {
		return nil, nil
	}

	var host bridge.HostConfig
	if err := get("session", &host.Session); err != nil {
		return nil, err
	}
	if !sendsToMain(host.Session) {
		return nil, nil
	}
	if have == nil {
		return []any{"dm:*", "session:main"}, nil
	}

	if err := get("bindings", &host.Bindings); err != nil {
		return nil, err
	}
	for _, binding := range host.Bindings {
		if !sendsToMain(binding.Session) {
			return nil, nil
		}
	}
	return append(scope, "session:main"), nil
}

// sendsToMain reports whether direct messages land in the main session.
func sendsToMain(routing bridge.Routing) bool {
	return routing.DMScope == "" || routing.DMScope == "main"
}
