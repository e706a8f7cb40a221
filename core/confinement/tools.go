package confinement

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/runtimes"
)

// Params holds the parameters of a tool call.
type Params = map[string]any

// Guard decides on the tool calls of a worker, a reviewer and their descendants.
type Guard struct {
	Policy
	AgentID string
	// Shell is the command that runs a line under the policy. Without one, no command runs.
	Shell []string
	// Sandboxed says that the host has the session in a sandbox, which then confines its commands and its files.
	Sandboxed bool
	// Runtime makes the calls. The zero value has only the host's tools.
	Runtime runtimes.Runtime
	// Real returns where an absolute path leads, whether or not its last parts exist.
	Real func(path string) (string, error)
	// Requested is told of each host that a fetch asks for, whether or not that is allowed.
	Requested func(network.Target) error
}

// harmless are the tools that act on nothing outside the task. What tool_call runs is judged by itself.
var harmless = strings.Fields(
	`tool_search tool_describe tool_call process sandbox_process sessions_yield subagents ask_user
	web_search update_plan progress_card agent_presets_list workspace_search`,
)

// Call returns the parameters that must replace those of a call, or why the call may not be made.
// It refuses any tool that it does not know.
func (g *Guard) Call(tool string, params Params) (changes Params, err error) {
	if own, ok := g.Runtime.OwnTools[tool]; ok {
		return g.ownTool(own, params)
	}
	if slices.Contains(harmless, tool) || strings.HasPrefix(tool, "fleetmind_") {
		return nil, nil
	}
	switch tool {
	case "exec", "sandbox_exec":
		return g.exec(params)
	case "web_fetch":
		return nil, g.fetch(params)
	case "sessions_spawn", "spawn_agent":
		return nil, g.spawn(params)
	case "read", "ls", "write", "edit", "apply_patch":
		return g.fileTool(tool, params)
	}
	return nil, fmt.Errorf("the tool %s could act outside this task's folder, so you cannot use it here", tool)
}

// inSandbox reports whether the host's sandbox confines the session's commands and files.
func (g *Guard) inSandbox() bool {
	return g.Sandboxed && g.Runtime.Sandbox != runtimes.SandboxIgnored
}

func (g *Guard) fileTool(tool string, params Params) (Params, error) {
	if g.inSandbox() {
		return nil, nil
	}
	switch tool {
	case "apply_patch":
		return g.patch(params)
	case "write", "edit":
		return g.files(params, writing)
	}
	return g.files(params, reading)
}

func text(params Params, name string) string {
	value, _ := params[name].(string)
	return value
}

// given reports whether a parameter has a value other than its usual ones.
func given(params Params, name string, usual ...any) bool {
	switch value := params[name].(type) {
	case nil:
		return false
	case string, bool:
		return value != "" && value != false && !slices.Contains(usual, value)
	}
	return true
}

var errNoShell = errors.New("commands are denied here; read the files")

func (g *Guard) exec(params Params) (Params, error) {
	if g.Shell == nil {
		return nil, errNoShell
	}
	host := "gateway"
	if g.inSandbox() {
		host = "sandbox"
	}
	runsElsewhere := given(params, "elevated") || given(params, "node") || given(params, "host", "auto", host)
	if runsElsewhere {
		return nil, errors.New("a command runs only in this task's folder; leave out elevated, host and node")
	}
	if g.inSandbox() {
		return Params{"host": host}, nil
	}
	workdir, err := g.resolve(text(params, "workdir"), reading)
	if err != nil {
		return nil, err
	}
	// The host's own shell, which is not confined, would get the variables. So they are set inside.
	line := text(params, "command")
	env, _ := params["env"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line = "export " + Quote(fmt.Sprint(name, "=", env[name])) + "\n" + line
	}
	return Params{"command": g.confinedLine(line), "workdir": workdir, "env": Params{}, "host": host}, nil
}

// confinedLine returns a command line that runs another under the policy.
func (g *Guard) confinedLine(line string) string {
	return Quote(append(slices.Clone(g.Shell), line)...)
}

func (g *Guard) spawn(params Params) error {
	otherAgent := given(params, "runtime", "subagent") || given(params, "agentId", g.AgentID)
	otherFolder := given(params, "cwd", g.Folder) || given(params, "worktree")
	ownChat := given(params, "visible") || given(params, "thread")
	if otherAgent || otherFolder || ownChat {
		return subagentRefusal("agentId, cwd, runtime, thread, visible and worktree")
	}
	return nil
}

func subagentRefusal(parameters string) error {
	return errors.New("a subagent works as you do, in this task's folder; leave out " + parameters)
}
