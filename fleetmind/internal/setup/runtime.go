package setup

import (
	"slices"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/toolpolicy"
	"github.com/clawcrew/clawcrew/tools/bridge/doctor"
)

// Agent says how the host runs an agent.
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

// Model is a model that an agent runs on.
type Model struct {
	Name    string      `json:"name"`
	Runtime runtimes.ID `json:"runtime"`
	Priced  bool        `json:"priced"`
}

// Supported reports whether we can run tasks on the model.
func (m Model) Supported() bool {
	_, found := runtimes.Find(m.Runtime)
	return found
}

// runtimeThat returns the first runtime of the agent's models that has a trait.
func (a Agent) runtimeThat(has func(runtimes.Runtime) bool) (runtimes.Runtime, bool) {
	for _, model := range a.Models {
		runtime, found := runtimes.Find(model.Runtime)
		if found && has(runtime) {
			return runtime, true
		}
	}
	return runtimes.Runtime{}, false
}

// IgnoresSandbox reports whether one of the agent's models is on a runtime that no sandbox can confine.
func (a Agent) IgnoresSandbox() bool {
	_, found := a.runtimeThat(ignoresSandbox)
	return found
}

func (a Agent) needsSandbox() bool {
	_, found := a.runtimeThat(requiresSandbox)
	return found
}

// SandboxConflict says why an agent's sandbox keeps it from working in a repository, and how to mend that.
// Both are "" if it does not.
func (a Agent) SandboxConflict(id string) (problem, fix string) {
	ignoring, found := a.runtimeThat(ignoresSandbox)
	if !found || a.Sandbox == "" {
		return "", ""
	}
	problem = id + " runs on " + ignoring.Name + ", which is denied its own tools in a sandbox, so its tasks are held"
	if requiring, found := a.runtimeThat(requiresSandbox); found {
		return problem, "give it models on " + requiring.Name + " or on " + ignoring.Name + ", and not on both"
	}
	return problem, doctor.Set(at("agents.entries", id, "sandbox", "mode"), "off")
}

func ignoresSandbox(r runtimes.Runtime) bool { return r.Sandbox == runtimes.SandboxIgnored }

func requiresSandbox(r runtimes.Runtime) bool { return r.Sandbox == runtimes.SandboxRequired }

func needsToolGrants(r runtimes.Runtime) bool { return r.NeedsToolGrants }

func asksBeforeAnyTool(r runtimes.Runtime) bool { return r.AsksBeforeAnyTool }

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
	// Drastic says that it lifts a limit of the agent's, or takes most of its tools, so a person must agree to it.
	Drastic bool
}

// MayMeetUnasked reports whether doctor's --fix may give an agent what it needs: by a key that the config
// lacks, or by one more entry in a list.
func (g *Gateway) MayMeetUnasked(agent string, need Need) bool {
	keys := agentKeys(agent, need.Path...)
	if slices.Equal(need.Path, sandboxToolsPath) { // It is of use only with the sandbox, and so goes with that.
		keys = agentKeys(agent, sandboxPath...)
	}
	value, found := lookUp(g.Settings, keys)
	_, isList := value.([]any)
	isUnset := found < len(keys)
	return !need.Drastic && (isUnset || isList)
}

// At returns the setting's whole path.
func (n Need) At(agent string) string {
	return at("agents.entries", append([]string{agent}, n.Path...)...)
}

// ownSandbox has the host run all of an agent's tools through our backend, and fail its turns without that.
var ownSandbox = object{"mode": "all", "backend": Backend, "scope": "session", "workspaceAccess": "rw"}

var (
	sandboxPath      = []string{"sandbox"}
	sandboxToolsPath = []string{"tools", "sandbox", "tools", "alsoAllow"}
)

func sandboxNeeds(a Agent, why string) []Need {
	tools := propose.Union(a.SandboxTools, pluginID)
	return []Need{
		{Path: sandboxPath, Value: ownSandbox, Why: why, Vital: true},
		{Path: sandboxToolsPath, Value: tools, Why: why, Vital: true},
	}
}

// WorkerNeeds lists what a worker in a repository lacks on its runtime.
func (g *Gateway) WorkerNeeds(a Agent, own toolpolicy.Policy, confined bool) (needs []Need) {
	lacksSandbox := confined && a.Sandbox == ""
	if runtime, ok := a.runtimeThat(requiresSandbox); ok && lacksSandbox {
		needs = sandboxNeeds(a, "runs on "+runtime.Name+", which only our sandbox backend can confine")
	}
	if own.AlsoAllow == nil { // An agent's list replaces the gateway's.
		own.AlsoAllow = g.Tools.AlsoAllow
	}
	lacksGrant := len(own.Allow) == 0 && !slices.Contains(own.AlsoAllow, pluginID)
	if runtime, ok := a.runtimeThat(needsToolGrants); ok && lacksGrant {
		needs = append(needs, Need{
			Path:  []string{"tools", "alsoAllow"},
			Value: propose.Union(own.AlsoAllow, pluginID),
			Why:   "runs on " + runtime.Name + ", where it cannot ship without this",
			Vital: true,
		})
	}
	return slices.Concat(needs, execNeeds(a), thriftNeeds(a, own))
}

// ReviewerNeeds lists what a project's reviewer lacks on its runtime.
func ReviewerNeeds(a Agent, own toolpolicy.Policy) (needs []Need) {
	if runtime, ok := a.runtimeThat(needsToolGrants); ok {
		why := "runs on " + runtime.Name + ", where it can neither read nor give a verdict without this"
		if own.Profile != "full" {
			path := []string{"tools", "profile"}
			needs = append(needs, Need{Path: path, Value: "full", Why: why, Vital: true, Drastic: true})
		}
		if len(own.Allow)+len(own.AlsoAllow) == 0 {
			path := []string{"tools", "allow"}
			needs = append(needs, Need{Path: path, Value: reviewerTools, Why: why, Vital: true, Drastic: true})
		}
	}
	if slices.Contains(own.Allow, "fleetmind_task_review") && !slices.Contains(own.Allow, codeTool) {
		needs = append(needs, Need{
			Path:  []string{"tools", "allow"},
			Value: propose.Union(own.Allow, codeTool),
			Why:   "cannot search the code that it reviews",
		})
	}
	if _, ok := a.runtimeThat(asksBeforeAnyTool); ok {
		needs = append(needs, execNeeds(a)...)
	}
	return append(needs, thriftNeeds(a, own)...)
}

// execNeeds lists what lets an agent run commands with nobody there to ask.
func execNeeds(a Agent) []Need {
	if a.ExecMode == "" || a.ExecMode == "full" {
		return nil
	}
	return []Need{{
		Path:    []string{"tools", "exec", "mode"},
		Value:   "full",
		Why:     "has its commands denied or put to a person, and in a task's run nobody can be asked",
		Vital:   true,
		Drastic: true,
	}}
}

// thriftNeeds lists what keeps the host from making model calls that no task needs.
func thriftNeeds(a Agent, own toolpolicy.Policy) (needs []Need) {
	if len(own.Allow) == 0 && !slices.Contains(own.Deny, "skill_workshop") {
		needs = append(needs, Need{
			Path:  []string{"tools", "deny"},
			Value: propose.Union(own.Deny, "skill_workshop"),
			Why:   "has the host send each long turn to the model again, to look for skills",
		})
	}
	if a.Recaps {
		const why = "has the host pay for recaps of its sessions"
		needs = append(needs, Need{Path: []string{"utilityModel"}, Value: "", Why: why})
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
