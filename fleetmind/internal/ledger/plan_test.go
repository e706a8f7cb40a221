package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/backup"
	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/roster"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

var planner = task.Actor{Name: "pm", Agent: true, Roles: []task.Role{task.AsPM}}

// spec makes a plan of tasks that are each written as a key and then the keys that it comes after.
func spec(tasks ...string) plan.Spec {
	s := plan.Spec{Project: "demo", Title: "Export", Request: "Add an export, please."}
	for _, words := range tasks {
		keys := strings.Fields(words)
		work := plan.Work{Worker: "forge", DefinitionOfDone: "It works.", After: keys[1:]}
		s.Tasks = append(s.Tasks, plan.TaskSpec{Key: keys[0], Work: work})
	}
	return s
}

func largeSpec(n int) plan.Spec {
	var keys []string
	for i := range n {
		keys = append(keys, fmt.Sprint("step-", i))
	}
	return spec(keys...)
}

func submit(l *ledger.Ledger, s plan.Spec) (plan.Creation, bool, error) {
	from := task.Draft{DelegatedBy: "pm", Permalink: ledgertest.Permalink}
	return l.Submit(context.Background(), plan.Whole(planner, s, from))
}

func mustSubmit(t *testing.T, f *fixture, s plan.Spec) (planID string, taskIDs []string) {
	t.Helper()
	made, _, err := submit(f.Ledger, s)
	must(t, err)
	return made.Plan.ID, made.TaskIDs()
}

func readPlan(t *testing.T, f *fixture, id string) *plan.View {
	t.Helper()
	v, err := f.Plan(t.Context(), id)
	must(t, err)
	return &v
}

// stock counts the plans and the tasks that a ledger shows.
func stock(t *testing.T, f *fixture) [2]int {
	t.Helper()
	plans, err := f.Plans(t.Context(), "", 0)
	must(t, err)
	tasks, err := f.List(t.Context(), ledger.Query{Statuses: task.Statuses()})
	must(t, err)
	return [2]int{len(plans), len(tasks)}
}

func TestPlanKeepsItsOwnKeysInAnyOrder(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		tick(f)
		landed := f.Do(f.Add(func(d *task.Draft) { d.ID = task.IDForKey("docs") }), task.Ack, task.Ship, task.Signoff)
		first, tasks := mustSubmit(t, f, spec("site docs", "docs "+landed))
		site, docs := f.Task(tasks[0]), f.Task(tasks[1])
		same(t, "site", []any{site.After, site.Stage(), site.Plan}, []any{[]string{docs.ID}, task.StageWaiting, first})
		same(t, "docs", []any{docs.After, docs.Stage(), docs.Plan}, []any{[]string{landed}, task.StageQueued, first})

		second, others := mustSubmit(t, f, spec("docs"))
		more := spec("notes docs")
		more.PlanID, more.Project = second, ""
		for range 2 {
			_, added := mustSubmit(t, f, more)
			same(t, "what an added task waits for", f.Task(added[0]).After, others)
		}
		plans, err := f.Plans(t.Context(), "demo", 0)
		must(t, err)
		same(t, "plans", []string{plans[0].ID, plans[1].ID}, []string{second, first})
		same(t, "tasks of the newest", len(plans[0].Tasks), 2)
		same(t, "plans and tasks", stock(t, f), [2]int{2, 5})
		if f.Table != nil {
			item := f.Table.Item(plan.Key(first))
			same(t, "it is outside the projects' index", item["GSI1PK"] == nil, true)
			same(t, "its partition of the statuses' index", item["GSI2PK"]["S"], "CLAWCREW#PLAN")
		}
	})
}

func TestRefusedPlanLeavesNothing(t *testing.T) {
	f := ledgertest.SQLite(t)
	f.Team.Projects = map[string]roster.Project{"demo": {MaxTokens: 100}}
	f.Add(func(d *task.Draft) { d.ID = task.IDForKey("old") })
	open, _ := mustSubmit(t, f, spec("a"))
	done, tasks := mustSubmit(t, f, spec("b"))
	f.Do(tasks[0], task.Ack, task.Ship, task.Signoff)
	with := func(s plan.Spec, change func(*plan.Spec)) plan.Spec { change(&s); return s }
	for want, s := range map[string]plan.Spec{
		`"b" waits for "c" waits for "d" waits for "b"`: spec("a b", "b c", "c d", "d b"),
		`"a" waits for "a"`:                             spec("a a"),
		`"old", which is no key in this plan`:           spec("a", "b old"),
		`"0000dead", which is no key`:                   spec("a 0000dead"),
		`tasks 1 and 3 both have the key "a"`:           spec("a", "b", "a"),
		"101 tasks, and the limit is 100":               largeSpec(101),
		"tasks is empty":                                spec(),
		`give one (task 2, with the key "b")`:           with(spec("a", "b"), func(s *plan.Spec) { s.Tasks[1].DefinitionOfDone = "" }),
		"only a person can give one more":               with(spec("a", "b"), func(s *plan.Spec) { s.Tasks[1].MaxTokens = 101 }),
		`use "demo"`:                                    with(spec("a"), func(s *plan.Spec) { s.Project = "acme/demo" }),
		`the key "a" is that of task`:                   with(spec("x", "a"), func(s *plan.Spec) { s.PlanID = open }),
		"has 1 task, and a plan holds 100":              with(largeSpec(100), func(s *plan.Spec) { s.PlanID = open }),
		"takes no more tasks":                           with(spec("x"), func(s *plan.Spec) { s.PlanID = done }),
		"plan-0000dead was not found":                   with(spec("x"), func(s *plan.Spec) { s.PlanID = "plan-0000dead" }),
		"is not a plan id":                              with(spec("x"), func(s *plan.Spec) { s.PlanID = tasks[0] }),
		"one call may add 3 MiB": with(largeSpec(60), func(s *plan.Spec) {
			for i := range s.Tasks {
				s.Tasks[i].Description = strings.Repeat("x", 60<<10)
			}
		}),
	} {
		if _, _, err := submit(f.Ledger, s); !ledger.Final(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	same(t, "plans and tasks", stock(t, f), [2]int{2, 3})
}

// interrupted is a store whose write number at fails, before or after it takes effect.
type interrupted struct {
	ledger.Store
	at      int
	through bool
}

func (s *interrupted) Write(ctx context.Context, w ledger.Write) error {
	s.at--
	if s.at != 0 {
		return s.Store.Write(ctx, w)
	}
	if s.through {
		return errors.Join(s.Store.Write(ctx, w), errors.New("the reply was lost"))
	}
	return errors.New("the connection broke")
}

func TestLargestPlanIsMadeWholeAndOnceThroughFaults(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		store := f.Store
		for _, fault := range []interrupted{{at: 1}, {at: 1, through: true}, {at: 2}} {
			fault.Store = store
			f.Store = &fault
			if _, _, err := submit(f.Ledger, largeSpec(100)); err == nil || ledger.Final(err) {
				t.Errorf("got %v, want an unconfirmed write", err)
			}
			same(t, "plans and tasks after a failure", stock(t, f), [2]int{})
		}
		f.Store = &interrupted{Store: store, at: 2, through: true}
		for _, want := range []bool{true, false} {
			made, created, err := submit(f.Ledger, largeSpec(100))
			must(t, err)
			same(t, "created, tasks", []any{created, len(made.Tasks)}, []any{want, 100})
		}
		same(t, "plans and tasks, events", []any{stock(t, f), len(f.Announced())}, []any{[2]int{1, 100}, 100})
	})
}

func TestProcessesThatAskAtOnceMakeOnePlan(t *testing.T) {
	for _, size := range []int{3, 100} {
		f := ledgertest.SQLite(t)
		same(t, "creators", race(6, func(int) bool {
			_, created, err := submit(ledger.New(f.Store, f.Log), largeSpec(size))
			if err != nil {
				t.Error(err)
			}
			return created
		}), 1)
		same(t, "plans and tasks", stock(t, f), [2]int{1, size})
	}
}

func TestPlanStepsOverATaskIDThatIsTaken(t *testing.T) {
	_, wanted := mustSubmit(t, ledgertest.SQLite(t), spec("a"))
	f := ledgertest.SQLite(t)
	f.Add(func(d *task.Draft) { d.ID = wanted[0] })
	mustSubmit(t, f, spec("a"))
	same(t, "plans and tasks", stock(t, f), [2]int{1, 2})
}

func TestSameCallMakesANewPlanOnlyOnceTheLastIsOver(t *testing.T) {
	f, now := ledgertest.SQLite(t), time.Now()
	f.Now = func() time.Time { return now }
	isNew := func(after time.Duration) bool {
		now = now.Add(after)
		_, created, err := submit(f.Ledger, spec("a"))
		must(t, err)
		return created
	}
	_, tasks := mustSubmit(t, f, spec("a"))
	f.Do(tasks[0], task.Ack, task.Ship, task.Signoff)
	same(t, "just done", isNew(time.Minute), false)
	same(t, "done yesterday", isNew(24*time.Hour), true)
	same(t, "running since yesterday", isNew(24*time.Hour), false)
	id, _ := mustSubmit(t, f, spec("a"))
	_, err := f.Steer(t.Context(), planner, id, plan.Move{Action: task.Abandon})
	must(t, err)
	same(t, "abandoned", isNew(0), true)
}

func TestTasksOfOneTurnShareAPlan(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		planOf := func(turn string) string {
			d := ledgertest.Draft()
			d.Turn = turn
			made, _, err := f.Delegate(t.Context(), planner, d)
			must(t, err)
			return made.Plan
		}
		var sizes []int
		for _, id := range []string{planOf("run-1"), planOf("run-2"), planOf("run-1"), planOf(""), planOf("")} {
			sizes = append(sizes, len(readPlan(t, f, id).Tasks))
		}
		same(t, "tasks in the plan of each", sizes, []int{2, 1, 2, 1, 1})
	})
}

func TestAbandonedPlanKeepsWhatHasFinishedAndSumsItsCost(t *testing.T) {
	each(t, func(t *testing.T, f *fixture) {
		f.Team.Projects = map[string]roster.Project{"code": {Repo: "/srv/code"}}
		s := spec("done", "first", "second first")
		s.Tasks[1].Project = "code"
		id, tasks := mustSubmit(t, f, s)
		for _, taskID := range tasks[:2] {
			spent := budget.Reading{Meter: "run", Usage: budget.Usage{Tokens: 500, Cost: 0.25}}
			_, err := f.Update(t.Context(), taskID, task.RecordSpend(spent))
			must(t, err)
		}
		f.Do(tasks[0], task.Ack, task.Ship, task.Signoff)
		before := readPlan(t, f, id)
		// A shell may abandon the task that has no repository, and not the other.
		for _, role := range []task.Role{task.AsShell, task.AsWorker} {
			other := task.Actor{Name: "other", Roles: []task.Role{role}}
			_, err := f.Steer(t.Context(), other, id, plan.Move{Action: task.Abandon})
			refused(t, err, task.NotAllowed)
		}
		same(t, "the plan after refusals", readPlan(t, f, id).Report(time.Time{}), before.Report(time.Time{}))

		var order []string
		f.Changed = func(t task.Task) { order = append(order, t.ID) }
		v, err := f.Steer(t.Context(), planner, id, plan.Move{Action: task.Abandon, Reason: "No longer wanted."})
		must(t, err)
		r := v.Report(f.Now())
		same(t, "abandoned, in order", order, []string{tasks[2], tasks[1]})
		same(t, "stage", r.Stage, plan.Abandoned)
		same(t, "spent", budget.Usage{Tokens: r.Tokens, Cost: r.Cost}, budget.Usage{Tokens: 1000, Cost: 0.5})
		same(t, "the finished task", r.Tasks[0].Stage, task.StageSignedOff)
		same(t, "the open task", r.Tasks[1].Stage, task.StageAbandoned)
		_, err = f.Steer(t.Context(), planner, id, plan.Move{Action: task.Abandon})
		refused(t, err, task.WrongStatus)
	})
}

func TestPlanGoesThroughAnExportToEitherStore(t *testing.T) {
	origin := ledgertest.SQLite(t)
	id, _ := mustSubmit(t, origin, spec("a", "b a"))
	_, err := origin.Steer(t.Context(), planner, id, plan.Move{Action: task.Abandon})
	must(t, err)
	saved := export(t, origin)
	each(t, func(t *testing.T, f *fixture) {
		later := strings.ReplaceAll(saved, `"clawcrew_version":2,`, `"clawcrew_version":3,`)
		_, err := f.Import(t.Context(), strings.NewReader(later))
		if err == nil || !strings.Contains(err.Error(), "upgrade the plugin") {
			t.Errorf("a plan of a later release: %v", err)
		}
		receipts := len(origin.Receipts())
		for _, want := range []backup.Tally{{Tasks: 2, Plans: 1, Receipts: receipts}, {Present: 3 + receipts}} {
			n, err := f.Import(t.Context(), strings.NewReader(saved))
			must(t, err)
			same(t, "imported", n, want)
		}
		same(t, "the plan", readPlan(t, f, id).Plan, readPlan(t, origin, id).Plan)
	})
}

func TestUpkeepKeepsDynamoDBFromExpiringAPlanThatRuns(t *testing.T) {
	f, now := ledgertest.Dynamo(t), time.Now()
	f.Now = func() time.Time { return now }
	running, _ := mustSubmit(t, f, spec("a"))
	ended, tasks := mustSubmit(t, f, spec("b"))
	f.Do(tasks[0], task.Abandon)
	first := now.Add(year).Unix()
	now = now.Add(year - time.Hour)
	must(t, f.Maintain(t.Context()))
	same(t, "expiry of the running plan", readPlan(t, f, running).ExpiresAt, now.Add(year).Unix())
	same(t, "expiry of the ended plan", readPlan(t, f, ended).ExpiresAt, first)
}
