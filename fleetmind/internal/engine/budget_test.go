package engine_test

import (
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/session"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// In these tests a call takes 100 tokens, and costs a dollar.
func (r *rig) spendsUnder(p roster.Project) {
	r.OnTurn, r.Price, r.Team.Projects = loops, 0.01, map[string]roster.Project{"demo": p}
}

func TestBudgetInMoneyStopsATaskUntilAPersonRaisesIt(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.spendsUnder(roster.Project{MaxCost: 5, MaxTokens: 1e6})
		id := r.plan("a")
		r.worker()
		r.pm()
		pass(time.Hour)
		holds(t, r.saying("is blocked")[0].Text, "500 tokens ($5.00)", "/fleetmind answer "+id+" maxCost=10")
		for _, m := range []task.Move{{Note: "Go on."}, {Budget: budget.Budget{Tokens: 2e6}}, {Budget: budget.Budget{Cost: 5}}} {
			m.Action = task.Answer
			if _, err := r.Ledger.Do(t.Context(), person, id, m); err == nil {
				t.Errorf("%+v let it go on", m)
			}
		}
		r.as(person, id, task.Move{Action: task.Answer, Budget: budget.Budget{Cost: 7}})
		pass(time.Hour)
		same(t, "its cost", r.Task(id).Used().Cost, 7)
	})
}

func TestPlansBudgetCountsAllItsTasksAndIsRaisedForAll(t *testing.T) {
	ledgertest.Each(t, func(t *testing.T, f *ledgertest.Fixture) {
		r := newRig(t, f)
		r.spendsUnder(roster.Project{MaxPlanCost: 5})
		id := r.plan("a")
		_, err := r.Update(
			t.Context(),
			id,
			task.OverPlanBudget(budget.Usage{Tokens: 1, Cost: 5}, budget.Budget{Cost: 5}),
		)
		must(t, err)
		if _, err := r.RaisePlan(t.Context(), pmAgent, r.Task(id).Plan, "", budget.Budget{Cost: 9}); err == nil {
			t.Error("an agent raised it")
		}
		v, err := r.RaisePlan(t.Context(), person, r.Task(id).Plan, "", budget.Budget{Cost: 9.5})
		same(
			t,
			"the plan's budget, and its task",
			[]any{v.Budget.Cost, r.Task(id).Stage(), err},
			[]any{9.5, task.StageWorking, nil},
		)
	})
}

func TestTasksOfOnePlanShareItsBudgetAbandonedOnesIncluded(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.spendsUnder(roster.Project{MaxPlanCost: 30})
		dropped, id := r.plan("a"), r.plan("b")
		r.plan("c")
		r.worker(func(e *engine.Engine) { e.WatchEvery = second })
		pass(5 * second)
		r.Do(dropped, task.Abandon)
		pass(time.Hour)
		v, err := r.Plan(t.Context(), r.Task(id).Plan)
		if must(
			t,
			err,
		); v.Used().Cost < 30 || v.Used().Cost > 33 ||
			r.Running() > 0 { // Two runs reach it at once, and each has one more call under way.
			t.Errorf("the plan has taken %s, and %d still run", v.Used(), r.Running())
		}
		holds(t, r.Task(id).View(time.Now()).Command, "answer "+v.ID+" maxCost=6")
	})
}

func TestPMThatCreatesASpentTaskAgainGetsNoFreshBudget(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		r.spendsUnder(roster.Project{MaxTokens: 500})
		first := r.plan("a")
		r.worker()
		pass(time.Hour)
		r.as(pmAgent, first, task.Move{Action: task.Abandon})
		r.OnTurn = runsFor(0)
		r.pm(func(s *notify.Service) {
			s.PM = &notify.PM{Runner: r.runner(), Agents: []string{r.Task(first).DelegatedBy}, Gather: second}
		})
		pass(time.Minute)
		wake := r.Turns()[1]
		again := r.plan("a again", func(d *task.Draft) { d.Turn, d.WokenFor = wake.Key, session.PlanOf(wake.Key) })
		pass(time.Hour)
		got := r.Task(again)
		same(
			t,
			"its plan, its cause, its tokens",
			[]any{got.Plan, got.BlockCause(), got.Tokens()},
			[]any{r.Task(first).Plan, task.ByBudget, int64(0)},
		)
	})
}

func TestLastRoundRunsOnTheModelToEscalateTo(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.Team.Models, w.Team.Projects["demo"] = []string{
		"x/cheap",
		"x/dear",
	}, roster.Project{
		Repo:       w.project.Repo.Dir,
		EscalateTo: "x/dear",
	}
	if _, _, err := w.Delegate(
		t.Context(),
		pmAgent,
		task.Draft{Project: "demo", Worker: "forge", DelegatedBy: "pm", DefinitionOfDone: "Done.", Model: "x/other"},
	); err == nil {
		t.Error("a task named a model that is not allowed")
	}
	w.open()
	id := w.delegate(
		func(d *task.Draft) { d.Model, d.Lifecycle = "x/cheap", task.RequiresSignoff },
		"echo red > b.txt",
		"echo red again > b.txt",
		"echo green > b.txt",
	)
	holds(t, w.told("shipped task"), "Its last round ran on x/dear")
	same(
		t,
		"the models",
		[]string{w.woken(id, 1).Model, w.woken(id, 2).Model, w.woken(id, 3).Model},
		[]string{"x/cheap", "x/cheap", "x/dear"},
	)
}
