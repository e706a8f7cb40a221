package preset

import (
	"maps"
	"slices"
	"strings"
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
	"group:agents":     {"agents_list", "get_goal", "create_goal", "update_goal", "progress_card", "ask_user", "skill_workshop"},
	"group:media":      {"view_image", "image_generate", "music_generate", "video_generate", "tts", "pdf"},
}

var coreTools = slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(sections))...)))

const (
	// pluginTools stands for every tool that is not the host's own.
	pluginTools = "group:plugins"
	// MCPTools is the pattern that the tools of every MCP server fit: server__tool.
	MCPTools = "*__*"
)

// hostNames gives the tools behind every name that the host's own policy takes.
var hostNames = func() map[string][]string {
	names := map[string][]string{
		"apply-patch": {"apply_patch"},
		"cron":        {"automations"},
		"image":       {"view_image"},
		"update_plan": {"progress_card"},
		"bundle-mcp":  {MCPTools},
		pluginTools:   {pluginTools},
		"group:openclaw": slices.DeleteFunc(slices.Clone(coreTools), func(tool string) bool {
			return slices.Contains(sections["group:fs"], tool) || tool == "exec" || tool == "process" || tool == "canvas"
		}),
	}
	maps.Copy(names, sections)
	for _, tool := range append(CoreTools(), "spawn_agent", "agent_presets_list") {
		names[tool] = []string{tool}
	}
	return names
}()

// situational tools come and go with the model, the client and the channel, so
// the lack of one is no sign of a policy.
var situational = slices.Concat(sections["group:nodes"], sections["group:media"], sections["group:ui"], sections["group:messaging"])

// twins lists, for a tool, the others that would do its work were it denied.
var twins = map[string][]string{
	"exec":           {"process", "terminal", "code_execution"},
	"write":          {"apply_patch"},
	"edit":           {"apply_patch"},
	"sessions_spawn": {"spawn_agent"},
}

// CoreTools lists the host's own tools in order.
func CoreTools() []string { return slices.Clone(coreTools) }

func isCore(tool string) bool {
	_, found := slices.BinarySearch(coreTools, tool)
	return found
}

// matches tells whether a tool fits a name, in which * stands for any text.
func matches(pattern, tool string) bool {
	if pattern == pluginTools {
		return !isCore(tool)
	}
	head, pattern, wild := strings.Cut(pattern, "*")
	tool, ok := strings.CutPrefix(tool, head)
	if !wild {
		return ok && tool == ""
	}
	for ok {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(tool, part)
		}
		_, tool, ok = strings.Cut(tool, part)
	}
	return false
}

func matchesAny(patterns []string, tool string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, tool) })
}

// BeyondCore gives the names and patterns that are not core tools.
func BeyondCore(names []string) []string { return slices.DeleteFunc(slices.Clone(names), isCore) }
