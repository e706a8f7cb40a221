package plugin

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/confinement"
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
	// Workspace is set, with no tool, when our sandbox backend asks how to run a command.
	Workspace string `json:"workspace"`
}

type confined struct {
	*refusal
	Changes confinement.Params `json:"changes,omitempty"`
	Shell   []string           `json:"shell,omitempty"`
}

func (a *App) confine(ctx context.Context, call toolCall, _ struct{}) (*confined, error) {
	var answer confined
	var err error
	var guard *confinement.Guard
	switch key := session.Parse(call.Session); {
	case a.engine == nil:
	case call.Workspace != "":
		answer.Shell, err = a.engine.SandboxShell(ctx, key, call.Workspace)
	default:
		guard, err = a.engine.Guard(ctx, key)
	}
	if guard != nil && err == nil {
		guard.Sandboxed, guard.Claude = call.Sandboxed && !call.Claude, call.Claude
		answer.Changes, err = guard.Call(call.Tool, call.Params)
	}
	if err != nil {
		return &confined{refusal: refuse("%v", err)}, nil
	}
	return &answer, nil
}
