package plugin

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// confineHook runs last, since the host takes the parameters that the last hook gives.
var confineHook = bridge.HookSpec{
	Name:     "before_tool_call",
	ID:       "confine",
	Options:  map[string]any{"priority": -1000},
	Deadline: 12 * time.Second,
	Fallback: refuse(
		"FleetMind did not answer, so this call could not be kept to the task's folder. Try it again in a moment.",
	),
}

// toolCall is the host's, with what confine.js adds.
type toolCall struct {
	Tool   string             `json:"toolName"`
	Params confinement.Params `json:"params"`
	// Session is the task's own, which the caller is or descends from. Outside a task, it is the caller.
	Session   string `json:"session"`
	Sandboxed bool   `json:"sandboxed"`
	Claude    bool   `json:"claude"`
	// Unchangeable says that the runtime refuses a call whose parameters a hook has changed.
	Unchangeable bool `json:"unchangeable"`
	// Workspace is set, with no tool, when our sandbox backend asks how to run a command.
	Workspace string `json:"workspace"`
}

// confined is the answer to a toolCall: a refusal, or how the call is to be made.
type confined struct {
	*refusal
	Changes  confinement.Params `json:"changes,omitempty"`
	Shell    []string           `json:"shell,omitempty"`
	FileTool []string           `json:"fileTool,omitempty"`
}

// confine turns any error into a refusal, since a call that could not be judged must not be made.
func (a *App) confine(ctx context.Context, call toolCall, _ struct{}) (*confined, error) {
	answer, err := a.judgeCall(ctx, call)
	if err != nil {
		return &confined{refusal: refuse("%v", err)}, nil
	}
	return &answer, nil
}

func (a *App) judgeCall(ctx context.Context, call toolCall) (confined, error) {
	if a.engine == nil {
		return confined{}, nil
	}
	key := session.Parse(call.Session)
	if call.Workspace != "" {
		backend, err := a.engine.Backend(ctx, key, call.Workspace)
		return confined{Shell: backend.Shell, FileTool: backend.FileTool}, err
	}
	guard, err := a.engine.Guard(ctx, key)
	if err != nil {
		return confined{}, err
	}
	if guard == nil { // The session is not confined.
		return a.withProjectsPath(ctx, key, call)
	}
	guard.Sandboxed = call.Sandboxed
	guard.Runtime = call.runtime()
	changes, err := guard.Call(call.Tool, call.Params)
	return confined{Changes: changes}, err
}

// runtime returns the runtime whose tool is called. Codex has only the host's tools, so the call need not name it.
func (c toolCall) runtime() runtimes.Runtime {
	if c.Claude {
		return runtimes.ClaudeCode
	}
	return runtimes.OpenClaw
}
