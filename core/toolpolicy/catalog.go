package toolpolicy

import (
	"maps"
	"slices"
	"strings"
)

// Names that stand for tools which are not the host's own.
const (
	// PluginTools is every tool of a plugin or of an MCP server.
	PluginTools = "group:plugins"
	// MCPTools is the pattern that the tools of every MCP server fit: server__tool.
	MCPTools = "*__*"
)

// sections are the host's core tools, by the group that they form. They follow
// the host's code, whose groups hold a few more tools than its manual lists.
var sections = map[string][]string{
	"group:fs":      {"ls", "read", "write", "edit", "apply_patch"},
	"group:runtime": {"exec", "process", "code_execution", "secrets"},
	"group:web":     {"web_search", "web_fetch", "x_search"},
	"group:memory":  {"memory_search", "memory_get"},
	"group:sessions": {
		"sessions", "sessions_list", "sessions_history", "sessions_search", "sessions_send", "sessions_spawn",
		"sessions_yield", "session_status", "conversations_list", "conversations_send", "conversations_turn",
		"github_identity_status", "github_publish", "agents_wait", "subagents", "suggest_task", "dismiss_task",
	},
	"group:ui":         {"browser", "screen", "theme", "dashboard", "terminal", "portal", "canvas", "show_widget"},
	"group:messaging":  {"message"},
	"group:automation": {"heartbeat_respond", "automations", "gateway", "plugins", "openclaw"},
	"group:nodes":      {"nodes", "computer", "mobile_ui"},
	"group:agents": {
		"agents_list",
		"get_goal",
		"create_goal",
		"update_goal",
		"progress_card",
		"ask_user",
		"skill_workshop",
	},
	"group:media": {"view_image", "image_generate", "music_generate", "video_generate", "tts", "pdf"},
}

var coreTools = slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(sections))...)))

// names gives the tools behind every name that the host's policy takes.
var names = func() map[string][]string {
	names := map[string][]string{
		"bash":           {"exec"},
		"apply-patch":    {"apply_patch"},
		"cron":           {"automations"},
		"update_plan":    {"progress_card"},
		"bundle-mcp":     {MCPTools},
		PluginTools:      {PluginTools},
		"group:openclaw": coreToolsExcept("ls read write edit apply_patch exec process canvas"),
	}
	maps.Copy(names, sections)
	for _, tool := range coreTools {
		names[tool] = []string{tool}
	}
	return names
}()

// profiles are the tools of each profile that limits them. A plugin's tool names its own profiles.
var profiles = map[string][]string{
	"minimal": {"session_status", "gateway"},
	"coding": append(coreToolsExcept(`browser canvas show_widget message heartbeat_respond openclaw
		nodes computer mobile_ui agents_list tts pdf`), MCPTools),
	"messaging": strings.Fields(
		`secrets sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn
		sessions_yield session_status conversations_list conversations_send conversations_turn subagents
		theme message gateway ask_user ` + MCPTools,
	),
}

func coreToolsExcept(list string) []string {
	left := strings.Fields(list)
	return slices.DeleteFunc(CoreTools(), func(tool string) bool { return slices.Contains(left, tool) })
}

// CoreTools lists the host's own tools in order.
func CoreTools() []string { return slices.Clone(coreTools) }

// IsCore tells whether a tool is one of the host's own.
func IsCore(tool string) bool {
	_, found := slices.BinarySearch(coreTools, tool)
	return found
}

// Names gives the tools behind each of the host's names, aliases and groups.
func Names() map[string][]string { return maps.Clone(names) }

// Matches tells whether a tool fits [PluginTools], or a name in which * stands for any text.
func Matches(pattern, tool string) bool {
	if pattern == PluginTools {
		return !IsCore(tool)
	}
	prefix, pattern, hasStar := strings.Cut(pattern, "*")
	if !hasStar {
		return tool == prefix
	}
	// Each part between two stars takes its earliest match, which leaves the most for the parts after it.
	rest, fits := strings.CutPrefix(tool, prefix)
	for fits {
		var part string
		part, pattern, hasStar = strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(rest, part)
		}
		_, rest, fits = strings.Cut(rest, part)
	}
	return false
}

// MatchesAny tells whether a tool fits one of the patterns.
func MatchesAny(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Matches(pattern, tool) })
}
