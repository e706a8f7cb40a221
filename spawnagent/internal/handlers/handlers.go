// Package handlers is the plugin's work in the gateway: it spawns children from
// presets, and holds each to its limits.
package handlers

import (
	"context"

	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
	"github.com/clawcrew/clawcrew/spawnagent/internal/presetfs"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// ID is the plugin's, in the host's config.
const ID = "spawn-agent"

// The plugin's tools, and the host's that it builds on.
const (
	SpawnTool     = "spawn_agent"
	ListTool      = "agent_presets_list"
	HostSpawnTool = "sessions_spawn"
)

// Config is the plugin's.
type Config struct {
	PresetDirs   []string          `json:"presetDirs,omitempty" label:"Preset folders" jsonschema:"More folders of presets, such as .claude/agents, or globs, such as plugins/*/agents, highest first. They rank below the workspace's own and above the state folder's. A relative path starts at the agent's workspace."`
	ModelAliases map[string]string `json:"modelAliases,omitempty" jsonschema:"Maps a model's name in a preset, such as sonnet, to a provider/model or to inherit."`
}

// Places says where presets are looked for.
func (c Config) Places(setup *bridge.Setup) presetfs.Places {
	return presetfs.Places{PresetDirs: c.PresetDirs, StateDir: setup.StateDir, PackageDir: setup.PackageDir}
}

// Handlers is the plugin's state.
type Handlers struct {
	host     *bridge.Host
	config   Config
	library  presetfs.Library
	bindings *binding.Store
}

// Start reads the config, and nothing from disk.
func Start(_ context.Context, host *bridge.Host) (*Handlers, error) {
	config, err := bridge.DecodeConfig[Config](host.Setup)
	return &Handlers{host: host, config: config, bindings: binding.Open(host.StateDir)}, err
}

// Caller is the session that a tool or a hook runs for.
type Caller struct {
	AgentID    string `json:"agentId"`
	SessionKey string `json:"sessionKey"`
	Sandboxed  bool   `json:"sandboxed"`
	FSPolicy   struct {
		WorkspaceOnly bool `json:"workspaceOnly"`
	} `json:"fsPolicy"`
	ActiveModel struct {
		Ref string `json:"modelRef"`
	} `json:"activeModel"`
}

func (h *Handlers) roots(folders Folders) []presetfs.Root {
	return h.config.Places(h.host.Setup).Roots(folders.Agent, folders.Workspace)
}

// lookup reads a session's entry from the host.
func (h *Handlers) lookup(ctx context.Context, sessionKey string) (session *binding.Session, err error) {
	err = h.host.Call(ctx, "session", sessionKey, &session)
	return session, err
}

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	if chars := []rune(text[:min(len(text), 4*n+4)]); len(chars) > n {
		return string(chars[:n-1]) + "…"
	}
	return text
}
