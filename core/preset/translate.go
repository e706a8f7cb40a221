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
	return translate(name, dialect, narrowest)
}

// Denied gives the host's tools that an entry of a deny list stands for, with
// those that could do the same work, and a warning if it means more or less here.
func Denied(entry string, dialect Dialect) (tools []string, warning string) {
	name, scope, partial := splitScope(entry)
	named, warning := translate(name, dialect, widest)
	if partial && warning == "" {
		const format = "%q denies part of a tool, which cannot be enforced, so all of %s is withheld"
		warning = fmt.Sprintf(format, entry, name)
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
		meansEverything := known == "all" || strings.Contains(known, "builtin")
		if toolpolicy.Matches(name, known) && !meansEverything {
			named, _ := translate(known, Unclear, widest)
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

func translate(written string, dialect Dialect, meaning breadth) (tools []string, warning string) {
	name := strings.ToLower(written)
	if tools := fileTools(written, dialect, meaning); tools != nil {
		return tools, ""
	}
	if tools, ok := hostNames[name]; ok {
		return tools, ""
	}
	if tools, ok := foreignNames[name]; ok {
		if tools == nil {
			return nil, noCounterpart(written)
		}
		return tools, ""
	}
	if tools := prefixedMCPTools(name, meaning); tools != nil {
		return tools, ""
	}
	if isKiroReference(name) {
		server, tool, _ := strings.Cut(strings.TrimPrefix(name, "@"), "/")
		if server == "builtin" {
			return translate(tool, Kiro, meaning)
		}
		return []string{mcpTool(server, tool)}, ""
	}
	if strings.LastIndex(name, "/") > 0 {
		return translateMember(written, meaning)
	}
	if strings.Contains(name, "__") || isPatternOfKnownTools(name) {
		return []string{name}, ""
	}
	const unknown = "%q is not a tool of OpenClaw's own, and is kept in case a plugin supplies it; " +
		"the nearest known name is %q"
	return []string{name}, fmt.Sprintf(unknown, written, Nearest(name, knownNames, 1)[0])
}

// breadth says which meaning to take of a name that has several.
type breadth int

const (
	// narrowest is the safe meaning in an allow list.
	narrowest breadth = iota
	// widest is the safe meaning in a deny list.
	widest
)

func noCounterpart(written string) string {
	return fmt.Sprintf("%q has no counterpart in OpenClaw, and is left out", written)
}

// fileTools translates the names whose meaning depends on the dialect. It returns nil for any other.
func fileTools(written string, dialect Dialect, meaning breadth) []string {
	name := strings.ToLower(written)
	// Only in Claude Code, which spells it Write, is there another way to edit.
	isClaudesWrite := written == "Write" && dialect != OpenCode
	switch {
	case name == "edit":
		return editTools(written, dialect, meaning)
	case dialect == Native:
		return nil
	case name == "read" && dialect == Kiro:
		return reading
	case name == "write" && dialect == Kiro:
		return writing
	case name == "write" && meaning == widest && !isClaudesWrite:
		return writing
	case name == "apply_patch" && meaning == widest:
		return writing
	}
	return nil
}

// prefixedMCPTools translates a name that fits mcpName. It returns nil for any other.
func prefixedMCPTools(name string, meaning breadth) []string {
	found := mcpName.FindStringSubmatch(name)
	if found == nil {
		return nil
	}
	// Groups 1 and 2 have Claude Code's form, and 3 and 4 have Gemini CLI's.
	tools := []string{mcpTool(found[1]+found[3], found[2]+found[4])}
	isGeminis := found[1] == ""
	if meaning == widest || isGeminis {
		// The host itself puts "mcp" before some servers' names.
		tools = append(tools, name)
	}
	return tools
}

// isKiroReference reports whether a name has the form @server or @server/tool.
func isKiroReference(name string) bool {
	return strings.HasPrefix(name, "@") && strings.Count(name, "/") < 2 && !strings.Contains(name, "__")
}

// translateMember translates Copilot's set/member, where the set is one of toolSets or an MCP server.
func translateMember(written string, meaning breadth) (tools []string, warning string) {
	name := strings.ToLower(written)
	slash := strings.LastIndex(name, "/")
	set, member := name[:slash], name[slash+1:]
	switch {
	case !slices.Contains(toolSets, set):
		return []string{mcpTool(set, member)}, ""
	case foreignNames[member] != nil:
		return foreignNames[member], ""
	case member == "*" || meaning == widest:
		return translate(set, Copilot, meaning)
	}
	return nil, noCounterpart(written)
}

func isPatternOfKnownTools(name string) bool {
	fits := func(tool string) bool { return toolpolicy.Matches(name, tool) }
	return strings.Contains(name, "*") && slices.ContainsFunc(knownNames, fits)
}

func editTools(written string, dialect Dialect, meaning breadth) []string {
	switch {
	case dialect == Native:
		return hostNames["edit"]
	case dialect == OpenCode, dialect == Kiro, dialect == Copilot && written == "edit":
		return writing
	case written == "Edit": // Only Claude Code spells it so.
		return changing
	case meaning == widest:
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
