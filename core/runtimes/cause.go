package runtimes

import (
	"strings"
)

// Cause names a way in which an agent is unfit to take a task. The gateway's JavaScript sends these
// strings, and holds store them, so they never change.
type Cause string

// The causes that any runtime can have. Those of one runtime are in its own file.
const (
	ClosedSandbox Cause = "closed sandbox"
	RemoteSandbox Cause = "remote sandbox"
	OtherRuntime  Cause = "other runtime"
	NoPrice       Cause = "no price"
	NoModel       Cause = "no model"
)

// AgentPlaceholder stands for the agent's id in a remedy.
const AgentPlaceholder = "AGENT"

var commonRemedies = map[Cause]string{
	ClosedSandbox: "Its sandbox does not let it write in the task's folder. " +
		"Run `openclaw config set agents.entries.AGENT.sandbox.workspaceAccess rw`.",
	RemoteSandbox: "Its sandbox is on another machine, from which no file comes back to the task's folder. " +
		"Run `openclaw config set agents.entries.AGENT.sandbox.mode off`; we then confine it ourselves.",
	OtherRuntime: "It runs on ACP, or on another runtime that we cannot stop, count or confine. " +
		"Give it a model on " + Choices() + ", and remove any agents.entries.AGENT.runtime.",
	NoPrice: "The task has a limit in money, and the host knows no price for the model. " +
		"Add its cost under models.providers, or use limits in tokens; `openclaw fleetmind doctor` names it.",
	NoModel: "Its run names a model that the config does not allow. Set allowModelOverride under " +
		"plugins.entries.fleetmind-delegation.subagent, and add the model to allowedModels there.",
}

// Remedy says what is wrong and how to mend it. A cause that is not known is given back as it is.
func (c Cause) Remedy() string {
	if remedy, ok := commonRemedies[c]; ok {
		return remedy
	}
	for _, runtime := range All() {
		if remedy, ok := runtime.Remedies[c]; ok {
			return remedy
		}
	}
	return string(c)
}

// Choices names every runtime, in the form "A, B or C".
func Choices() string {
	var names []string
	for _, runtime := range All() {
		names = append(names, runtime.Name)
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
