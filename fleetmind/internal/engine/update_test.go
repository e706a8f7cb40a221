package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestUpdateReachesARunningWorkerInItsTurn(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		heard := ""
		r.OnTurn = func(_ context.Context, turn *turn) (string, error) {
			for ; heard == ""; time.Sleep(second) {
				heard = turn.Spend(1)
			}
			return "", nil
		}
		id := r.plan("a")
		r.worker()
		pass(time.Minute)
		r.as(
			pmAgent,
			id,
			task.Move{Action: task.Update, Note: "Hurry.", Edit: task.Edit{DefinitionOfDone: new("It is blue.")}},
		)
		pass(time.Minute)
		same(
			t,
			"what it heard, turns",
			[]any{heard, len(r.Turns())},
			[]any{"The definition of done is now: It is blue.\nHurry.", 1},
		)
	})
}

func TestUpdateLiftsNoBudgetAndMakesNoCircle(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.spendsUnder(roster.Project{MaxCost: 2})
		a := r.plan("a")
		b := r.plan("b", after("a"))
		c := r.plan("c", after("b"))
		r.worker()
		pass(time.Hour)
		r.as(pmAgent, a, task.Move{Action: task.Update, Note: "Go on."})
		holds(t, r.types("update "+a+" done=It is short."), "when the task goes on")
		for cause, m := range map[error]task.Move{
			task.NotAllowed: {Note: "More.", Budget: budget.Budget{Cost: 9}},
			task.BadInput:   {Edit: task.Edit{After: &[]string{c}}},
			task.NoSuchTask: {Edit: task.Edit{After: &[]string{"d"}}},
		} {
			m.Action = task.Update
			if _, err := r.Ledger.Do(t.Context(), pmAgent, a, m); !errors.Is(err, cause) {
				t.Errorf("%+v: %v", m, err)
			}
		}
		pass(time.Hour)
		same(t, "turns", len(r.Turns()), 1)
		r.types("update " + c + " after=")
		pass(time.Minute)
		same(
			t,
			"who is woken next, and the other",
			[]any{r.Turns()[1].TaskID, r.Task(b).Stage()},
			[]any{c, task.StageWaiting},
		)
	})
}

func TestWiderPathsLetBlockedWorkLandAndTheReviewerKnowsWhy(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Reviewer = "critic" })
	critic, reviews := task.Actor{Name: "critic", Agent: true}, make(chan string, 2)
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		m := task.Move{Action: task.Review, Verdict: task.Approve}
		switch t := w.Task(turn.TaskID); {
		case len(t.Paths) == 1:
			_, err := w.Move(ctx, t.ID, task.Move{Action: task.Block, Worker: "forge", Note: "May I edit flag.txt?"})
			return "", err
		case turn.AgentID != critic.Name:
			return w.play(ctx, turn)
		case len(reviews) == 0:
			m.Verdict, m.Note = task.Changes, "Name the flag."
		}
		reviews <- turn.Message
		t, err := w.Ledger.Do(ctx, critic, turn.TaskID, m)
		if m.Verdict == task.Changes {
			holds(w.t, t.Reply(m), "is back with forge")
		}
		return "", err
	}
	id := w.delegate(func(d *task.Draft) { d.Paths = []string{"a.txt"} }, "echo on > flag.txt", "echo named > flag.txt")
	w.open()
	w.reaches(id, task.StageBlocked)
	w.types("update " + id + " paths=a.txt, flag.txt you may")
	same(t, "files", w.landedFiles(id), []string{"flag.txt"})
	holds(t, w.woken(id, 2).Message, "You may change only: a.txt, flag.txt")
	<-reviews
	holds(
		t,
		<-reviews,
		"The worker asked:\n│ May I edit flag.txt?\nA person (telegram:7) said:\n│ you may",
		"You asked for changes:\n│ Name the flag.",
	)
}

func TestRunningTaskThatIsPutAfterAnotherStopsAndGoesOnFromItsWork(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	first, second := w.delegate(nil), w.delegate(nil)
	w.open()
	w.woken(second, 1)
	w.in(second, "echo mine > b.txt")
	holds(t, w.types("diff "+second), "Work in progress", "+mine")
	holds(t, w.types("update "+second+" after="+first), "is waiting for "+first)
	ledgertest.Until(t, "its run to stop", func() bool { return w.Running() == 1 })
	w.next(first) <- "echo two > a.txt"
	w.next(second) <- "grep -q two a.txt; grep -q mine b.txt"
	same(t, "files", w.landedFiles(second), []string{"b.txt"})
}

func TestWorkerThatOnlyTalksIsRemindedOnceBeforeAPersonIsTold(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.OnTurn = func(_ context.Context, turn *turn) (string, error) {
		turn.Do("exec go test ./...")
		return "I fixed it.", nil
	}
	id := w.delegate(nil)
	w.open(func(e *engine.Engine) { e.Run.Idle = 0 })
	holds(t, w.held(id), "I fixed it.")
	same(t, "turns, posts", []int{len(w.Turns()), len(w.Posts())}, []int{2, 1})
	holds(t, w.woken(id, 2).Message, "without shipping or blocking it")
	holds(t, w.types("show "+id), "s ago: exec go test ./...")
}

func TestTaskThatNeedsNobodyMakesOneMessageWithItsEvidence(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(inContext(planned), "echo two > a.txt # summary: It says two.")
	w.open()
	holds(t, w.told("landed on main"), "│ It says two.", "1 file changed", "Passed: ")
	w.putAway(id)
	same(t, "posts", len(w.Posts()), 1)
	if shown := w.types("show " + id); strings.Contains(shown, "requires-human") {
		t.Error(shown)
	}
}
