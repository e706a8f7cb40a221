// Package telemetry is Headcrab's only way to the host's log. No function here
// takes a string or an error, so a task, a key or an id cannot be logged.
package telemetry

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/clawcrew/clawcrew/headcrab/internal/config"
)

// Hook is one of Headcrab's hooks.
type Hook int

// The hooks.
const (
	PromptBuild Hook = iota
	ToolCall
)

var hookNames = map[Hook]string{PromptBuild: "before_prompt_build", ToolCall: "before_tool_call"}

// Outcome is how a hook's call ended.
type Outcome int

// The outcomes. The zero one is Failed, which is what a panic leaves behind.
const (
	Failed Outcome = iota
	Reminded
	WrappedPlain
	WrappedForthright
	Inactive
	FeatureOff
	OutOfScope
	OtherTool
	NoTask
	AlreadyWrapped
)

var outcomes = map[Outcome]struct {
	level                           slog.Level
	stage, outcome, reason, variant string
}{
	Failed:            {slog.LevelError, "handler", "error", "exception", ""},
	Reminded:          {slog.LevelInfo, "reminder", "injected", "in_scope", ""},
	WrappedPlain:      {slog.LevelInfo, "wrapping", "wrapped", "in_scope", "plain"},
	WrappedForthright: {slog.LevelInfo, "wrapping", "wrapped", "in_scope", "forthright"},
	Inactive:          {slog.LevelDebug, "config", "skipped", "invalid_config", ""},
	FeatureOff:        {slog.LevelDebug, "config", "skipped", "feature_off", ""},
	OutOfScope:        {slog.LevelDebug, "scope", "skipped", "out_of_scope", ""},
	OtherTool:         {slog.LevelDebug, "wrapping", "skipped", "other_tool", ""},
	NoTask:            {slog.LevelDebug, "wrapping", "skipped", "no_task", ""},
	AlreadyWrapped:    {slog.LevelDebug, "wrapping", "skipped", "already_wrapped", ""},
}

// Log numbers and writes Headcrab's log lines.
type Log struct {
	to    *slog.Logger
	count atomic.Int64
}

// New returns a Log that writes to logger.
func New(logger *slog.Logger) *Log { return &Log{to: logger} }

// Call records one call of a hook.
func (l *Log) Call(hook Hook, outcome Outcome) {
	o := outcomes[outcome]
	fields := []any{
		"seq",
		l.count.Add(1),
		"hook",
		hookNames[hook],
		"stage",
		o.stage,
		"outcome",
		o.outcome,
		"reason",
		o.reason,
	}
	if o.variant != "" {
		fields = append(fields, "variant", o.variant)
	}
	l.to.Log(context.Background(), o.level, "delegate-mode-enforcer", fields...)
}

// Mistake records why the plugin is inactive.
func (l *Log) Mistake(mistake *config.Mistake) {
	l.to.Error("inactive until its config is mended: " + mistake.String())
}

// Gap records that the scope misses what it is meant for.
func (l *Log) Gap(gap config.Gap) {
	l.to.Warn(gap.Problem() + "; " + gap.Fix())
}
