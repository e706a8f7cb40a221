package handlers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/spawnagent/internal/binding"
)

// controls do nothing by themselves: they wait, hand back a result, or reach
// other tools, and each of those calls is checked in turn.
var controls = []string{"tool_search", "tool_describe", "tool_call", "tool_search_code", "wait", "structured_output"}

// Session names the session of a hook.
type Session struct {
	AgentID string `json:"agentId"`
	Key     string `json:"sessionKey"`
}

// PromptChange is the result of before_prompt_build.
type PromptChange struct {
	AppendSystemContext string   `json:"appendSystemContext,omitempty"`
	ToolsAllow          []string `json:"toolsAllow"`
}

// NoTools is what a child is told when its binding cannot be read.
var NoTools = PromptChange{
	AppendSystemContext: "The spawn-agent plugin cannot read this session's limits, so you have no tools. Say so in your reply, and do not guess at the task.",
	ToolsAllow:          []string{},
}

// BuildPrompt gives a child its preset's prompt, and hides the tools that it may not call.
func (h *Handlers) BuildPrompt(ctx context.Context, _ struct{}, session Session) (*PromptChange, error) {
	bound, err := h.bindings.WithPrompt(ctx, session.Key, h.lookup)
	if err != nil {
		h.host.Log.Error("a child's tools are hidden", "session", session.Key, "error", err)
		return &NoTools, nil
	}
	if bound == nil {
		return nil, nil
	}
	return &PromptChange{bound.Prompt, bound.Limits.Visible()}, nil
}

// ToolCall is the event of before_tool_call.
type ToolCall struct {
	Tool string `json:"toolName"`
	ID   string `json:"toolCallId"`
	// Params are those of sessions_spawn. Other tools may use the names for anything.
	Params struct {
		Runtime any `json:"runtime"`
		Visible any `json:"visible"`
		Model   any `json:"model"`
		AgentID any `json:"agentId"`
	} `json:"params"`
}

// Refusal is the result of before_tool_call.
type Refusal struct {
	Block  bool   `json:"block"`
	Reason string `json:"blockReason"`
}

// Refuse blocks a call.
func Refuse(format string, args ...any) *Refusal {
	return &Refusal{true, "spawn-agent: " + fmt.Sprintf(format, args...)}
}

// Guard refuses a child's call of a tool that its limits do not permit.
func (h *Handlers) Guard(ctx context.Context, call ToolCall, session Session) (*Refusal, error) {
	bound, err := h.bindings.Limits(ctx, session.Key, h.lookup)
	switch {
	case err != nil:
		h.host.Log.Error("a child's tools are refused", "session", session.Key, "error", err)
		return Refuse("%s is refused, because this session's limits cannot be read or stored: %v", call.Tool, err), nil
	case bound == nil || slices.Contains(controls, call.Tool):
		return nil, nil
	case !bound.Limits.Permits(call.Tool):
		h.host.Log.Info("refused a tool", "tool", call.Tool, "preset", bound.Preset, "session", session.Key)
		return Refuse(
			"%s is not permitted in this session, which is limited by the preset %q and by its parent's tools",
			call.Tool,
			bound.Preset,
		), nil
	case call.Tool != HostSpawnTool:
		return nil, nil
	}
	if bound.Agents != nil && !h.bindings.Spawning(call.ID, session.Key) {
		return Refuse("%v; start one with %s", onlyAgents(bound), SpawnTool), nil
	}
	if err := h.checkEnforceable(ctx, call, session); err != nil {
		return Refuse("%v", err), nil
	}
	if err := h.bindings.ExpectChild(call.ID, session.Key, *bound); err != nil {
		return Refuse("nothing was spawned, because the child's limits cannot be stored: %v", err), nil
	}
	return nil, nil
}

func onlyAgents(bound *binding.Binding) error {
	return fmt.Errorf(
		"the preset %q lets this session spawn only these presets: %s",
		bound.Preset,
		cmp.Or(strings.Join(bound.Agents, ", "), "none"),
	)
}

// checkEnforceable refuses a spawn whose child these hooks would not see.
func (h *Handlers) checkEnforceable(ctx context.Context, call ToolCall, session Session) error {
	const escape = "a session with a preset's limits cannot spawn with %s, as the limits would not hold there; leave it out"
	text := func(value any) string { text, _ := value.(string); return strings.TrimSpace(text) }
	if runtime := text(call.Params.Runtime); runtime != "" && runtime != "subagent" {
		return fmt.Errorf(escape, fmt.Sprintf("runtime %.40q", runtime))
	}
	if visible, isBool := call.Params.Visible.(bool); visible || !isBool && call.Params.Visible != nil {
		return fmt.Errorf(escape, "visible")
	}
	question := modelQuestion{Name: text(call.Params.Model), AgentID: strings.ToLower(text(call.Params.AgentID))}
	if strings.EqualFold(question.Name, "default") {
		question.Name = "" // The host takes this word for no choice.
	}
	if question.AgentID == "" || question.AgentID == session.AgentID {
		question.AgentID, question.SameRuntime = session.AgentID, true
	}
	model, err := h.askModel(ctx, question)
	if err != nil {
		return err
	}
	return model.enforceable()
}

// ToolOutcome is the event of after_tool_call, for sessions_spawn.
type ToolOutcome struct {
	ID     string `json:"toolCallId"`
	Result struct {
		Details struct {
			Child string `json:"childSessionKey"`
			RunID string `json:"runId"`
		} `json:"details"`
	} `json:"result"`
}

// BindChild binds the child that a bound session has spawned with the host's own tool.
func (h *Handlers) BindChild(_ context.Context, outcome ToolOutcome, session Session) (*struct{}, error) {
	spawned := outcome.Result.Details
	if spawned.RunID == "" {
		spawned.Child = "" // A spawn that failed may name the session that it has removed again.
	}
	return nil, h.bindings.BindChild(outcome.ID, session.Key, spawned.Child)
}

// SessionEnd is the event of session_end.
type SessionEnd struct {
	SessionKey string `json:"sessionKey"`
	Reason     string `json:"reason"`
}

// DropBinding drops a deleted session's binding. A session also ends at a reset and
// at shutdown, and is then used again.
func (h *Handlers) DropBinding(_ context.Context, ending SessionEnd, _ struct{}) (*struct{}, error) {
	if ending.Reason != "deleted" {
		return nil, nil
	}
	return nil, h.bindings.Drop(ending.SessionKey)
}
