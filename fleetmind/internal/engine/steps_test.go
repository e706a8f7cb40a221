package engine_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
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

func TestReviewersStepsAreStoredApartFromTheWorkers(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Reviewer = "judge" })
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		turn.Do("a step of " + turn.AgentID)
		if turn.AgentID != "judge" {
			return w.play(ctx, turn)
		}
		approve := task.Move{Action: task.Review, Verdict: task.Approve}
		_, err := w.Ledger.Do(ctx, task.Actor{Name: "judge", Agent: true}, turn.TaskID, approve)
		return "", err
	}
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	w.reaches(id, task.StageMerged)
	ledgertest.Until(t, "both steps", func() bool { return len(w.Task(id).Trail) == 2 })
	same(t, "the worker's", w.Task(id).Deeds(false)[0].What, "a step of forge-agent")
	same(t, "the reviewer's", w.Task(id).Deeds(true)[0].What, "a step of judge")
}
