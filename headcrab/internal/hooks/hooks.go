// Package hooks holds Headcrab's handlers.
package hooks

import (
	"context"
	"strings"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/headcrab/internal/config"
	"github.com/clawcrew/clawcrew/headcrab/internal/telemetry"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

// SpawnTool is the host's tool whose task is wrapped.
const SpawnTool = "sessions_spawn"

// Headcrab is all that the handlers know. Nothing in it changes but the log's counter.
type Headcrab struct {
	config  config.Config
	mistake *config.Mistake
	host    *bridge.HostConfig
	log     *telemetry.Log
}

// Start never fails: a bad config leaves the plugin inactive.
func Start(_ context.Context, host *bridge.Host) (*Headcrab, error) {
	h := &Headcrab{host: host.HostConfig, log: telemetry.New(host.Log)}
	h.config, h.mistake = config.Parse(host.Config)
	return h, nil
}

// Announce says, once at the gateway's start, why the plugin will do nothing.
func (h *Headcrab) Announce(context.Context) error {
	if h.mistake != nil {
		h.log.Mistake(h.mistake)
	} else if gap := h.config.Reach(h.host); gap.MatchesNothing() {
		h.log.Gap(gap)
	}
	return nil
}

// Session is what the handlers read of a hook's context.
type Session struct {
	Key string `json:"sessionKey"`
	// Spawned marks a child that is shown in the Control UI, whose key does not say that it is one.
	Spawned bool `json:"spawned"`
}

// Prompt adds to the system prompt, which the host builds anew each turn and
// keeps out of the transcript.
type Prompt struct {
	AppendSystemContext string `json:"appendSystemContext"`
}

// Remind handles before_prompt_build.
func (h *Headcrab) Remind(_ context.Context, _ struct{}, session Session) (*Prompt, error) {
	return logged(h.log, telemetry.PromptBuild, func() (*Prompt, telemetry.Outcome) {
		if why, skip := h.skips(h.config.PromptReminder, session); skip {
			return nil, why
		}
		return &Prompt{handoff.Reminder}, telemetry.Reminded
	}), nil
}

// ToolCall is what Wrap reads of before_tool_call's event.
type ToolCall struct {
	ToolName string `json:"toolName"`
	Params   struct {
		Task any `json:"task"`
	} `json:"params"`
}

// Wrap handles before_tool_call. It answers with the frame alone, and index.js
// puts the task inside: Go's JSON decoder would replace a lone surrogate.
func (h *Headcrab) Wrap(_ context.Context, call ToolCall, session Session) (*handoff.Frame, error) {
	return logged(h.log, telemetry.ToolCall, func() (*handoff.Frame, telemetry.Outcome) {
		if why, skip := h.skips(h.config.TaskWrapping, session); skip {
			return nil, why
		}
		if call.ToolName != SpawnTool {
			return nil, telemetry.OtherTool
		}
		// The host refuses a blank task, and a frame would hide that it is blank.
		task, _ := call.Params.Task.(string)
		if strings.TrimSpace(task) == "" {
			return nil, telemetry.NoTask
		}
		if _, wrapped := handoff.Unwrap(task); wrapped {
			return nil, telemetry.AlreadyWrapped
		}
		frame := handoff.FrameFor(task, h.config.ForthrightCommunication)
		if h.config.ForthrightCommunication {
			return &frame, telemetry.WrappedForthright
		}
		return &frame, telemetry.WrappedPlain
	}), nil
}

func (h *Headcrab) skips(feature bool, session Session) (why telemetry.Outcome, skip bool) {
	switch {
	case h.mistake != nil:
		return telemetry.Inactive, true
	case !feature:
		return telemetry.FeatureOff, true
	}
	return telemetry.OutOfScope, session.Spawned || !h.config.Scope.Judge(session.Key).In()
}

// logged records a handler's outcome. A panic is recorded as Failed and goes on
// to the bridge, which throws it to the host without its text.
func logged[R any](log *telemetry.Log, hook telemetry.Hook, handle func() (*R, telemetry.Outcome)) (result *R) {
	outcome := telemetry.Failed
	defer func() { log.Call(hook, outcome) }()
	result, outcome = handle()
	return result
}
