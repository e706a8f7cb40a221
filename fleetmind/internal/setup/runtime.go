package setup

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
)

// The runtimes that we can stop, count and confine.
const (
	builtIn = "openclaw"
	codex   = "codex"
	claude  = "claude-cli"
)

// Agent is how the host runs one.
type Agent struct {
	// Models are its own, and then its fallbacks.
	Models []Model `json:"models"`
	// Sandbox is its backend, if it has one, and SandboxTools are those that it is given there.
	Sandbox      string   `json:"sandbox"`
	SandboxTools []string `json:"sandboxTools"`
	ExecMode     string   `json:"execMode"`
	// Recaps says that the host has a model sum up its sessions.
	Recaps bool `json:"recaps"`
}

// Model is one that an agent runs on.
type Model struct {
	Name    string `json:"name"`
	Runtime string `json:"runtime"`
	Priced  bool   `json:"priced"`
}

// Supported reports whether we can run tasks on it.
func (m Model) Supported() bool { return slices.Contains([]string{builtIn, codex, claude}, m.Runtime) }

func (a Agent) on(runtime string) bool {
	return slices.ContainsFunc(a.Models, func(m Model) bool { return m.Runtime == runtime })
}

func (a Agent) priced() bool {
	return len(a.Models) > 0 && !slices.ContainsFunc(a.Models, func(m Model) bool { return !m.Priced })
}

// Need is a setting that an agent lacks for its role, at a path below its entry.
type Need struct {
	Path  []string
	Value any
	// Why says what goes wrong without it. Unless it is Vital, tasks run all the same.
	Why   string
	Vital bool
}

// At returns the setting's whole path.
func (n Need) At(agent string) string {
	return at("agents.entries", append([]string{agent}, n.Path...)...)
}

// ownSandbox has the host run all of an agent's tools through our backend, and fail its turns without that.
var ownSandbox = object{"mode": "all", "backend": Backend, "scope": "session", "workspaceAccess": "rw"}

func sandboxNeeds(a Agent, why string) []Need {
	return []Need{
		{[]string{"sandbox"}, ownSandbox, why, true},
		{[]string{"tools", "sandbox", "tools", "alsoAllow"}, propose.Union(a.SandboxTools, pluginID), why, true},
	}
}

// WorkerNeeds lists what a worker in a repository lacks on its runtime.
func (g *Gateway) WorkerNeeds(a Agent, own toolpolicy.Policy, confined bool) (needs []Need) {
	if a.on(codex) && a.Sandbox == "" && confined {
		needs = sandboxNeeds(a, "runs on Codex, which only our sandbox backend can confine")
	}
	if own.AlsoAllow == nil { // An agent's list replaces the gateway's.
		own.AlsoAllow = g.Tools.AlsoAllow
	}
	if a.on(claude) && len(own.Allow) == 0 && !slices.Contains(own.AlsoAllow, pluginID) {
		needs = append(
			needs,
			Need{
				[]string{"tools", "alsoAllow"},
				propose.Union(own.AlsoAllow, pluginID),
				"runs on Claude Code, where it cannot ship without this",
				true,
			},
		)
	}
	return append(needs, commonNeeds(a, own, true)...)
}

// ReviewerNeeds lists what a project's reviewer lacks on its runtime.
func ReviewerNeeds(a Agent, own toolpolicy.Policy) (needs []Need) {
	const why = "runs on Claude Code, where it can neither read nor give a verdict without this"
	if a.on(claude) && own.Profile != "full" {
		needs = append(needs, Need{[]string{"tools", "profile"}, "full", why, true})
	}
	if a.on(claude) && len(own.Allow)+len(own.AlsoAllow) == 0 {
		needs = append(needs, Need{[]string{"tools", "allow"}, reviewerTools, why, true})
	}
	if slices.Contains(own.Allow, "fleetmind_task_review") && !slices.Contains(own.Allow, codeTool) {
		needs = append(
			needs,
			Need{
				[]string{"tools", "allow"},
				propose.Union(own.Allow, codeTool),
				"cannot search the code that it reviews",
				false,
			},
		)
	}
	return append(needs, commonNeeds(a, own, a.on(claude))...)
}

func commonNeeds(a Agent, own toolpolicy.Policy, runsCommands bool) (needs []Need) {
	if runsCommands && a.ExecMode != "" && a.ExecMode != "full" {
		needs = append(
			needs,
			Need{
				[]string{"tools", "exec", "mode"},
				"full",
				"has its commands denied or put to a person, and in a task's run nobody can be asked",
				true,
			},
		)
	}
	if len(own.Allow) == 0 && !slices.Contains(own.Deny, "skill_workshop") {
		needs = append(
			needs,
			Need{
				[]string{"tools", "deny"},
				propose.Union(own.Deny, "skill_workshop"),
				"has the host send each long turn to the model again, to look for skills",
				false,
			},
		)
	}
	if a.Recaps {
		needs = append(needs, Need{[]string{"utilityModel"}, "", "has the host pay for recaps of its sessions", false})
	}
	return needs
}

// put sets a need in the entry of an agent that is yet to be made.
func (n Need) put(entry object) {
	for _, key := range n.Path[:len(n.Path)-1] {
		if entry[key] == nil {
			entry[key] = object{}
		}
		entry, _ = entry[key].(object)
	}
	entry[n.Path[len(n.Path)-1]] = n.Value
}
