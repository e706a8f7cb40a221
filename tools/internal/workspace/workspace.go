// Package workspace knows the checkout: where it is, which modules it has, and
// how to run a program in it.
package workspace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Root finds the folder with go.work, at or above the current one.
func Root() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", errors.New("no go.work here or above; run this inside the Clawcrew checkout")
		}
	}
	return "", err
}

// Shared are the folders of the Go modules that are not plugins.
var Shared = []string{"core", "tools/bridge", "tools"}

// Plugin is a module that is released as an OpenClaw plugin.
type Plugin struct {
	// Module is its name in commands and tags.
	Module string
	// Binary is its folder under cmd.
	Binary string
	// ID is its name in the host's config, and Command its word after `openclaw`.
	ID, Command string
	// AddsToPrompts is set if it needs the allowConversationAccess grant.
	AddsToPrompts bool
	// Manual is its page, from the root, and Pictures the files beside it that it shows.
	Manual   string
	Pictures []string
	// Dir is its folder.
	Dir string
}

var plugins = []Plugin{
	{
		Module:        "headcrab",
		Binary:        "headcrab",
		ID:            "delegate-mode-enforcer",
		Command:       "headcrab",
		AddsToPrompts: true,
		Manual:        "docs/headcrab.md",
	},
	{
		Module:        "spawnagent",
		Binary:        "spawn-agent",
		ID:            "spawn-agent",
		Command:       "spawn-agent",
		AddsToPrompts: true,
		Manual:        "docs/spawn-agent.md",
	},
	{
		Module:   "fleetmind",
		Binary:   "fleetmind-delegation",
		ID:       "fleetmind-delegation",
		Command:  "fleetmind",
		Manual:   "docs/fleetmind.md",
		Pictures: []string{"board.png"},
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
			plugin.Dir, plugin.Manual = filepath.Join(root, plugin.Module), filepath.Join(root, plugin.Manual)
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
func ReadManifest(dir string) (manifest Manifest, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "openclaw.plugin.json"))
	if err == nil {
		err = json.Unmarshal(text, &manifest)
	}
	return manifest, err
}

// BuildEnv makes a build static, and free of this machine's paths and of debug
// data. Whatever can do so uses it, so that the large dependencies are compiled once.
func BuildEnv() []string {
	return []string{
		"CGO_ENABLED=0",
		"GOFLAGS=" + os.Getenv("GOFLAGS") + " -trimpath -buildvcs=false -gcflags=all=-dwarf=false",
	}
}

// Command prepares a program to run in dir, with env added to the environment.
func Command(ctx context.Context, dir string, env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), env...)
	return cmd
}

// Output runs cmd and returns its standard output. An error holds all that it printed.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w\n%s%s", strings.Join(cmd.Args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}
