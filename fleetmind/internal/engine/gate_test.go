package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine/dispatch"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

type judgeFunc = func(context.Context, *dispatch.Job, *project.Project) (task.Outcome, error)

func withGate(name task.Step, j judgeFunc) func(*engine.Engine) {
	return func(e *engine.Engine) {
		e.Gates = append(
			e.Gates,
			engine.Gate{Name: name, Settings: func(*project.Project) any { return true }, Judge: j},
		)
	}
}

// smallChange is the gate that docs/contributing.md shows.
func smallChange(_ context.Context, job *dispatch.Job, _ *project.Project) (task.Outcome, error) {
	if files := job.Task.Change.Proof.FileCount; files > 2 {
		return task.SendBack(fmt.Sprintf("It changes %d files; split it.", files)), nil
	}
	return task.Pass("It is small."), nil
}

func TestNewGateSendsBackAndPassesWithNothingButItsRegistration(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(needsSignoff, "touch b c d", "rm c d")
	w.open(withGate("size", smallChange))
	holds(t, w.woken(id, 2).Message, "It changes 3 files; split it.")
	holds(t, w.told("shipped task "+id), "The gate size approved it: It is small.")
	w.signOff(id)
	same(t, "what landed, receipts", []any{w.landedFiles(id), len(w.saying("shipped task"))}, []any{[]string{"b"}, 1})
}

func TestStepThatPanicsHoldsItsOwnTaskWithTheCause(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	doomed, sound := w.delegate(nil, "touch b"), w.delegate(nil, "touch c")
	var mended atomic.Bool
	w.open(withGate("brittle", func(_ context.Context, job *dispatch.Job, _ *project.Project) (task.Outcome, error) {
		if job.Task.ID == doomed && !mended.Load() {
			panic("index out of range")
		}
		return task.Pass(""), nil
	}))
	holds(t, w.held(doomed), `step "brittle"`, "panic: index out of range")
	w.reaches(sound, task.StageMerged)
	mended.Store(true)
	same(
		t,
		"rounds, times told",
		[]int{w.reaches(doomed, task.StageMerged).Rounds, len(w.saying("is held up"))},
		[]int{0, 1},
	)
}

func TestEachCauseOfAHoldIsToldOnce(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	causes := map[string]string{}
	for n, cause := range []string{"bad object", "bad object", "permission denied"} {
		causes[w.delegate(nil, fmt.Sprint("touch file-", n))] = cause
	}
	w.open(withGate("git", func(_ context.Context, job *dispatch.Job, _ *project.Project) (task.Outcome, error) {
		return task.Outcome{}, errors.New("git failed in work/" + job.Task.ID + ": " + causes[job.Task.ID])
	}))
	for id := range causes {
		w.until(
			id,
			"to be tried again",
			func(t *task.Task) bool { return t.State.Hold != nil && t.State.Claim.Runs > 2 },
		)
	}
	w.told("bad object")
	w.told("permission denied")
	same(t, "posts", len(w.Posts()), 2)
}

func TestProofHoldsOnlyForTheRulesThatMadeIt(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*project.Project)
		stage  task.Stage
	}{
		"a check that fails":  {checking("test ! -e b.txt"), task.StageWorking},
		"a check that passes": {checking("true"), task.StageMerged},
		"a reviewer":          {func(p *project.Project) { p.Reviewer = "judge" }, task.StageReview},
		"a protected file":    {func(p *project.Project) { p.Policy.Protect = []string{"b.txt"} }, task.StageSignoff},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(needsSignoff, "echo two > b.txt")
			first := w.engine()
			before := w.reaches(id, task.StageSignoff).Change.Rules.Digest
			first.stop()
			c.change(w.project)
			w.signOff(id)
			w.engine()
			w.until(
				id,
				"to be judged again",
				func(t *task.Task) bool { return t.Stage() == c.stage && t.Evidence().Rules.Digest != before },
			)
		})
	}
}

func TestReviewGoesOnWhenItsSpentBudgetIsRaised(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) { p.Reviewer = "judge" })
	w.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
		if turn.AgentID != "judge" {
			return w.play(ctx, turn)
		}
		if turn.Spend(1000); ctx.Err() != nil {
			return "", ctx.Err()
		}
		_, err := w.Ledger.Do(
			ctx,
			task.Actor{Name: "judge", Agent: true},
			turn.TaskID,
			task.Move{Action: task.Review, Verdict: task.Approve},
		)
		return "", err
	}
	id := w.delegate(func(d *task.Draft) { d.MaxTokens = 1000 }, "echo two > b.txt")
	w.open()
	same(t, "cause", w.reaches(id, task.StageBlocked).BlockCause(), task.ByBudget)
	checked := w.checksRun()
	w.as(person, id, task.Move{Action: task.Answer, Budget: budget.Budget{Tokens: 5000}})
	w.reaches(id, task.StageMerged)
	var agents []string
	for _, turn := range w.Turns() {
		agents = append(agents, turn.AgentID)
	}
	same(
		t,
		"turns, runs of the checks",
		[]any{strings.Join(agents, " "), w.checksRun()},
		[]any{"forge-agent judge judge", checked},
	)
}

func TestFinishedTasksStayFinishedWhenTheirProjectGetsARepository(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	projects := w.Team.Projects
	w.Team.Projects = nil
	want := map[string]task.Stage{
		w.Do(w.Add(), task.Ack, task.Ship):                                                         task.StageSignoff,
		w.Do(w.Add(), task.Ack, task.Ship, task.Signoff):                                           task.StageSignedOff,
		w.Do(w.Add(func(d *task.Draft) { d.Lifecycle = task.ShippedIsDone }), task.Ack, task.Ship): task.StageShipped,
	}
	foreign := w.Add()
	w.Tamper(foreign, func(r *task.Record) { r.Status, r.ShippedAt = task.Shipped, task.At(time.Now()) })
	w.Team.Projects = projects
	w.open()
	w.woken(foreign, 1) // So the engine has looked at them all.
	for id, stage := range want {
		same(t, "stage", w.Task(id).Stage(), stage)
		holds(t, w.told("shipped task "+id), "Nothing has checked it")
		if stage == task.StageSignoff {
			w.Do(id, task.Signoff)
		}
		same(t, "after a merge", w.Task(w.Do(id, task.Merge)).Stage(), task.StageMerged)
	}
}

func TestTimeInOurQueueMakesNoTaskStale(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.perDay = 10_000
		r.OnTurn = func(ctx context.Context, turn *turn) (string, error) {
			_, err := r.Move(ctx, turn.TaskID, ledgertest.Move(task.Ship))
			turn.Spend(1000)
			return "", err
		}
		var ids, started []string
		for range 100 {
			ids = append(ids, r.Add())
			pass(second)
		}
		r.worker(func(e *engine.Engine) { e.Concurrency, e.SweepEvery, e.Run.Lease = 1, 3*time.Hour, 3*time.Hour })
		pass(8*24*time.Hour + 12*time.Hour)
		same(t, "the last task is stale", r.Task(ids[99]).Stale(time.Now()), false)
		pass(3 * 24 * time.Hour)
		for _, turn := range r.Turns() {
			started = append(started, turn.TaskID)
		}
		same(t, "the tasks that started, in order", started, ids)
	})
}

// racing is a store in which something else happens just before a write.
type racing struct {
	ledger.Store
	before func(*task.Task)
}

func (s *racing) Write(ctx context.Context, w ledger.Write) error {
	if len(w.Tasks) > 0 {
		s.before(w.Tasks[0].New)
	}
	return s.Store.Write(ctx, w)
}

func TestStepThatLosesARaceGoesNoFurther(t *testing.T) {
	for name, at := range map[string]func(*task.Task) bool{
		"for its folder":  func(t *task.Task) bool { return t.Folder != nil },
		"for its landing": func(t *task.Task) bool { return t.Intent() != nil },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(nil, "echo two > b.txt")
			var raced atomic.Bool
			w.store = &flaky{Store: &racing{w.Store, func(t *task.Task) {
				if at(t) && !raced.Swap(true) {
					w.as(person, id, task.Move{Action: task.Abandon})
				}
			}}}
			w.engine()
			w.putAway(id)
			same(
				t,
				"stage, commits, turns",
				[]any{w.Task(id).Stage(), w.sh("git rev-list --count main"), len(w.Turns())},
				[]any{task.StageAbandoned, "1", map[bool]int{true: 1}[name == "for its landing"]},
			)
		})
	}
}
