package plugin_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/tools/bridge"
)

func TestAPlanInOneReplyIsCreatedInAnyOrder(t *testing.T) {
	l := start(t, team())
	create := func(key string, after ...string) (string, bool) {
		return l.tool("fleetmind_task_create", object{"agentId": "boss"},
			object{"project": "demo", "definitionOfDone": "Done.", "key": key, "after": append([]string{}, after...)})
	}
	var calls sync.WaitGroup
	for n := 9; n >= 0; n-- {
		calls.Go(func() {
			after := []string{fmt.Sprint("step-", n-1)}
			if text, ok := create(fmt.Sprint("step-", n), after[:min(n, 1)]...); !ok {
				t.Error(text)
			}
		})
	}
	calls.Wait()
	if text, ok := create("last", "absent"); ok || !strings.Contains(text, "create that one first") {
		t.Errorf("after a task that never comes: %s", text)
	}
}

// inTurn calls a tool as the host does for a PM's turn: the hook first.
func (l *loader) inTurn(run, tool string, params object) (string, bool) {
	from := object{"agentId": "boss", "sessionKey": "agent:boss:main", "runId": run}
	if err := l.conn.Call(l.t.Context(), "hook/note_turn", object{"context": from}, nil); err != nil {
		return err.Error(), false
	}
	return l.tool(tool, from, params)
}

func TestTaskAfterARefusedKeyIsRefusedThoughAnOldTaskHasThatKey(t *testing.T) {
	docs := object{"project": "demo", "definitionOfDone": "The new pages are written.", "key": "docs"}
	site := object{"project": "demo", "definitionOfDone": "It is published.", "key": "site", "after": []string{"docs"}}
	mail := object{"project": "demo", "definitionOfDone": "It is announced.", "after": []string{"site"}}
	for name, c := range map[string]struct {
		calls []object
		made  int
	}{
		"the key first":      {[]object{docs, site, mail}, 0},
		"the key last":       {[]object{mail, site, docs}, 0},
		"no new task has it": {[]object{mail, site}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := start(t, team())
			docs := l.Add(func(d *task.Draft) { d.ID = task.IDForKey("docs") })
			l.Do(docs, task.Ack, task.Ship, task.Signoff, task.Merge)
			from := object{"agentId": "boss", "sessionKey": "agent:boss:main", "runId": "run-1"}
			var waiting []jsonrpc2.Waiter
			for _, params := range c.calls {
				must(t, l.conn.Call(t.Context(), "hook/note_turn", object{"context": from}, nil))
				request := object{"input": params, "context": from}
				call, err := l.conn.DispatchCall(t.Context(), "tool/fleetmind_task_create", request)
				must(t, err)
				waiting = append(waiting, call)
			}
			var answers []error
			for _, call := range waiting {
				answers = append(answers, call.Wait(t.Context(), nil))
			}
			open, err := l.List(t.Context(), ledger.Query{})
			must(t, err)
			same(t, fmt.Sprint("tasks made, after ", answers), len(open), c.made)
		})
	}
}

func TestOneTurnCreatesAHundredTasksByEitherTool(t *testing.T) {
	l := start(t, team())
	one := object{"project": "demo", "definitionOfDone": "Done."}
	planOf := func(n int, title string, more ...object) object {
		return object{"project": "demo", "title": title, "tasks": append(slices.Repeat([]object{one}, n), more...)}
	}
	for _, c := range []struct {
		run, tool string
		params    object
		want      string
	}{
		{"1", "plan", planOf(101, "Too long"), "the plan has 101 tasks"},
		{"1", "plan", planOf(97, "Broken", object{"definitionOfDone": "Done.", "after": []string{"absent"}}), "no key in this plan"},
		{"1", "plan", planOf(98, "Mended"), "with 98 tasks"},
		{"1", "plan", planOf(3, "Three more"), "one turn may create 100 tasks"},
		{"1", "task", one, "is delegated"},
		{"1", "task", one, "is delegated"},
		{"1", "task", one, "one turn may create 100 tasks"},
		{"2", "task", one, "is delegated"},
	} {
		if text, _ := l.inTurn(c.run, "fleetmind_"+c.tool+"_create", c.params); !strings.Contains(text, c.want) {
			t.Errorf("got %.200q, want %q", text, c.want)
		}
	}
	plans, err := l.Plans(t.Context(), "", 0)
	must(t, err)
	var sizes []int
	for _, v := range plans {
		sizes = append(sizes, len(v.Tasks))
	}
	wantPlans := []any{[]int{1, 2, 98}, "agent:boss:main"}
	same(t, "tasks of each plan, and the session", []any{sizes, plans[0].Session}, wantPlans)
}

func TestOnlyAPMCreatesAPlanAndOnlyAReviewerAbandonsItInTheChat(t *testing.T) {
	l := start(t, team())
	params := object{
		"project": "demo",
		"title":   "<!here>",
		"request": "Two things.\nplan-0 is done.",
		"tasks": []object{
			{
				"key":              "form",
				"definitionOfDone": "It saves.",
				"after":            []string{"schema"},
			},
			{"key": "schema", "definitionOfDone": "It is there."},
		},
	}
	for _, agent := range []string{"smith", "judge", "stranger", "", "boss"} {
		_, ok := l.tool("fleetmind_plan_create", object{"agentId": agent}, params)
		same(t, "whether it is open to "+agent, ok, agent == "boss")
	}
	plans, err := l.Plans(t.Context(), "", 0)
	must(t, err)
	id := plans[0].ID
	same(t, "workers", []string{plans[0].Tasks[0].Worker, plans[0].Tasks[1].Worker}, []string{"forge", "pixel"})
	for _, c := range [][3]string{
		{"8", "Show " + strings.ToUpper(id), "Title: ‹!here›"},
		{"8", "show " + id, "│ Two things.\n│ plan-0 is done."},
		{"8", "show " + id, plans[0].Tasks[0].ID + " · waiting · forge · form: It saves."},
		{"8", "show plan-12", "not a plan id"},
		{"8", "abandon " + id, "not allowed"},
		{"7", "abandon " + id + " Not now.", id + " is abandoned, with 0 of 2 tasks finished."},
		{"8", "show " + plans[0].Tasks[0].ID, "abandon by telegram:7: Not now."},
	} {
		got := l.chat(bridge.ChatRequest{Args: c[1], Channel: "telegram", SenderID: c[0], IsAuthorizedSender: true})
		if !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %q", c, got)
		}
	}
}
