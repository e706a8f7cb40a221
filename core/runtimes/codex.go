package runtimes

// BareCodex is the cause for a confined agent on Codex that has no sandbox.
const BareCodex Cause = "bare codex"

// Codex is OpenAI's. In a sandbox it uses the host's tools in place of its own.
var Codex = Runtime{
	ID:           "codex",
	Name:         "Codex",
	ShellMark:    ShellMark{Name: "CODEX_THREAD_ID"},
	EditsResults: true,
	Sandbox:      SandboxRequired,
	Remedies: map[Cause]string{
		BareCodex: "It runs on Codex, which only our sandbox backend can confine. Run `openclaw fleetmind setup` again.",
	},
}
