package handlers

import (
	"context"
	"fmt"
	"slices"

	"github.com/clawcrew/clawcrew/core/preset"
)

// hookedRuntimes are those in which the host runs a plugin's prompt and tool hooks.
var hookedRuntimes = []string{"", "auto", "default", "openclaw", "pi", "copilot", "claude-cli"}

// modelQuestion asks what the host would make of a spawn's model.
type modelQuestion struct {
	// Name is empty for the host's own choice.
	Name    string `json:"name"`
	AgentID string `json:"agentId"`
	// SameRuntime says that the host's last resort is the model of a session whose hooks run.
	SameRuntime bool `json:"-"`
}

// modelFacts is the host's answer.
type modelFacts struct {
	// Ref is provider/model, or empty if the host does not take the name.
	Ref string `json:"ref"`
	// Listed says that the model is in the host's catalog.
	Listed  bool   `json:"listed"`
	Runtime string `json:"runtime"`
	// Preferred says that the config has a model for subagents, which a spawn that names none gets.
	Preferred bool `json:"preferred"`
}

func (h *Handlers) askModel(ctx context.Context, question modelQuestion) (facts modelFacts, err error) {
	if err := h.host.Call(ctx, "model", question, &facts); err != nil {
		return facts, fmt.Errorf("the host could not look up the model: %w", err)
	}
	if question.Name == "" && !facts.Preferred && question.SameRuntime {
		facts.Runtime = ""
	}
	return facts, nil
}

func (m modelFacts) enforceable() error {
	if slices.Contains(hookedRuntimes, m.Runtime) {
		return nil
	}
	return fmt.Errorf(
		"%s runs in the %s runtime, where a preset's limits would not hold; choose another model, or set its agentRuntime.id to openclaw",
		m.Ref,
		m.Runtime,
	)
}

// chooseModel gives the model to ask the host for, which is empty to leave the
// choice to it, and a warning if that is not what the preset says.
func (h *Handlers) chooseModel(ctx context.Context, p preset.Preset, caller Caller) (model, warning string, err error) {
	model = p.ModelWith(h.config.ModelAliases)
	question := modelQuestion{Name: model, AgentID: caller.AgentID, SameRuntime: true}
	if model == preset.Inherit {
		question.Name = ""
	}
	facts, err := h.askModel(ctx, question)
	if err != nil {
		return "", "", err
	}
	if question.Name != "" && !preset.IsModelRef(model) && !facts.Listed {
		warning = fmt.Sprintf(
			"the host has no model named %q, so the child runs on the parent's; map the name under modelAliases",
			model,
		)
		model = preset.Inherit
	}
	switch {
	case model != preset.Inherit:
		return model, "", facts.enforceable()
	case facts.Preferred:
		return caller.ActiveModel.Ref, warning, nil
	}
	return "", warning, nil // Unasked, the host gives the parent's model and keeps its fallbacks.
}
