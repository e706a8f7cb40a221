package runtimes

// The causes that only Claude Code has.
const (
	BareClaude      Cause = "bare claude"
	SandboxedClaude Cause = "sandboxed claude"
	UnreadClaude    Cause = "unread claude"
	FileMention     Cause = "mention"
)

// ClaudeCode is Anthropic's. It runs its own tools, and asks the host before each call.
var ClaudeCode = Runtime{
	ID:                "claude-cli",
	Name:              "Claude Code",
	ShellMark:         ShellMark{Name: "CLAUDECODE"},
	Sandbox:           SandboxIgnored,
	NeedsToolGrants:   true,
	AsksBeforeAnyTool: true,
	OwnTools: map[string]Tool{
		"exec":           {Kind: Shell},
		"glob":           {Kind: Search, Path: "path", Glob: "pattern"},
		"grep":           {Kind: Search, Path: "path", Glob: "glob"},
		"notebook_edit":  {Kind: Write, Path: "notebook_path"},
		"agent":          {Kind: Subagent, Escapes: []string{"isolation", "cwd"}},
		"task":           {Kind: Subagent, Escapes: []string{"isolation", "cwd"}},
		"sessions_spawn": {Kind: Refused, Instead: "use your own Agent tool for a subagent"},
		"spawn_agent":    {Kind: Refused, Instead: "use your own Agent tool for a subagent"},

		// These keep its own notes, or watch what it has started.
		"todo_write":        {Kind: Harmless},
		"task_create":       {Kind: Harmless},
		"task_get":          {Kind: Harmless},
		"task_list":         {Kind: Harmless},
		"task_update":       {Kind: Harmless},
		"task_output":       {Kind: Harmless},
		"task_stop":         {Kind: Harmless},
		"ask_user_question": {Kind: Harmless},
	},
	Remedies: map[Cause]string{
		BareClaude: "It runs on Claude Code, where it would lack our tools, or we could not stop it. " +
			"Run `openclaw fleetmind setup` again.",
		SandboxedClaude: "It runs on Claude Code, which is denied its own tools in a sandbox. " +
			"Run `openclaw fleetmind setup` again. If the sandbox is one that you have set, " +
			"run `openclaw config set agents.entries.AGENT.sandbox.mode off`; we then confine it ourselves.",
		UnreadClaude: "It runs on Claude Code, whose records of what it spends we can no longer read. " +
			"Give it another model, or upgrade this plugin; then restart the gateway.",
		FileMention: "A subagent's words for Claude Code had an @, after which that program would read any file. " +
			"That turn was stopped.",
	},
}
