package engine_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestStepIsMaskedBeforeItIsCutAndStored(t *testing.T) {
	// A parallel test may not set a variable, and this one is always there.
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Access.PassEnv = []string{"PATH"} })
	nearTheCut := "exec API_TOKEN=hunter2 " + strings.Repeat("x", 130) + " "
	w.OnTurn = func(_ context.Context, turn *turn) (string, error) {
		turn.Do(nearTheCut + os.Getenv("PATH") + " y")
		return "Done.", nil
	}
	id := w.delegate(nil)
	w.open(func(e *engine.Engine) { e.Run.Idle = 0 })
	w.held(id)
	same(t, "the step", w.Task(id).Trail[0].What, "exec API_TOKEN=*** "+strings.Repeat("x", 130)+" *** y")
}
