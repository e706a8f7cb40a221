package runtimes

// OpenClaw is the runtime that is built into the host. The guard's general rules are written for its tools.
var OpenClaw = Runtime{
	ID:           "openclaw",
	Name:         "the host's own runtime",
	ShellMark:    ShellMark{Name: "OPENCLAW_SHELL", Value: "exec"},
	EditsResults: true,
	Sandbox:      SandboxOptional,
}
