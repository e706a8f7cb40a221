package plan_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
)

var (
	person = task.Actor{Name: "ann", Roles: []task.Role{task.AsOperator}}
	pm     = task.Actor{Name: "pm", Agent: true, Roles: []task.Role{task.AsPM}}
	fromPM = task.Draft{DelegatedBy: "pm"}
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a ledger in memory, with a team and a clock.
type world struct {
	t     tester
	plans map[string]plan.Plan
	tasks map[string]task.Task
	team  roster.Team
	now   time.Time
	ops   int
}

func newWorld(t tester) *world {
	return &world{
		t:     t,
		plans: map[string]plan.Plan{},
		tasks: map[string]task.Task{},
		team:  roster.Team{Projects: map[string]roster.Project{"calc": {}}},
		now:   time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC),
	}
}

func (w *world) records() plan.Records {
	return plan.Records{
		Plan:   reader(w.plans, plan.NotFound),
		Task:   reader(w.tasks, task.NotFound),
		InHand: func() ([]task.Task, error) { return slices.Collect(maps.Values(w.tasks)), nil },
	}
}

func reader[T any](records map[string]T, notFound func(string) error) func(string) (T, error) {
	return func(id string) (T, error) {
		record, found := records[id]
		if !found {
			return record, notFound(id)
		}
		return record, nil
	}
}

func (w *world) op() string {
	w.ops++
	return fmt.Sprint("op-", w.ops)
}

// submit stores what a request creates, as a ledger would.
func (w *world) submit(r plan.Request) (plan.Creation, error) {
	c, err := r.Create(w.records(), w.team, w.op(), w.now)
	if err != nil || c.Stored {
		return c, err
	}
	w.plans[c.Plan.ID] = c.Plan
	for _, t := range c.Tasks {
		w.tasks[t.ID] = t
	}
	return c, nil
}

// add has the PM make a plan, and returns its id and those of its tasks.
func (w *world) add(s plan.Spec) (string, []string) {
	w.t.Helper()
	c, err := w.submit(plan.Whole(pm, s, fromPM))
	must(w.t, err)
	return c.Plan.ID, c.TaskIDs()
}

func (w *world) view(id string) *plan.View {
	w.t.Helper()
	v, err := plan.Read(w.records(), id)
	must(w.t, err)
	return &v
}

func (w *world) apply(id string, e task.Event) {
	w.t.Helper()
	next, err := task.Next(w.tasks[id], e, w.op(), w.now)
	must(w.t, err)
	w.tasks[id] = next
}

func (w *world) finish(id string) {
	w.t.Helper()
	for _, action := range []task.Action{task.Ack, task.Ship} {
		w.apply(id, person.Request(task.Move{Action: action, Worker: w.tasks[id].Worker}))
	}
	w.apply(id, person.Request(task.Move{Action: task.Signoff}))
}

func (w *world) abandon(id string) {
	w.t.Helper()
	w.apply(id, person.Request(task.Move{Action: task.Abandon}))
}

// land finishes a task, and gives it the record of a landing on a branch.
func (w *world) land(id, branch string) {
	w.t.Helper()
	w.finish(id)
	w.edit(id, func(t *task.Task) {
		t.Landing = &task.Landing{Branch: branch, From: "base", Commit: strings.Repeat(id, 5), Done: true}
	})
}

func (w *world) edit(id string, change func(*task.Task)) {
	t := w.tasks[id]
	change(&t)
	w.tasks[id] = t
}

func (w *world) spend(id string, cost float64) {
	w.t.Helper()
	w.apply(id, task.RecordSpend(budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: 1, Cost: cost}}))
}

// spec makes a plan of tasks that are each written as a key, and then the names that it comes after.
func spec(tasks ...string) plan.Spec {
	s := plan.Spec{Project: "calc", Title: "Export"}
	for _, line := range tasks {
		names := strings.Fields(line)
		work := plan.Work{Worker: "forge", Title: names[0], DefinitionOfDone: "It works.", After: names[1:]}
		s.Tasks = append(s.Tasks, plan.TaskSpec{Key: names[0], Work: work})
	}
	return s
}

// drawSpec draws a plan with no circle, whose tasks come in any order.
func drawSpec(t *rapid.T) plan.Spec {
	var lines []string
	for i := range rapid.IntRange(1, 8).Draw(t, "tasks") {
		names := []string{fmt.Sprint("step-", i)}
		for earlier := range i {
			if rapid.Bool().Draw(t, "waits") {
				names = append(names, fmt.Sprint("step-", earlier))
			}
		}
		lines = append(lines, strings.Join(names, " "))
	}
	return spec(rapid.Permutation(lines).Draw(t, "order")...)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func refused(t tester, err error, cause task.Cause) {
	t.Helper()
	if !errors.Is(err, cause) {
		t.Fatalf("got %v, want a refusal for %q", err, cause)
	}
}
