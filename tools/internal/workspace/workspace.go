// Package workspace knows the checkout: where it is, which modules it has, and
// how to run a program in it.
package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Root finds the folder with go.work, at or above the current one.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir, nil
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", errors.New("no go.work here or above; run this inside the Clawcrew checkout")
		}
		dir = parent
	}
}

// Shared lists the folders of the Go modules that every plugin stands on.
var Shared = []string{"core", "tools/bridge", "tools"}

// Plugin is a module that is released as an OpenClaw plugin.
type Plugin struct {
	// Module is its name in commands and tags.
	Module string
	// Binary is its folder under cmd.
	Binary string
	// ID is its name in the host's config, and Command its word after `openclaw`.
	ID, Command string
	// Manual is its page, from the root.
	Manual string
	// Libraries lists the folders of the Go modules that it stands on, besides the shared ones.
	Libraries []string
	// Dir is its folder.
	Dir string
}

var plugins = []Plugin{
	{
		Module:  "headcrab",
		Binary:  "headcrab",
		ID:      "delegate-mode-enforcer",
		Command: "headcrab",
		Manual:  "docs/headcrab.md",
	},
	{
		Module:  "spawnagent",
		Binary:  "spawn-agent",
		ID:      "spawn-agent",
		Command: "spawn-agent",
		Manual:  "docs/spawn-agent.md",
	},
	{
		Module:    "fleetmind",
		Binary:    "fleetmind-delegation",
		ID:        "fleetmind-delegation",
		Command:   "fleetmind",
		Manual:    "docs/fleetmind.md",
		Libraries: []string{"tools/verify"},
	},
}

// Plugins finds plugins by module name. With no names it returns them all.
func Plugins(modules ...string) ([]Plugin, error) {
	root, err := Root()
	if err != nil {
		return nil, err
	}
	var found []Plugin
	var known []string
	for _, plugin := range plugins {
		known = append(known, plugin.Module)
		if len(modules) == 0 || slices.Contains(modules, plugin.Module) {
			plugin.Dir = filepath.Join(root, plugin.Module)
			plugin.Manual = filepath.Join(root, plugin.Manual)
			found = append(found, plugin)
		}
	}
	for _, module := range modules {
		if !slices.Contains(known, module) {
			return nil, fmt.Errorf("no plugin module is named %q; choose from %s", module, strings.Join(known, ", "))
		}
	}
	return found, nil
}

// Manifest is what the tools read of a package's openclaw.plugin.json.
type Manifest struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Version string `json:"version"`
}

// ReadManifest reads the manifest of the module or package in dir.
func ReadManifest(dir string) (Manifest, error) {
	text, err := os.ReadFile(filepath.Join(dir, "openclaw.plugin.json"))
	if err != nil {
		return Manifest{}, fmt.Errorf("read a plugin's manifest: %w", err)
	}
	var manifest Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return Manifest{}, fmt.Errorf("read the manifest in %s: %w", dir, err)
	}
	return manifest, nil
}
