// Package runtimes describes the programs in which the host can run an agent, as far as they differ for a task.
//
// Each runtime that can be stopped, counted and confined is one file of data here, and one entry in the list that
// All returns. Other packages read these fields, and never ask for a runtime by name.
package runtimes

import "slices"

// ID is the host's name for a runtime.
type ID string

// Runtime is what sets one runtime apart.
type Runtime struct {
	ID ID
	// Name is what messages call it.
	Name string
	// ShellMark is the variable that it sets in the shells of its agents.
	ShellMark ShellMark
	// EditsResults says that a plugin can add words to the result of a tool call.
	EditsResults bool
	// Sandbox says what the host's sandbox does for it.
	Sandbox SandboxUse
	// NeedsToolGrants says that an agent on it gets a plugin's tools only if its own policy grants them.
	NeedsToolGrants bool
	// AsksBeforeAnyTool says that the host's mode for commands holds for all of its tools, even those that only read.
	AsksBeforeAnyTool bool
	// OwnTools are the tools that only it has, or whose parameters differ there. It runs them with the user's access.
	OwnTools map[string]Tool
	// Remedies tells a person how to mend each cause that only this runtime has. See Cause.Remedy.
	Remedies map[Cause]string
}

// SandboxUse says how a runtime stands to the host's sandbox.
type SandboxUse int

const (
	// SandboxOptional is for a runtime that can be confined with the sandbox or without it.
	SandboxOptional SandboxUse = iota
	// SandboxRequired is for a runtime that nothing else can confine.
	SandboxRequired
	// SandboxIgnored is for a runtime whose tools the sandbox does not reach, so that the host denies them there.
	SandboxIgnored
)

// ShellMark is an environment variable. An empty Value stands for any value.
type ShellMark struct{ Name, Value string }

// All lists the runtimes that can take a task.
func All() []Runtime { return []Runtime{OpenClaw, Codex, ClaudeCode} }

// Find returns the runtime with an id, or false if it cannot take a task.
func Find(id ID) (Runtime, bool) {
	for _, runtime := range All() {
		if runtime.ID == id {
			return runtime, true
		}
	}
	return Runtime{}, false
}

// EditingResults lists the ids of the runtimes on which a plugin can add to a tool's result.
func EditingResults() []string {
	var ids []string
	for _, runtime := range All() {
		if runtime.EditsResults {
			ids = append(ids, string(runtime.ID))
		}
	}
	return ids
}

// IsAgentShell reports whether an environment is one that a runtime gives to its agents' commands.
func IsAgentShell(getenv func(name string) string) bool {
	return slices.ContainsFunc(All(), func(runtime Runtime) bool {
		mark := runtime.ShellMark
		if mark.Value == "" {
			return getenv(mark.Name) != ""
		}
		return getenv(mark.Name) == mark.Value
	})
}
