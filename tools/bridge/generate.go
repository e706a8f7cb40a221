package bridge

import (
	"embed"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Loader holds the JavaScript, under js/, that every package carries.
//
//go:embed js/*.js
var Loader embed.FS

// OldestHost is the first OpenClaw release that installs and loads the packages.
const OldestHost = "2026.9.6"

// Repository is where the source is. npm accepts a package's provenance only from the repository that the package names.
const Repository = "https://github.com/clawcrew/clawcrew"

// Generated is what `--declare` prints.
type Generated struct {
	// Files are the package's generated files, by name.
	Files map[string]string `json:"files"`
	// ConfigTable describes the config keys in Markdown.
	ConfigTable string `json:"configTable"`
}

func (p Plugin[S]) generated() Generated {
	text := func(value any) string { return must(JSON(value)).Text + "\n" }
	return Generated{
		Files: map[string]string{
			"openclaw.plugin.json": text(p.manifest()),
			"package.json":         text(p.npmPackage()),
			"declaration.json":     text(p.declaration()),
		},
		ConfigTable: "| Key | Meaning |\n|---|---|\n" + configRows("", p.Config),
	}
}

// manifest returns what the host reads without running any of the plugin's code.
func (p Plugin[S]) manifest() map[string]any {
	manifest := map[string]any{
		"id":           p.ID,
		"name":         p.Name,
		"description":  p.Description,
		"version":      p.Version,
		"activation":   map[string]any{"onStartup": true, "onCommands": []string{p.Command}},
		"cliCommands":  []any{map[string]any{"name": p.Command, "description": p.Description, "hasSubcommands": true}},
		"categories":   []string{"agent-orchestration"},
		"configSchema": p.Config,
		"uiHints":      uiHints(p.Config),
	}
	type toolMetadata struct {
		Optional bool     `json:"optional,omitempty"`
		Profiles []string `json:"profiles,omitempty"`
	}
	var names []string
	metadata := map[string]toolMetadata{}
	for _, tool := range p.Tools {
		names = append(names, tool.Name)
		metadata[tool.Name] = toolMetadata{Optional: tool.Optional, Profiles: tool.Profiles}
	}
	if names != nil {
		contracts := map[string]any{"tools": names}
		if p.EditsResults != nil {
			contracts["agentToolResultMiddleware"] = p.EditsResults
		}
		manifest["contracts"] = contracts
		manifest["toolMetadata"] = metadata
	}
	resources := slices.Concat(backupResources("include", p.Databases), backupResources("regenerable", p.NoBackup))
	if resources != nil {
		manifest["backupResources"] = resources
	}
	return manifest
}

func backupResources(disposition string, paths []string) (resources []map[string]string) {
	for _, path := range paths {
		resource := map[string]string{"disposition": disposition, "scope": "state", "relativePath": path}
		resources = append(resources, resource)
	}
	return resources
}

// npmPackage returns the package.json of a package with its binary inside. Packing for npm adds the dependencies.
func (p Plugin[S]) npmPackage() map[string]any {
	name := "@clawcrew/" + p.Binary
	scripts := map[string]string{}
	for _, command := range p.Scripts {
		scripts[command] = "node run.js " + command
	}
	return map[string]any{
		"name":        name,
		"version":     p.Version,
		"description": p.Description,
		"license":     "MIT",
		"keywords":    []string{"openclaw", "openclaw-plugin"},
		"homepage":    Repository,
		"repository":  map[string]string{"type": "git", "url": "git+" + Repository + ".git"},
		"type":        "module",
		"bin":         map[string]string{p.Binary: "run.js"},
		"scripts":     scripts,
		// There is no upper bound: a host that outgrew it would skip the plugin, and so lift every limit that it enforces.
		"openclaw": map[string]any{
			"extensions": []string{"./index.js"},
			"install":    map[string]string{"minHostVersion": ">=" + OldestHost, "npmSpec": name},
			"compat":     map[string]string{"pluginApi": ">=" + OldestHost},
			"build":      map[string]string{"openclawVersion": OldestHost},
		},
	}
}

// declaration returns the list that the loader registers.
func (p Plugin[S]) declaration() any {
	return struct {
		Info
		Hooks        []Hook[S]        `json:"hooks,omitempty"`
		Tools        []Tool[S]        `json:"tools,omitempty"`
		Services     []Service[S]     `json:"services,omitempty"`
		ChatCommands []ChatCommand[S] `json:"chatCommands,omitempty"`
		ChatRequest  shape            `json:"chatRequest"`
		HostConfig   shape            `json:"hostConfig"`
	}{
		Info:         p.Info,
		Hooks:        p.Hooks,
		Tools:        p.Tools,
		Services:     p.Services,
		ChatCommands: p.ChatCommands,
		ChatRequest:  shapeOf(reflect.TypeFor[ChatRequest]()),
		HostConfig:   shapeOf(reflect.TypeFor[HostConfig]()),
	}
}

// configRows returns a row of a Markdown table for each key of a schema, and for the keys within those.
func configRows(prefix string, schema *jsonschema.Schema) string {
	var rows strings.Builder
	for _, name := range schema.PropertyOrder {
		property := schema.Properties[name]
		meaning := property.Description
		if property.Default != nil {
			meaning += fmt.Sprintf(" Default: `%s`.", property.Default)
		}
		if slices.Contains(schema.Required, name) {
			meaning += " Required."
		}
		cell := strings.ReplaceAll(strings.TrimSpace(meaning), "|", `\|`)
		fmt.Fprintf(&rows, "| `%s%s` | %s |\n", prefix, name, cell)
		rows.WriteString(configRows(prefix+name+".", property))
		if each := property.AdditionalProperties; each != nil {
			rows.WriteString(configRows(prefix+name+".NAME.", each))
		}
	}
	return rows.String()
}
