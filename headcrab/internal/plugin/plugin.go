// Package plugin declares Headcrab, and holds its commands.
package plugin

import (
	"github.com/clawcrew/clawcrew/headcrab/internal/config"
	"github.com/clawcrew/clawcrew/headcrab/internal/hooks"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var info = bridge.Info{
	ID:          "delegate-mode-enforcer",
	Name:        "Headcrab",
	Description: "Gets the main session to hand work off, with the task intact.",
	Version:     "0.3.0",
	Binary:      "headcrab",
	Command:     "headcrab",
	Private:     true,
	Scripts:     []string{"healthcheck"},
}

type commands struct {
	Healthcheck healthcheck   `cmd:"" help:"Run synthetic cases through the hook handlers."`
	Explain     explain       `cmd:"" help:"Say whether a session is in scope, and why."`
	Doctor      doctorCommand `cmd:"" help:"Check the set-up, and mend its settings with --fix."`
}

// New returns the declaration. Neither hook has a fallback: without the
// process, turns and spawns go on as if the plugin were not there.
func New() bridge.Plugin[*hooks.Headcrab] {
	return bridge.Plugin[*hooks.Headcrab]{
		Info:   info,
		Config: bridge.DescribedConfig[config.Keys](),
		Start:  hooks.Start,
		Hooks: []bridge.Hook[*hooks.Headcrab]{
			bridge.NewHook(
				bridge.HookSpec{Name: "before_prompt_build", Sessions: couldMatch},
				(*hooks.Headcrab).Remind,
			),
			bridge.NewHook(bridge.HookSpec{
				Name:     "before_tool_call",
				Sessions: couldMatch,
				Options:  map[string]any{"matcher": []string{hooks.SpawnTool}},
			}, (*hooks.Headcrab).Wrap),
		},
		Services: []bridge.Service[*hooks.Headcrab]{{ID: "announce", Run: (*hooks.Headcrab).Announce}},
		CLI:      &commands{},
	}
}

// couldMatch spares the sessions that no scope can match any wait for the process.
const couldMatch = `^agent:[^:]+:(main($|:thread:)|dashboard:|([^:]+:){0,2}direct:)`
