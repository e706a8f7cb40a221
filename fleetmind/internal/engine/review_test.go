package engine_test

import (
	"context"
	"os"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

func reviewedBy(agentID string) func(*project.Project) {
	return func(p *project.Project) { p.Reviewer = agentID }
}

// approves has each reviewer approve what it is shown.
func (w *workshop) approves(ctx context.Context, turn *turn) (string, error) {
	if !turn.ReadOnly {
		return w.play(ctx, turn)
	}
	reviewer := task.Actor{Name: turn.AgentID, Agent: true}
	_, err := w.Ledger.Do(ctx, reviewer, turn.TaskID, task.Move{Action: task.Review, Verdict: task.Approve})
	return "", err
}

func TestEndOfAReviewLeavesTheWorkersCellOpen(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, reviewedBy("critic"))
	endReview := make(chan struct{})
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		if !turn.ReadOnly {
			return w.play(ctx, turn)
		}
		select {
		case <-endReview:
		case <-t.Context().Done():
		}
		return "I had not finished.", nil
	}
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	review := w.woken(id, 2)
	w.as(person, id, task.Move{Action: task.Update, Note: "One more thing."})
	w.woken(id, 3)

	close(endReview)
	ledgertest.Until(t, "the reviewer's copy to go", func() bool {
		_, err := os.Stat(review.Folder)
		return err != nil
	})
	if _, err := os.Stat(judge.CellFile(string(w.dir), id)); err != nil {
		t.Errorf("the worker's cell is closed: %v", err)
	}
}

func TestNewReviewerIsAskedAboutWorkThatTheOldOneApproved(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, reviewedBy("first"))
	w.OnTurn = w.approves
	w.sh("echo mine > b.txt")
	id := w.delegate(nil, "echo two > b.txt")
	before := w.open()
	holds(t, w.held(id), "in the way")
	before.stop()

	w.project.Reviewer = "second"
	w.sh("rm b.txt")
	w.engine()
	w.reaches(id, task.StageMerged)
	holds(t, w.sh("git log -1 --format=%B"), "FleetMind-Reviewed-By: second")
}
