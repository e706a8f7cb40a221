package hooks

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/headcrab/internal/telemetry"
)

func TestPanicIsLoggedWithoutItsTextAndStillThrown(t *testing.T) {
	var log strings.Builder
	defer func() {
		if recover() == nil {
			t.Error("the panic was swallowed")
		}
		if got := log.String(); !strings.Contains(got, "level=ERROR") || !strings.Contains(got, "outcome=error") ||
			strings.Contains(got, "canary") {
			t.Errorf("logged: %s", got)
		}
	}()
	logged(
		telemetry.New(slog.New(slog.NewTextHandler(&log, nil))),
		telemetry.ToolCall,
		func() (*Prompt, telemetry.Outcome) { panic("canary") },
	)
}
