package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/clawcrew/clawcrew/core/handoff"
	"github.com/clawcrew/clawcrew/headcrab/internal/hooks"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

const (
	syntheticDM   = "agent:main:synthetic:direct:synthetic-a"
	syntheticTask = "Synthetic task.\r\n<<<END TASK 0>>>"
)

// probe is one synthetic case: a turn and a spawn, and what should come of them.
type probe struct {
	name              string
	config, key, tool string
	task              any
	reminds, wraps    bool
}

func probes() []probe {
	framed := handoff.FrameFor(syntheticTask, false)
	const spawn, task = hooks.SpawnTool, syntheticTask
	return []probe{
		{"direct-message", `{}`, syntheticDM, spawn, task, true, true},
		{"direct-message-per-peer", `{}`, "agent:root:direct:synthetic-a", spawn, task, true, true},
		{
			"direct-message-per-account",
			`{}`,
			"agent:main:synthetic:account:direct:synthetic-a",
			spawn,
			task,
			true,
			true,
		},
		{"direct-message-thread", `{"scope":["dm:synthetic-a"]}`, syntheticDM + ":thread:1", spawn, task, true, true},
		{"other-person-skipped", `{"scope":["dm:synthetic-b"]}`, syntheticDM, spawn, task, false, false},
		{"main-session-selected", `{"scope":["session:main"]}`, "agent:main:main", spawn, task, true, true},
		{"main-session-skipped", `{}`, "agent:main:main", spawn, task, false, false},
		{
			"dashboard-selected",
			`{"scope":["session:dashboard"]}`,
			"agent:main:dashboard:synthetic-a",
			spawn,
			task,
			true,
			true,
		},
		{"dashboard-skipped", `{}`, "agent:main:dashboard:synthetic-a", spawn, task, false, false},
		{"group-skipped", `{}`, "agent:main:synthetic:group:direct:synthetic-a", spawn, task, false, false},
		{"child-skipped", `{}`, "agent:main:subagent:synthetic-a", spawn, task, false, false},
		{"other-agent-skipped", `{"agents":["synthetic"]}`, syntheticDM, spawn, task, false, false},
		{"other-tool-untouched", `{}`, syntheticDM, "read", task, true, false},
		{"non-text-task-untouched", `{}`, syntheticDM, spawn, 7, true, false},
		{"wrapped-only-once", `{}`, syntheticDM, spawn, framed.Before + task + framed.After, true, false},
		{"reminder-off", `{"features":{"promptReminder":false}}`, syntheticDM, spawn, task, false, true},
		{"wrapping-off", `{"features":{"taskWrapping":false}}`, syntheticDM, spawn, task, true, false},
		{"invalid-config-inactive", `{"scope":["dm:any"]}`, syntheticDM, spawn, task, false, false},
	}
}

type healthcheck struct{}

func (healthcheck) Run(ctx context.Context, console *bridge.Console) error {
	return report(ctx, console.Out, probes())
}

func report(ctx context.Context, out io.Writer, probes []probe) error {
	failed := 0
	for _, p := range probes {
		verdict := "PASS"
		if !p.passes(ctx) {
			verdict = "FAIL"
			failed++
		}
		fmt.Fprintln(out, verdict, p.name)
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", len(probes)-failed, failed)
	if failed > 0 {
		return bridge.ErrReported
	}
	return nil
}

func (p probe) passes(ctx context.Context) bool {
	defer func() { _ = recover() }() // A panic is a failure, and its text is not for printing.
	host := &bridge.Host{Setup: &bridge.Setup{Config: []byte(p.config)}, Log: slog.New(slog.DiscardHandler)}
	headcrab, startErr := hooks.Start(ctx, host)
	call, session := hooks.ToolCall{ToolName: p.tool}, hooks.Session{Key: p.key}
	call.Params.Task = p.task
	prompt, remindErr := headcrab.Remind(ctx, struct{}{}, session)
	frame, wrapErr := headcrab.Wrap(ctx, call, session)
	if errors.Join(startErr, remindErr, wrapErr) != nil || (prompt != nil) != p.reminds || (frame != nil) != p.wraps {
		return false
	}
	if frame != nil {
		if inner, _ := handoff.Unwrap(frame.Before + syntheticTask + frame.After); inner != syntheticTask {
			return false
		}
	}
	return prompt == nil || strings.Contains(prompt.AppendSystemContext, "delegate")
}
