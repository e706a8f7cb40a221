package presetfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/preset"
)

const (
	watched = "edit exec notes__get read sessions_spawn spawn_agent web_search workspace_git workspace_search write"
	reading = "read web_search workspace_git workspace_search"
)

func without(tools string) string {
	return strings.Join(
		slices.DeleteFunc(
			strings.Fields(watched),
			func(tool string) bool { return slices.Contains(strings.Fields(tools), tool) },
		),
		" ",
	)
}

func permitted(file *preset.File) string {
	return strings.Join(
		slices.DeleteFunc(strings.Fields(watched), func(tool string) bool { return !file.Tools.Permits(tool) }),
		" ",
	)
}

var limitCases = []struct{ header, permits, warning string }{
	{"readonly: true", reading, ""},
	{"read_only: 'True'", reading, ""},
	{"readonly: false", watched, ""},
	{"readonly: true\ntools: Read, Write, Bash", "read", ""},
	{"tools: Read, Write, Bash\nreadonly: yes", "read", ""},
	{"tools: read-only", reading, ""},
	{"tools: all", watched, ""},
	{"permissionMode: plan", reading, ""},
	{"permissionMode: acceptEdits", watched, ""},
	{"permissionMode: dontAsk", reading, "the child is read-only"},
	{"isolation: worktree", reading, "the child is read-only"},
	{"sandbox_mode: read-only", reading, ""},
	{"sandbox_mode: danger-full-access", watched, ""},
	{"default_permissions: ':read-only'", reading, ""},
	{"approval_policy: untrusted", reading, "the child is read-only"},
	{"web_search: disabled", without("web_search"), ""},
	{"features: {shell_tool: false, multi_agent: false, undo: true}", without("exec sessions_spawn spawn_agent"), ""},
	{"shell_environment_policy: {inherit: none}", without("exec"), "the shell is withheld"},
	{"allow_login_shell: false", without("exec"), "the shell is withheld"},
	{"sandbox_workspace_write: {network_access: false}", without("exec"), "the shell is withheld"},
	{"apps: {mail: {enabled: false}}", without("notes__get"), "the MCP tools are withheld"},
	{"includeMcpJson: false", without("notes__get"), ""},
	{"excludedTools: [shell, write]", without("exec write edit"), ""},
	{"excludedTools: ['@notes']", without("notes__get"), ""},
	{"toolsSettings: {fs_write: {allowedPaths: [src]}}", without("write edit"), "part of a tool"},
	{"tools: Grep", "", "unless read is permitted"},
	{"tools: Read, Grep, Bash(git diff:*)", "read workspace_git workspace_search", "workspace_git stands in"},
	{"tools: Read, Bash(git push:*)", "read", "part of a tool"},

	{"agents: []", without("sessions_spawn spawn_agent"), ""},
	{"agents: [helper]\ntools: [agent]", "sessions_spawn spawn_agent", ""},
	{"agents: [helper]\ntools: [read]", "read", ""},
	{"agents: {max_depth: 1}", without("sessions_spawn spawn_agent"), "cannot spawn"},

	{"permission: {edit: allow, bash: allow, '*': deny}", "", ""},
	{"permission: {'*': deny, edit: allow}", "edit write", ""},
	{"permission: {edit: deny, '*': allow}", watched, ""},
	{"permission: {bash: {'rm *': deny, '*': allow}}", watched, ""},
	{"permission: {bash: {'*': allow, 'rm *': deny}}", without("exec"), "part of a tool"},
	{"permission: {bash: {'git log*': deny}}", without("exec workspace_git"), "part of a tool"},
	{"permission: {'*': deny, read: allow, bash: {'git diff*': allow}}", "read workspace_git", "part of a tool"},
	{"permission: {'*': deny, read: allow, bash: {'git diff*': allow, '*': deny}}", "read", ""},
	{"permission: {'*': {'*.env': deny}}", "", "part of a tool"},
	{"permission: {'web*': deny, notes_get: ask}", without("web_search notes__get"), "asks first"},
	{
		"permissions:\n- {action: '*', resource: '*', effect: deny}\n- {action: read, resource: '*', effect: allow}",
		"read",
		"",
	},
	{"permissions:\n- {action: shell, resource: 'git push *', effect: ask}", without("exec"), "asks first"},
	{
		"permissions:\n- {capability: fs_write, effect: deny}\n- {capability: fs_write, effect: allow}",
		without("write edit"),
		"",
	},
	{
		"permissions:\n  rules:\n  - {capability: shell, effect: allow, match: ['npm *']}",
		without("exec"),
		"part of a tool",
	},

	{
		"hooks: {PreToolUse: [{matcher: 'Edit|Write'}, {matcher: 'mcp__.*'}]}",
		without("write edit notes__get"),
		"may be a guard",
	},
	{"hooks: {PreToolUse: [{matcher: '^(Bash)$'}]}", without("exec"), "may be a guard"},
	{"hooks: {PreToolUse: [{matcher: 'B[a]sh'}]}", "", "may be a guard"},
	{"hooks: {preToolUse: [{command: ./guard}]}", "", "may be a guard"},
	{"hooks: [{trigger: PreToolUse, matcher: execute_bash}]", without("exec"), "may be a guard"},
	{"hooks: {beforeShellExecution: [{matcher: curl}]}", without("exec"), "may be a guard"},
	{"hooks: {PreToolUse: [{hooks: [{type: command, command: ./log, async: true}]}]}", watched, "does not run here"},
	{"hooks: {PreToolUse: [{hooks: [{command: ./log, async: true}, {command: ./guard}]}]}", "", "may be a guard"},
	{"hooks: {PreToolUse: [{hooks: [{type: prompt, prompt: Judge, async: true}]}]}", "", "may be a guard"},
	{"hooks: {PostToolUse: [{matcher: Bash}]}", watched, "does not run here"},

	{"mcp_servers: {notes: {url: u}}", watched, "not carried over"},
	{"mcp-servers: {notes: {tools: ['*']}}", watched, "not carried over"},
	{"mcp_servers: {notes: {enabled: false}}", without("notes__get"), "not carried over"},
	{"mcp_servers: {notes: {disabled_tools: [get]}}", without("notes__get"), "not carried over"},
	{"mcpServers: [{notes: {includeTools: [list]}}]", without("notes__get"), "part of a tool"},

	{"version: 1\ntags: [read-only]\ndependencies: {tools: [git]}\nuser-invocable: false", watched, ""},
}

func TestAKeyThatRestrictsIsEnforced(t *testing.T) {
	for _, c := range limitCases {
		file, _ := Parse("a.md", header(c.header))
		problems := slices.DeleteFunc(
			slices.Clone(file.Problems),
			func(p preset.Problem) bool { return slices.Contains(file.Tools.Loopholes(), p.Message) },
		)
		if got := permitted(
			file,
		); file.Obstacle() != nil || got != c.permits || !strings.Contains(fmt.Sprint(problems), c.warning) ||
			c.warning == "" && len(problems) > 0 {
			t.Errorf("%q permits %q, want %q; problems: %v", c.header, got, c.permits, problems)
		}
	}
}

func TestNoKeyIsInTheTableTwice(t *testing.T) {
	count := 0
	for _, row := range documented {
		count += len(strings.Fields(row.keys))
	}
	if count != len(keyReaders) {
		t.Errorf("%d keys fold to %d", count, len(keyReaders))
	}
}

func TestLimitsBeyondTheListOfTools(t *testing.T) {
	for lines, want := range map[string]string{
		"sandbox_mode: workspace-write":           "confined true, agents [] true, offered true",
		"permission: {external_directory: deny}":  "confined true, agents [] true, offered true",
		"permission: {external_directory: allow}": "confined false, agents [] true, offered true",
		"agents: [one, two]":                      "confined false, agents [one two] false, offered true",
		"agents: ['*']":                           "confined false, agents [] true, offered true",
		"disable: true":                           "confined false, agents [] true, offered false",
		"disable-model-invocation: true":          "confined false, agents [] true, offered false",
		"infer: false":                            "confined false, agents [] true, offered false",
		"disable: false":                          "confined false, agents [] true, offered true",
	} {
		file, _ := Parse("a.md", header(lines))
		got := fmt.Sprintf(
			"confined %t, agents %v %t, offered %t",
			file.Confined,
			file.Agents,
			file.Agents == nil,
			file.NotOffered == nil,
		)
		if got != want || file.Err() != nil {
			t.Errorf("%s: got %s and %v, want %s", lines, got, file.Err(), want)
		}
	}
}

func TestAProgramsOwnFolderNamesByFileAndSetsTheDialect(t *testing.T) {
	for path, want := range map[string]string{
		"p/.kiro/agents/a.md": "edit read workspace_search write", "p/.cursor/agents/a.md": "read write", ".opencode/agent/sub/a.md": "read write",
	} {
		if file, _ := Parse(
			path,
			[]byte("---\ntools: [read, write]\n---\n"),
		); file.Err() != nil || file.Name != "a" ||
			permitted(file) != want {
			t.Errorf("%s is named %q and permits %q: %v", path, file.Name, permitted(file), file.Problems)
		}
	}
}

const codexAgent = `# Looks only.
name = "looker"
description = "Looks at code"
sandbox_mode = "read-only"
developer_instructions = """
Be brief.
Be kind.
"""

[tools]
web_search = false
`

func TestACodexAgentReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, text := range map[string]string{
		"clean": codexAgent, "marked": "\ufeff" + codexAgent, "CRLF": strings.ReplaceAll(codexAgent, "\n", "\r\n"),
		"single quotes": strings.ReplaceAll(codexAgent, `"`, "'"), "pasted": strings.ReplaceAll(codexAgent, " = ", "\u00a0=\u00a0"),
	} {
		file, prompt := Parse("a.toml", []byte(text))
		got := []string{file.Name, file.Description, prompt, permitted(file)}
		if diff := cmp.Diff(
			[]string{"looker", "Looks at code", "Be brief.\nBe kind.", "read workspace_git workspace_search"},
			got,
		); diff != "" ||
			file.Problems != nil {
			t.Errorf("%s: %v\n%s", name, file.Problems, diff)
		}
	}
}

func TestAFaultInACodexAgentGivesItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"read-only"`, `read-only`, "a.toml:4: the file is not valid TOML"},
		{`"read-only"`, `"strict"`, "a.toml:4: sandbox_mode must be one of"},
		{`sandbox_mode`, `sandbox_mod`, `a.toml:4: unknown key "sandbox_mod"; did you mean`},
		{`description`, `name`, "not valid TOML"},
		{`[tools]`, "[mcp_servers.notes]\napproval_policy = 'untrusted'", "a.toml:11: this limit is inside a table"},
		{codexAgent, "\n", "a.toml:1: the file is empty"},
		{`name = "looker"`, ``, "a.toml:1: the file has no name"},
	} {
		if file, _ := Parse(
			"a.toml",
			[]byte(strings.Replace(codexAgent, c.old, c.new, 1)),
		); !strings.Contains(
			fmt.Sprint(file.Err()),
			c.want,
		) {
			t.Errorf("with %s: got %v, want %s", c.new, file.Err(), c.want)
		}
	}
}

func TestAnAgentInAnotherFormatIsNamedAndOtherFilesAreNot(t *testing.T) {
	for _, c := range []struct {
		path, text string
		agent      bool
	}{
		{"a.json", "{\n  \"name\": \"a\",\n  \"allowedTools\": [\"fs_read\"]\n}", true},
		{"a.json", `{"description":"a","prompt":"Work."}`, true},
		{"a.yaml", "customModes:\n  - slug: a\n    roleDefinition: Work.\n", true},
		{"a.md.txt", string(header("tools: Read")), true},
		{"package.json", `{"name": "a", "description": "A package"}`, false},
		{"a.json", `{"prompt": "Work.", "tools": []}`, true},
		{"cases.json", "{\n  \"one\": {\"name\": \"a\", \"prompt\": \"Work.\"}\n}", false},
		{"ci.yml", "name: CI\non: push\n", false},
		{"notes.txt", "\x00", false},
		{"command.toml", "description = 'Runs it'\nprompt = 'Run.'\n", false},
		{"pyproject.toml", "[project]\nname = 'a'\ndescription = 'A project'\n", false},
		{"config.toml", "sandbox_mode = 'read-only'\n", false},
	} {
		file, _ := Parse(c.path, []byte(c.text))
		if (file != nil) != c.agent || c.agent && (file.Stem != "a" || file.NotOffered == nil || file.Err() != nil) {
			t.Errorf("%s gives %+v", c.path, file)
		}
	}
}
