package preset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// Dialect is the format that a tool's name is written in. It matters for
// "edit", "write" and "read", which cover a different set of tools in each.
type Dialect int

const (
	// Unclear takes a name's narrowest meaning to allow and its widest to deny.
	Unclear Dialect = iota
	// Native is tools.allow and tools.deny.
	Native
	// Copilot is GitHub Copilot's and VS Code's.
	Copilot
	// OpenCode is opencode's.
	OpenCode
	// Kiro is Kiro's.
	Kiro
)

var (
	changing   = []string{"edit", "apply_patch"}
	writing    = []string{"write", "edit", "apply_patch"}
	shell      = []string{"exec", "process"}
	reading    = []string{"read", "ls", SearchTool}
	delegating = []string{"sessions_spawn", "sessions_yield", "subagents"}
)

// foreignNames gives the host's tools for those of Claude Code, Codex, Copilot,
// Cursor, Gemini CLI, Kiro and opencode, in lower case.
var foreignNames = func() map[string][]string {
	names := map[string][]string{}
	for _, row := range []struct {
		foreign string
		host    []string
	}{
		{"read_file read_many_files readfile view fs_read", []string{"read"}},
		{"list list_directory listdirectory list_dir", []string{"ls"}},
		{"glob filesearch file_search", []string{"ls", SearchTool}},
		{"grep grep_search search_file_content textsearch", []string{SearchTool}},
		{"search codebase", reading},
		{"changes", []string{GitTool}},
		{"write_file createfile create_file", []string{"write"}},
		{"multiedit replace patch replace_string_in_file strreplace", changing},
		{"editfiles fs_write", writing},
		{"filesystem", slices.Concat(reading, writing)},
		{"bash shell powershell run_shell_command execute execute_bash execute_cmd runcommands runinterminal run_in_terminal", shell},
		{"webfetch fetch fetch_webpage", []string{"web_fetch"}},
		{"websearch google_web_search", []string{"web_search"}},
		{"web", []string{"web_fetch", "web_search"}},
		{"task agent custom-agent runsubagent subagent use_subagent", delegating},
		{"mcp @mcp", []string{MCPTools}},
		{"builtin @builtin", slices.Concat(reading, writing, shell, delegating, []string{"web_fetch", "web_search"})},
		{"read-only readonly read_only", readOnlyTools},
		{"all", []string{"*"}},
		// These have no counterpart. The shell could do their work, and much more.
		{`codesearch lsp skill activate_skill slashcommand use_aws knowledge introspect
		  todo todos todoread todowrite write_todos todo_list save_memory notebookedit notebookread editnotebook runnotebooks
		  bashoutput killshell killbash exitplanmode askuserquestion question extensions findtestfiles
		  githubrepo new opensimplebrowser problems runtasks runtests searchresults terminallastcommand
		  terminalselection testfailure usages vscode vscodeapi`, nil},
	} {
		for name := range strings.FieldsSeq(row.foreign) {
			names[name] = row.host
		}
	}
	return names
}()

// toolSets are the prefixes of Copilot's own tools, as in read/readFile. Any
// other prefix is an MCP server.
var toolSets = []string{
	"agent",
	"edit",
	"execute",
	"new",
	"read",
	"runcommands",
	"runnotebooks",
	"runtasks",
	"search",
	"vscode",
	"web",
}

var (
	knownNames = slices.Sorted(maps.Keys(hostNames))
	// mcpName is Claude Code's mcp__server__tool, or Gemini CLI's mcp_server_tool.
	mcpName = regexp.MustCompile(`^mcp__(.+?)(?:__(.+))?$|^mcp_([^_]+)(?:_(.+))?$`)
	// gitScope is a shell command's pattern that covers a way of reading git.
	gitScope = regexp.MustCompile(`(?:^|,)\s*git(?:\s+(?:diff|log|show|status|blame)(?:$|[\s:*,)])|\s*:?\*)`)
	// notInServerName is what the host turns into a hyphen.
	notInServerName = regexp.MustCompile(`[^a-z0-9_*-]`)
)

// Allowed gives the host's tools that an entry of an allow list stands for,
// and a warning if something was lost on the way.
func Allowed(entry string, dialect Dialect) (tools []string, warning string) {
	name, scope, partial := splitScope(entry)
	if partial {
		warning = fmt.Sprintf("%q allows part of a tool, which cannot be enforced, so %s is withheld", entry, name)
		if ReadsGit(name, scope) {
			return []string{GitTool}, warning + " and " + GitTool + " stands in for it"
		}
		return nil, warning
	}
	return translate(name, dialect, false)
}

// Denied gives the host's tools that an entry of a deny list stands for, with
// those that could do the same work, and a warning if it means more or less here.
func Denied(entry string, dialect Dialect) (tools []string, warning string) {
	name, scope, partial := splitScope(entry)
	named, warning := translate(name, dialect, true)
	if partial && warning == "" {
		warning = fmt.Sprintf(
			"%q denies part of a tool, which cannot be enforced, so all of %s is withheld",
			entry,
			name,
		)
	}
	if dialect != Native {
		named = slices.Concat(named, foreignMatches(strings.ToLower(name)))
	}
	tools = slices.Clone(named)
	if ReadsGit(name, scope) {
		tools = append(tools, GitTool)
	}
	for tool, others := range twins {
		if toolpolicy.MatchesAny(named, tool) {
			tools = append(tools, others...)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools), warning
}

// foreignMatches gives what else a denied name may cover in another program: the
// tools that its wildcard fits there, and an MCP tool as opencode writes it, server_tool.
func foreignMatches(name string) (tools []string) {
	if IsToolName(name) || name == "*" || strings.Contains(name, "__") {
		return nil
	}
	for _, known := range append(slices.Collect(maps.Keys(foreignNames)), "edit", "write") {
		if toolpolicy.Matches(name, known) && known != "all" && !strings.Contains(known, "builtin") {
			named, _ := translate(known, Unclear, true)
			tools = append(tools, named...)
		}
	}
	for i, char := range name {
		if char == '_' {
			tools = append(tools, name[:i]+"_"+name[i:])
		}
	}
	return tools
}

// IsToolName tells whether the host or another program has a tool of that name.
func IsToolName(name string) bool {
	name = strings.ToLower(name)
	_, foreign := foreignNames[name]
	return foreign || hostNames[name] != nil
}

// ReadsGit tells whether a tool is the shell, and a pattern of its commands covers a way of reading git.
func ReadsGit(tool, pattern string) bool {
	tool = strings.ToLower(tool)
	return (tool == "exec" || slices.Equal(foreignNames[tool], shell)) && gitScope.MatchString(pattern)
}

// splitScope takes apart an entry such as Bash(git diff:*).
func splitScope(entry string) (name, scope string, partial bool) {
	name, scope, scoped := strings.Cut(entry, "(")
	return strings.TrimSpace(name), scope, scoped && scope != "*)"
}

func translate(written string, dialect Dialect, widest bool) (tools []string, warning string) {
	name := strings.ToLower(written)
	switch {
	case name == "edit":
		return editTools(written, dialect, widest), ""
	case dialect == Native:
	case name == "read" && dialect == Kiro:
		return reading, ""
	case name == "write" && dialect == Kiro:
		return writing, ""
	// Only in Claude Code, which spells it Write, is there another way to edit.
	case widest && (name == "apply_patch" || name == "write" && (written != "Write" || dialect == OpenCode)):
		return writing, ""
	}
	if tools, ok := hostNames[name]; ok {
		return tools, ""
	}
	lost := func() string { return fmt.Sprintf("%q has no counterpart in OpenClaw, and is left out", written) }
	if tools, ok := foreignNames[name]; ok {
		if tools == nil {
			return nil, lost()
		}
		return tools, ""
	}
	if found := mcpName.FindStringSubmatch(name); found != nil {
		tools = []string{mcpTool(found[1]+found[3], found[2]+found[4])}
		if widest || found[1] == "" {
			// The host itself puts "mcp" before some servers' names.
			tools = append(tools, name)
		}
		return tools, ""
	}
	if server, ok := strings.CutPrefix(
		name,
		"@",
	); ok && strings.Count(name, "/") < 2 &&
		!strings.Contains(name, "__") { // Kiro's @server/tool.
		server, tool, _ := strings.Cut(server, "/")
		if server == "builtin" {
			return translate(tool, Kiro, widest)
		}
		return []string{mcpTool(server, tool)}, ""
	}
	if cut := strings.LastIndex(name, "/"); cut > 0 {
		set, member := name[:cut], name[cut+1:]
		switch {
		case !slices.Contains(toolSets, set):
			return []string{mcpTool(set, member)}, ""
		case foreignNames[member] != nil:
			return foreignNames[member], ""
		case member == "*" || widest:
			return translate(set, Copilot, widest)
		}
		return nil, lost()
	}
	if strings.Contains(name, "__") ||
		strings.Contains(name, "*") &&
			slices.ContainsFunc(knownNames, func(tool string) bool { return toolpolicy.Matches(name, tool) }) {
		return []string{name}, ""
	}
	return []string{
			name,
		}, fmt.Sprintf(
			"%q is not a tool of OpenClaw's own, and is kept in case a plugin supplies it; the nearest known name is %q",
			written,
			Nearest(name, knownNames, 1)[0],
		)
}

func editTools(written string, dialect Dialect, widest bool) []string {
	switch {
	case dialect == Native:
		return hostNames["edit"]
	case dialect == OpenCode, dialect == Kiro, dialect == Copilot && written == "edit":
		return writing
	case written == "Edit": // Only Claude Code spells it so.
		return changing
	case widest:
		return writing
	}
	return hostNames["edit"]
}

func mcpTool(server, tool string) string {
	if tool == "" {
		tool = "*"
	}
	return notInServerName.ReplaceAllString(server, "-") + "__" + tool
}
