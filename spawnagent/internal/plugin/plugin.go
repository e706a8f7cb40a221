// Package plugin declares spawn-agent, and holds its commands.
package plugin

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/preset"
	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
	"github.com/clawcrew/clawcrew/spawnagent/internal/crew"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

var info = bridge.Info{
	ID:          crew.ID,
	Name:        "Spawn Agent",
	Description: "Starts subagents from Markdown presets, inside tool limits that hold.",
	Version:     "0.1.0",
	Binary:      "spawn-agent",
	Command:     "spawn-agent",
}

var (
	// profiles are those in which the host offers its own sessions_spawn.
	profiles  = []string{"coding", "messaging"}
	spawnTool = bridge.ToolSpec{
		Name: crew.SpawnTool, Label: "Spawn Agent", Description: crew.BareMenu().Description,
		Direct: true, Profiles: profiles, Deadline: 2 * time.Minute,
	}
	listTool = bridge.ToolSpec{
		Name: crew.ListTool, Label: "List Agent Presets", Profiles: profiles,
		Description: "List or search the presets that " + crew.SpawnTool + " can start, and the files that are broken or overridden.",
	}
	searchTool = bridge.ToolSpec{
		Name: preset.SearchTool, Label: "Search Workspace", Direct: true, Profiles: profiles,
		Description: "Search the working folder: for lines that match a regular expression, or for files that fit a glob. " +
			"Skips binary files, links and what .gitignore names. Answers with file:line: text.",
	}
	gitTool = bridge.ToolSpec{
		Name: preset.GitTool, Label: "Read Git", Direct: true, Profiles: profiles,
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
	Doctor doctorCommand `cmd:"" help:"Check the set-up."`
}

// New returns the declaration. Without the process a child has no tools, and
// every other session goes on.
func New() bridge.Plugin[*crew.Crew] {
	only := func(tool string) map[string]any { return map[string]any{"matcher": []string{tool}} }
	return bridge.Plugin[*crew.Crew]{
		Info:   info,
		Config: bridge.StrictConfig[crew.Config](),
		Start:  crew.Start,
		Tools: []bridge.Tool[*crew.Crew]{
			bridge.NewTool(spawnTool, (*crew.Crew).Spawn),
			bridge.NewTool(listTool, (*crew.Crew).List),
			bridge.NewTool(searchTool, (*crew.Crew).Search),
			bridge.NewTool(gitTool, (*crew.Crew).Git),
		},
		Services: []bridge.Service[*crew.Crew]{{ID: "sweep", Run: (*crew.Crew).Sweep}},
		Hooks: []bridge.Hook[*crew.Crew]{
			bridge.NewHook(bridge.HookSpec{
				Name: "before_prompt_build", Sessions: children, Deadline: childDeadline, Fallback: crew.NoTools,
			}, (*crew.Crew).BuildPrompt),
			bridge.NewHook(bridge.HookSpec{
				Name: "before_tool_call", Sessions: children, Deadline: childDeadline,
				Fallback: crew.Refuse("the plugin's process did not answer, so this session's limits cannot be checked; try again shortly"),
			}, (*crew.Crew).Guard),
			bridge.NewHook(bridge.HookSpec{Name: "after_tool_call", Sessions: children, Options: only(crew.HostSpawnTool)}, (*crew.Crew).BindChild),
			bridge.NewHook(bridge.HookSpec{Name: "session_end", Sessions: children}, (*crew.Crew).DropBinding),

			// turns.js stands in front of these. All but the first run for every session.
			bridge.NewHook(bridge.HookSpec{ID: "bound", Name: "before_model_resolve", Sessions: children, Deadline: childDeadline}, (*crew.Crew).IsBound),
			bridge.NewHook(bridge.HookSpec{ID: "menu", Name: "before_model_resolve", Fallback: crew.BareMenu()}, (*crew.Crew).BuildMenu),
			bridge.NewHook(bridge.HookSpec{ID: "authority", Name: "before_prompt_build", Options: map[string]any{"requiresToolAuthority": true}}, neverAsked),
			bridge.NewHook(bridge.HookSpec{ID: "call", Name: "before_tool_call", Options: only(crew.SpawnTool)}, neverAsked),
		},
		CLI: &commands{},
	}
}

// neverAsked is the handler of a hook that only notes what the host says, and
// so keeps no session waiting for the process.
func neverAsked(*crew.Crew, context.Context, struct{}, struct{}) (*struct{}, error) { return nil, nil }
