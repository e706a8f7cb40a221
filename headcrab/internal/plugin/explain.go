package plugin

import (
	"fmt"

	"github.com/clawcrew/clawcrew/core/scope"
	"github.com/clawcrew/clawcrew/headcrab/internal/config"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// configFlag stands in for the host's config when the binary runs alone.
type configFlag struct {
	Config string `placeholder:"JSON" help:"The plugin config to use, in place of the gateway's."`
}

func (f configFlag) read(setup *bridge.Setup) (config.Config, *config.Mistake) {
	return config.Parse(f.raw(setup))
}

func (f configFlag) raw(setup *bridge.Setup) []byte {
	if f.Config != "" {
		return []byte(f.Config)
	}
	return setup.Config
}

type explain struct {
	SessionKey string `arg:"" help:"A key as \"openclaw sessions\" lists it."`
	configFlag
}

var reasons = map[scope.Verdict]string{
	scope.SelectedDM:          `it is a direct message, and the scope has "dm:*"`,
	scope.SelectedPeer:        "it is a direct message with someone whom the scope names",
	scope.SelectedMain:        `it is the main session, and the scope has "session:main"`,
	scope.SelectedDashboard:   `it is a session of the Control UI, and the scope has "session:dashboard"; one that an agent spawned is still left alone`,
	scope.UnselectedDashboard: `it is a session of the Control UI; add "session:dashboard" to "scope"`,
	scope.Malformed:           "it is not a session key; those look like agent:main:telegram:direct:ID",
	scope.Child:               "it is a child session, and children do not inherit scope",
	scope.Shared:              "it is a group or a channel, and those never match",
	scope.Background:          "it is not a direct message, the main session or one of the Control UI",
	scope.OtherAgent:          `its agent is not covered; list the agent in "agents"`,
	scope.UnselectedDM:        `it is a direct message that the scope does not name; add "dm:<id>" or "dm:*" to "scope"`,
	scope.UnselectedMain:      `it is the main session; add "session:main" to "scope"`,
}

func (e explain) Run(setup *bridge.Setup, console *bridge.Console) error {
	settings, mistake := e.read(setup)
	switch verdict := settings.Scope.Judge(e.SessionKey); {
	case mistake != nil:
		fmt.Fprintln(console.Out, "out of scope: the plugin is inactive, because", mistake)
	case verdict.In():
		fmt.Fprintln(console.Out, "in scope:", reasons[verdict])
	default:
		fmt.Fprintln(console.Out, "out of scope:", reasons[verdict])
	}
	return nil
}
