package preset

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Dialect is the format that a tool's name is written in. It matters for
// "edit", which covers a different set of tools in each.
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
)

var (
	changing   = []string{"edit", "apply_patch"}
	writing    = []string{"write", "edit", "apply_patch"}
	shell      = []string{"exec", "process"}
	delegating = []string{"sessions_spawn", "sessions_yield", "subagents"}
)

// foreignNames gives the host's tools for those of Claude Code, Copilot,
// Gemini CLI and opencode, in lower case.
var foreignNames = func() map[string][]string {
	names := map[string][]string{}
	for _, row := range []struct {
		foreign string
		host    []string
	}{
		{"read_file read_many_files readfile view", []string{"read"}},
		{"list list_directory listdirectory list_dir glob filesearch file_search", []string{"ls"}},
		{"search codebase", []string{"read", "ls"}},
		{"write_file createfile create_file", []string{"write"}},
		{"multiedit replace patch replace_string_in_file", changing},
		{"editfiles", writing},
		{"bash shell powershell run_shell_command execute runcommands runinterminal run_in_terminal", shell},
		{"webfetch fetch fetch_webpage", []string{"web_fetch"}},
		{"websearch google_web_search", []string{"web_search"}},
		{"web", []string{"web_fetch", "web_search"}},
		{"task agent custom-agent runsubagent", delegating},
		// These have no counterpart. The shell could do their work, and much more.
		{`grep grep_search search_file_content textsearch codesearch lsp skill activate_skill slashcommand
		  todo todos todoread todowrite write_todos save_memory notebookedit notebookread editnotebook runnotebooks
		  bashoutput killshell killbash exitplanmode askuserquestion question changes extensions findtestfiles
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
var toolSets = []string{"agent", "edit", "execute", "new", "read", "runcommands", "runnotebooks", "runtasks", "search", "vscode", "web"}

var (
	knownNames = slices.Sorted(maps.Keys(hostNames))
	// mcpName is Claude Code's mcp__server__tool, or Gemini CLI's mcp_server_tool.
	mcpName = regexp.MustCompile(`^mcp__(.+?)(?:__(.+))?$|^mcp_([^_]+)(?:_(.+))?$`)
	// notInServerName is what the host turns into a hyphen.
	notInServerName = regexp.MustCompile(`[^a-z0-9_*-]`)
)

// Allowed gives the host's tools that an entry of an allow list stands for,
// and a warning if something was lost on the way.
func Allowed(entry string, dialect Dialect) (tools []string, warning string) {
	name, partial := splitScope(entry)
	if partial {
		return nil, fmt.Sprintf("%q allows part of a tool, which cannot be enforced, so %s is withheld", entry, name)
	}
	return translate(name, dialect, false)
}

// Denied gives the host's tools that an entry of a deny list stands for, with
// those that could do the same work, and a warning if it means more or less here.
func Denied(entry string, dialect Dialect) (tools []string, warning string) {
	name, partial := splitScope(entry)
	named, warning := translate(name, dialect, true)
	if partial && warning == "" {
		warning = fmt.Sprintf("%q denies part of a tool, which cannot be enforced, so all of %s is withheld", entry, name)
	}
	tools = slices.Clone(named)
	for tool, others := range twins {
		if matchesAny(named, tool) {
			tools = append(tools, others...)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools), warning
}

// splitScope takes the tool's name from an entry such as Bash(git diff:*).
func splitScope(entry string) (name string, partial bool) {
	name, scope, scoped := strings.Cut(entry, "(")
	return strings.TrimSpace(name), scoped && scope != "*)"
}

func translate(written string, dialect Dialect, widest bool) (tools []string, warning string) {
	name := strings.ToLower(written)
	if name == "edit" {
		return editTools(written, dialect, widest), ""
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
	if strings.Contains(name, "__") || strings.Contains(name, "*") && slices.ContainsFunc(coreTools, func(tool string) bool { return matches(name, tool) }) {
		return []string{name}, ""
	}
	return []string{name}, fmt.Sprintf("%q is not a tool of OpenClaw's own, and is kept in case a plugin supplies it; the nearest known name is %q",
		written, Nearest(name, knownNames, 1)[0])
}

func editTools(written string, dialect Dialect, widest bool) []string {
	switch {
	case dialect == Native:
		return hostNames["edit"]
	case dialect == OpenCode, dialect == Copilot && written == "edit":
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
