package preset

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// MCPTools is the pattern that the tools of every MCP server fit: server__tool.
const MCPTools = toolpolicy.MCPTools

// The tools for a child with no shell. Each shows what is in files, so each needs read too.
const (
	SearchTool = "workspace_search"
	GitTool    = "workspace_git"
)

// WorkspaceTools lists them.
func WorkspaceTools() []string { return []string{GitTool, SearchTool} }

// hostNames gives the tools behind every name of the host's, and of this plugin's.
var hostNames = func() map[string][]string {
	names := toolpolicy.Names()
	delete(names, "bash") // In a preset it is the whole shell.
	names["image"] = names["view_image"]
	for _, tool := range append(WorkspaceTools(), "spawn_agent", "agent_presets_list") {
		names[tool] = []string{tool}
	}
	return names
}()

// situational tools come and go with the model, the client and the channel, so
// the lack of one is no sign of a policy.
var situational = slices.Concat(
	hostNames["group:nodes"],
	hostNames["group:media"],
	hostNames["group:ui"],
	hostNames["group:messaging"],
)

// readOnlyTools are all the tools that are known to change nothing.
var readOnlyTools = []string{
	"agent_presets_list",
	"agents_list",
	"get_goal",
	"ls",
	"memory_get",
	"memory_search",
	"pdf",
	"read",
	"sessions_history",
	"sessions_list",
	"sessions_search",
	"view_image",
	"web_fetch",
	"web_search",
	GitTool,
	SearchTool,
	"x_search",
}

// twins lists, for a tool, the others that would do its work were it denied.
var twins = map[string][]string{
	"exec":           {"process", "terminal", "code_execution"},
	"write":          {"apply_patch"},
	"edit":           {"apply_patch"},
	"sessions_spawn": {"spawn_agent"},
}

// CoreTools lists the host's own tools in order.
func CoreTools() []string { return toolpolicy.CoreTools() }

// BeyondCore gives the names and patterns that are not core tools.
func BeyondCore(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), toolpolicy.IsCore)
}
