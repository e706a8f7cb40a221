package presetfile

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// keyReader takes in one key of a header.
type keyReader func(r *reader, key, value *yaml.Node)

// documented has the keys that we, Claude Code, Codex, Copilot, Cursor, Gemini CLI,
// Kiro and opencode give a meaning. A key that limits what an agent may do is
// enforced, or enforced more strictly, or is an error. For any other key see readUnknown.
var documented = []struct {
	keys string
	read keyReader
}{
	// Settings.
	{"name", (*reader).readName},
	{"description", func(r *reader, key, value *yaml.Node) { r.Description = r.text(key, value) }},
	{"model", (*reader).readModel},
	{"thinking", (*reader).readThinking},
	{"mode", (*reader).readMode},
	{"cleanup", func(r *reader, key, value *yaml.Node) { r.Cleanup = r.choice(key, value, "delete", "keep") }},
	{"prompt developer_instructions system", (*reader).readPrompt},

	// Limits that are enforced as they are written, where a whole tool is meant.
	{"tools", (*reader).readTools},
	{"allowedTools", func(r *reader, key, value *yaml.Node) { r.allow(r.list(key, value), r.dialect) }},
	{
		"disallowedTools deniedTools excludeTools excludedTools",
		func(r *reader, key, value *yaml.Node) { r.deny(r.list(key, value), r.dialect) },
	},
	{"permission permissions", (*reader).readPermissions},
	{"agents", (*reader).readAgents},
	{"sandbox", func(r *reader, key, value *yaml.Node) { r.Sandbox = r.choice(key, value, "inherit", "require") }},
	{"timeoutSeconds runTimeoutSeconds", timeoutIn(1)},
	{"timeout_mins", timeoutIn(60)},
	{"disable disabled disable-model-invocation", when(true, notOffered)},
	{"infer enabled", when(false, notOffered)},
	{"readonly", when(true, readOnly)},
	{"includeMcpJson", when(false, withhold("bundle-mcp"))},
	{"features", (*reader).readFeatures},
	{"mcpServers", (*reader).readServers},

	// Modes, some of which can only be enforced more strictly.
	{"permissionMode", oneOf(map[string]keyReader{
		"plan": readOnly, "dontAsk": stricter(readOnly, "the child is read-only"),
		"default manual acceptEdits auto bypassPermissions": nothing,
	})},
	{
		"sandbox_mode",
		oneOf(map[string]keyReader{"read-only": readOnly, "workspace-write": confine, "danger-full-access": nothing}),
	},
	{
		"default_permissions",
		oneOf(map[string]keyReader{":read-only": readOnly, ":workspace": confine, ":danger-full-access": nothing}),
	},
	{
		"approval_policy",
		oneOf(
			map[string]keyReader{
				"untrusted":                   stricter(readOnly, "the child is read-only"),
				"on-request on-failure never": nothing,
			},
		),
	},
	{"web_search", oneOf(map[string]keyReader{
		"disabled false": withhold(
			"group:web",
		),
		"cached indexed": stricter(withhold("group:web"), "the web tools are withheld"),
		"live true":      nothing,
	})},
	{
		"isolation",
		oneOf(map[string]keyReader{"worktree remote": stricter(readOnly, "the child is read-only"), "none": nothing}),
	},

	// Limits on a part of a tool, which withhold all of it.
	{"hooks", (*reader).readHooks},
	{"toolsSettings", (*reader).readToolSettings},
	{"sandbox_workspace_write", all(confine, stricter(withhold("shell"), "the shell is withheld"))},
	{"shell_environment_policy", stricter(withhold("shell"), "the shell is withheld")},
	{"allow_login_shell", when(false, stricter(withhold("shell"), "the shell is withheld"))},
	{"apps", stricter(withhold("bundle-mcp"), "the MCP tools are withheld")},

	// Errors.
	{
		"allow deny tools.allow tools.deny",
		refuse("%q is at the top level, where it limits nothing; indent allow: and deny: under tools:"),
	},
	{"timeout", refuse("%q has no unit; write timeoutSeconds")},
	{"toolAliases", refuse("%q renames tools, so the limits could name the wrong ones; use the tools' own names")},
	{"agent_card_url agent_card_json", refuse("%q describes an agent on another machine, which a preset cannot start")},

	// These tune the model or the other program, and give or take no tool.
	{`max_turns steps maxSteps max_tokens temperature top_p effort reasoningEffort model_reasoning_effort variant
	  handoffs skills memory resources initialPrompt model_instructions_file includePowers`, notCarried},

	// These say how an agent is shown or filed.
	{`color tags kind target hidden user-invocable argument-hint background is_background
	  nickname_candidates welcomeMessage keyboardShortcut`, nothing},
}

// keyReaders is documented by folded key.
var keyReaders = func() map[string]keyReader {
	readers := map[string]keyReader{}
	for _, row := range documented {
		for key := range strings.FieldsSeq(row.keys) {
			readers[fold(key)] = row.read
		}
	}
	return readers
}()

// Keys are compared without letter case, hyphens or underscores.
var separators = strings.NewReplacer("-", "", "_", "")

func fold(key string) string { return separators.Replace(strings.ToLower(key)) }
