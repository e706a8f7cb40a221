// Package plugin declares spawn-agent, and holds its commands.
package plugin

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
	"github.com/clawcrew/clawcrew/spawnagent/internal/handlers"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var info = bridge.Info{
	ID:          handlers.ID,
	Name:        "Spawn Agent",
	Description: "Starts subagents from Markdown presets, inside tool limits that hold.",
	Version:     "0.3.0",
	Binary:      "spawn-agent",
	Command:     "spawn-agent",
}

var (
	// profiles are those in which the host offers its own sessions_spawn.
	profiles  = []string{"coding", "messaging"}
	spawnTool = bridge.ToolSpec{
		Name: handlers.SpawnTool, Label: "Spawn Agent", Description: handlers.BareOverview().Description,
		Direct: true, Profiles: profiles, Deadline: 2 * time.Minute,
	}
	listTool = bridge.ToolSpec{
		Name:        handlers.ListTool,
		Label:       "List Agent Presets",
		Profiles:    profiles,
		Description: "List or search the presets that " + handlers.SpawnTool + " can start, and the files that are broken or overridden.",
	}
	searchTool = bridge.ToolSpec{
		Name:     preset.SearchTool,
		Label:    "Search Workspace",
		Direct:   true,
		Profiles: profiles,
		Description: "Search the working folder: for lines that match a regular expression, or for files that fit a glob. " +
			"Skips binary files, links and what .gitignore names. Answers with file:line: text.",
	}
	gitTool = bridge.ToolSpec{
		Name:        preset.GitTool,
		Label:       "Read Git",
		Direct:      true,
		Profiles:    profiles,
		Description: "Read the working folder's git repository: its diff, log, status, one commit, or a file's blame. Changes nothing.",
	}
)

const (
	// children matches the key of every session that can have a binding.
	children      = `^agent:[^:]+:subagent:`
	childDeadline = binding.SpawnWait + 3*time.Second
)

type commands struct {
	Lint   lint          `cmd:"" help:"Check preset files or folders."`
	List   list          `cmd:"" help:"List the presets that an agent would find."`
	Show   show          `cmd:"" help:"Show a preset: its file, what it overrides and permits, and what was lost in reading it."`
	Doctor doctorCommand `cmd:"" help:"Check the set-up, and mend its settings with --fix."`
}

// New returns the declaration. Without the process a child has no tools, and
// every other session goes on.
func New() bridge.Plugin[*handlers.Handlers] {
	only := func(tool string) map[string]any { return map[string]any{"matcher": []string{tool}} }
	return bridge.Plugin[*handlers.Handlers]{
		Info:   info,
		Config: bridge.StrictConfig[handlers.Config](),
		Start:  handlers.Start,
		Tools: []bridge.Tool[*handlers.Handlers]{
			bridge.NewTool(spawnTool, (*handlers.Handlers).Spawn),
			bridge.NewTool(listTool, (*handlers.Handlers).List),
			bridge.NewTool(searchTool, (*handlers.Handlers).Search),
			bridge.NewTool(gitTool, (*handlers.Handlers).Git),
		},
		Services: []bridge.Service[*handlers.Handlers]{{ID: "sweep", Run: (*handlers.Handlers).Sweep}},
		Hooks: []bridge.Hook[*handlers.Handlers]{
			bridge.NewHook(bridge.HookSpec{
				Name: "before_prompt_build", Sessions: children, Deadline: childDeadline, Fallback: handlers.NoTools,
			}, (*handlers.Handlers).BuildPrompt),
			bridge.NewHook(bridge.HookSpec{
				Name:     "before_tool_call",
				Sessions: children,
				Deadline: childDeadline,
				Fallback: handlers.Refuse(
					"the plugin's process did not answer, so this session's limits cannot be checked; try again shortly",
				),
			}, (*handlers.Handlers).Guard),
			bridge.NewHook(
				bridge.HookSpec{Name: "after_tool_call", Sessions: children, Options: only(handlers.HostSpawnTool)},
				(*handlers.Handlers).BindChild,
			),
			bridge.NewHook(bridge.HookSpec{Name: "session_end", Sessions: children}, (*handlers.Handlers).DropBinding),

			// turns.js stands in front of these. All but the first run for every session.
			bridge.NewHook(
				bridge.HookSpec{ID: "bound", Name: "before_model_resolve", Sessions: children, Deadline: childDeadline},
				(*handlers.Handlers).IsBound,
			),
			bridge.NewHook(
				bridge.HookSpec{ID: "overview", Name: "before_model_resolve", Fallback: handlers.BareOverview()},
				(*handlers.Handlers).BuildOverview,
			),
			bridge.NewHook(
				bridge.HookSpec{
					ID:      "authority",
					Name:    "before_prompt_build",
					Options: map[string]any{"requiresToolAuthority": true},
				},
				neverAsked,
			),
			bridge.NewHook(
				bridge.HookSpec{ID: "call", Name: "before_tool_call", Options: only(handlers.SpawnTool)},
				neverAsked,
			),
		},
		CLI: &commands{},
	}
}

// neverAsked is the handler of a hook that only notes what the host says, and
// so keeps no session waiting for the process.
func neverAsked(*handlers.Handlers, context.Context, struct{}, struct{}) (*struct{}, error) {
	return nil, nil
}
