package config

import (
	"cmp"
	"slices"

	"github.com/clawcrew/clawcrew/tools/bridge"
)

// Gap is a reason why, on some host, a valid scope misses what it is meant for.
type Gap int

// The last two leave a session that the scope can match.
const (
	NoGap Gap = iota
	NoSuchAgent
	GlobalSession
	DMsGoToMain
	MainGetsNoDMs
	OnlyDashboard
)

var gaps = map[Gap]struct{ problem, fix string }{
	NoSuchAgent: {
		"the scope can match nothing: this gateway has none of the agents that it covers",
		`name this gateway's agents in the plugin's "agents" key`,
	},
	GlobalSession: {
		`the scope can match nothing: session.scope is "global", so no session belongs to one agent or person`,
		"remove session.scope from the host's config",
	},
	DMsGoToMain: {
		"the scope can match nothing: the host sends every DM to the main session",
		`add "session:main" to the plugin's "scope", or set the host's session.dmScope to "per-channel-peer"`,
	},
	MainGetsNoDMs: {
		"the scope has only the main session, and the host gives every DM a session of its own",
		`add "dm:*" to the plugin's "scope"`,
	},
	OnlyDashboard: {
		"the scope matches only the Control UI's sessions, and none that the host sends a DM to",
		`add "session:main" to the plugin's "scope", or change the host's session.dmScope or session.scope`,
	},
}

// MatchesNothing tells a gap that leaves the plugin idle from one that may be meant.
func (g Gap) MatchesNothing() bool { return g != NoGap && g < MainGetsNoDMs }

// Problem says what is wrong, and names no one.
func (g Gap) Problem() string { return gaps[g].problem }

// Fix says what to change.
func (g Gap) Fix() string { return gaps[g].fix }

// Reach compares the scope with the host's agents and routing.
func (c Config) Reach(host *bridge.HostConfig) Gap {
	toMain := func(dmScope string) bool { return cmp.Or(dmScope, "main") == "main" }
	routings := []string{host.Session.DMScope}
	for _, binding := range host.Bindings {
		if c.Scope.Covers(binding.AgentID) && binding.Session.DMScope != "" {
			routings = append(routings, binding.Session.DMScope)
		}
	}
	someToMain := slices.ContainsFunc(routings, toMain)
	allToMain := len(slices.DeleteFunc(routings, toMain)) == 0
	switch {
	case !slices.ContainsFunc(host.AgentIDs(), c.Scope.Covers):
		return NoSuchAgent
	case c.Scope.SelectsDashboard() && !c.Scope.SelectsDMs() && !c.Scope.SelectsMain():
		return NoGap
	case c.Scope.SelectsDashboard() && allToMain && (host.Session.Scope == "global" || !c.Scope.SelectsMain()):
		return OnlyDashboard
	case allToMain && host.Session.Scope == "global":
		return GlobalSession
	case allToMain && !c.Scope.SelectsMain():
		return DMsGoToMain
	case !someToMain && !c.Scope.SelectsDMs():
		return MainGetsNoDMs
	}
	return NoGap
}
