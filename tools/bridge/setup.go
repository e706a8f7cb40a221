package bridge

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// setupVariable carries the Setup to a command that the host runs.
const setupVariable = "CLAWCREW_SETUP"

// Setup is what a plugin knows of its surroundings. It is the same in the
// gateway and under the host command.
type Setup struct {
	// Config is the plugin's own config, and is empty when the binary runs alone.
	Config json.RawMessage `json:"config"`
	// StateDir is the host's state folder.
	StateDir string `json:"stateDir"`
	// PackageDir holds the manifest, and the binary in its bin folder.
	PackageDir string `json:"packageDir"`
	// WorkspaceDir is the default agent's workspace, under the host command.
	WorkspaceDir string `json:"workspaceDir"`
	// HostVersion is OpenClaw's.
	HostVersion string `json:"hostVersion"`
	// Missing are the functions of the host's that the plugin needs and does not find. Only doctor is told.
	Missing []string `json:"missing"`
	// HostConfig is nil when the binary runs alone.
	HostConfig *HostConfig `json:"hostConfig"`
	// HostCommand starts the host's command line, and Args are those of our own command. Only a command has them.
	HostCommand HostCommand `json:"hostCommand"`
	Args        []string    `json:"-"`
	// Extra is whatever the plugin's index.js adds.
	Extra json.RawMessage `json:"extra"`
}

// HostConfig is the part of openclaw.json that plugins read. The loader sends
// the keys that are named here and no others, so no secret comes along.
type HostConfig struct {
	Session Routing `json:"session"`
	// Bindings route chats to agents, and may each have a routing of their own.
	Bindings []struct {
		AgentID string  `json:"agentId"`
		Session Routing `json:"session"`
	} `json:"bindings"`
	Agents struct {
		Entries map[string]struct {
			Workspace string     `json:"workspace"`
			Tools     ToolPolicy `json:"tools"`
		} `json:"entries"`
	} `json:"agents"`
	Tools  ToolPolicy `json:"tools"`
	Models struct {
		Providers map[string]struct {
			Models []struct {
				ID string `json:"id"`
			} `json:"models"`
		} `json:"providers"`
	} `json:"models"`
	Plugins struct {
		Entries map[string]struct {
			Hooks    HookGrants    `json:"hooks"`
			Subagent SubagentGrant `json:"subagent"`
		} `json:"entries"`
	} `json:"plugins"`
}

// Switch is a setting that is on, is off, or is not in the config. Only a person can have turned one off.
type Switch struct{ On, Off bool }

// UnmarshalJSON reads true, false or null.
func (s *Switch) UnmarshalJSON(data []byte) error {
	var value *bool
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	*s = Switch{}
	if value != nil {
		*s = Switch{On: *value, Off: !*value}
	}
	return nil
}

// HookGrants say what a plugin's hooks may do. The first must be on, and the second must not be off.
type HookGrants struct {
	AllowConversationAccess Switch `json:"allowConversationAccess"`
	AllowPromptInjection    Switch `json:"allowPromptInjection"`
}

// SubagentGrant says which models a plugin may give its runs.
type SubagentGrant struct {
	AllowModelOverride Switch   `json:"allowModelOverride"`
	AllowedModels      []string `json:"allowedModels"`
}

// Models returns those models, with "*" for any.
func (g SubagentGrant) Models() []string {
	switch {
	case !g.AllowModelOverride.On:
		return nil
	case g.AllowedModels == nil:
		return []string{"*"}
	}
	return g.AllowedModels
}

// Routing says which session a direct message lands in.
type Routing struct {
	// DMScope is empty for the host's default, "main".
	DMScope string `json:"dmScope"`
	// Scope is "global" when one session stands in for every main session.
	Scope string `json:"scope"`
}

// SendsDMsToMain reports whether direct messages land in their agent's main session.
func (r Routing) SendsDMsToMain() bool {
	return (r.DMScope == "" || r.DMScope == "main") && r.Scope != "global"
}

// ToolPolicy is the host's `tools` block, for all agents or for one.
type ToolPolicy = toolpolicy.Policy

// Judge tells what the config makes of a tool for an agent.
func (c *HostConfig) Judge(agent string, tool toolpolicy.Tool) toolpolicy.Verdict {
	return toolpolicy.Judge(c.Tools, c.Agents.Entries[agent].Tools, tool)
}

// Offers tells whether the config lets an agent call a tool.
func (c *HostConfig) Offers(agent string, tool toolpolicy.Tool) bool {
	return c.Judge(agent, tool).Cause == toolpolicy.Offered
}

// AgentIDs lists the configured agents in order. With none, the host runs "main".
func (c *HostConfig) AgentIDs() []string {
	if len(c.Agents.Entries) == 0 {
		return []string{"main"}
	}
	return slices.Sorted(maps.Keys(c.Agents.Entries))
}

// commandSetup returns the Setup that the host has passed to its command.
// When the binary runs alone, it returns the one that the host would choose.
func commandSetup() (*Setup, error) {
	if text := os.Getenv(setupVariable); text != "" {
		setup, err := decode[*Setup]([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", setupVariable, err)
		}
		return setup, nil
	}
	binary, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program's package: %w", err)
	}
	setup := &Setup{StateDir: os.Getenv("OPENCLAW_STATE_DIR"), PackageDir: filepath.Dir(filepath.Dir(binary))}
	if setup.StateDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("%w; set OPENCLAW_STATE_DIR", err)
		}
		setup.StateDir = filepath.Join(home, ".openclaw")
	}
	return setup, nil
}
