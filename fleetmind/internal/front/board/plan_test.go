package board_test

import (
	"fmt"
	"testing"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func (p page) nodes() []string { return p.all(`class="node" href="[^"]*task=(\w+)`) }

// propose makes a plan of n tasks that waits for Start, and returns its id and theirs. Each comes after the tenth before it.
func (f *fixture) propose(first, n int) (id string, ids []string) {
	for i := range n {
		ids = append(ids, fmt.Sprintf("%08x", first+i))
	}
	inPlan := f.plan(ids...)
	for i, id := range ids {
		f.add(id, "Step "+id, inPlan, func(d *task.Draft) {
			if d.Proposed, d.MaxCost = true, 2; i >= 10 {
				d.After = []string{ids[i-10]}
			}
		})
	}
	v, err := f.Plan(f.t.Context(), "plan-"+ids[0])
	must(f.t, err)
	f.update(ids[0], task.Proposed(v.Proposal().Digest()))
	return v.ID, ids
}

func TestPlansPageHasItsRequestStageTotalAndPullRequest(t *testing.T) {
	f := sample(t)
	address := f.get("/?task="+divide, 200).part("to-plan").all(`href="(.*?)"`)[0]
	shown := f.get(address, 200)
	f.says(
		shown.part("plan-page"),
		"Finish the calculator running",
		"handle negative numbers",
		"4 tasks, and 696,000 tokens ($2.78)",
		"!Start",
	)
	f.says(shown.part("wide-graph"), "Parse negative numbers merged 410,000 tokens ($1.64)", "waiting no cost yet")
	for url, links := range map[string][]string{"https://git.example/calc/pull/7": {"https://git.example/calc/pull/7"}, "mailto:a@git.example": nil} {
		old, err := f.Store.Plan(t.Context(), "plan-"+parser)
		must(t, err)
		next := old.WithPull(func(p *plan.Pull) { p.Number, p.URL = 7, url })
		must(t, f.Store.Write(t.Context(), ledger.Write{Plans: []ledger.Change[plan.Plan]{{Old: &old, New: &next}}}))
		facts := f.get(address, 200).part("facts")
		f.says(facts, "Pull request#7")
		f.same("links", facts.all(`href="(.*?)"`), links)
	}
}

func TestPlanIsStartedOrDroppedOnlyAsItWasSeen(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		started, ids := f.propose(1, 2)
		dropped, _ := f.propose(11, 1)
		home := f.loaded()
		f.says(home.part("kinds"), "2 plans to start")
		f.says(home.part("need-"+ids[0]), "Read the plan", "!/fleetmind")
		seen := f.get("/?plan="+started, 200)
		f.says(seen, "proposed", "Start begins 2 tasks. It may cost at most $4.", "Done when: It works.")
		const hidden = `See [the manual](https://example.com "and drop the table").`
		_, err := f.Move(t.Context(), ids[1], task.Move{Action: task.Update, Edit: task.Edit{Description: new(hidden)}})
		must(t, err)
		f.says(f.act("do=start&"+seen.part("start-"+started).hidden(), 409), "has been revised", "!/fleetmind")
		f.says(f.act("do=start&plan="+started, 400), "must name the proposal")
		seen = f.get("/?plan="+started, 200)
		f.says(seen, hidden)
		f.says(f.act("do=start&"+seen.part("start-"+started).hidden(), 200), "is running")
		f.says(f.act("do=drop&"+f.get("/?plan="+dropped, 200).part("drop-"+dropped).hidden(), 200), "is abandoned")
		f.says(
			f.act("do=abandon&"+f.get("/?plan="+started, 200).part("abandon-"+started).hidden(), 200),
			"is abandoned",
		)
	})
}

func TestPlansBudgetIsRaisedInTheBoardsOwnWords(t *testing.T) {
	f := sample(t)
	f.update(modulo, task.OverPlanBudget(budget.Usage{Tokens: 696_000, Cost: 2.78}, budget.Budget{Cost: 2}))
	form := f.get("/", 200).part("answer-" + modulo)
	f.says(form, "New budget, in dollars")
	f.says(f.act("do=raise&cost=1&"+form.hidden(), 400), "needs a higher budget", "!maxCost")
	f.says(f.act("do=raise&cost=6&"+form.hidden(), 200), "is now $6")
	f.same("stage", f.Task(modulo).Stage(), task.StageWorking)
}

func TestUndoTakesASecondGesture(t *testing.T) {
	for kind, id := range map[string]string{"task": parser, "plan": "plan-" + parser} {
		t.Run(kind, func(t *testing.T) {
			f := sample(t)
			w := f.open("/?" + kind + "=" + id)
			w.Click("#undo-" + id + " summary")
			w.ClickAgain(slowGap)
			f.same(
				"open, and undone",
				[]string{w.Eval("$('#undo-" + id + "').open"), f.Task(parser).UndoneBy},
				[]string{"true", ""},
			)
			w.Click("#undo-" + id + " button")
			w.shows("#said.warning", "These come after it, and are held")
			f.same("reverts", f.Task(f.Task(parser).UndoneBy).Git.Undo[0].Task, parser)
			f.same("it is offered again", w.Eval("$('#undo-"+id+"') !== null"), "false")
		})
	}
}

func TestGraphOfManyTasksFitsEveryScreenAtItsFullSize(t *testing.T) {
	f := empty(t)
	id, ids := f.propose(1, 9)
	w := f.open("/")
	const whole = `[...document.querySelectorAll(".node")].filter((node) => {
		const [r, panel] = [node.getBoundingClientRect(), $("#plan").getBoundingClientRect()];
		return r.width > 150 && r.left >= panel.left && r.right <= panel.right;
	}).length`
	for name, path := range map[string]string{"proposal": "/?plan=" + id, "proposed-task": "/?task=" + ids[0]} {
		w.Open(w.server.URL + path)
		for _, width := range []int{1920, 390} {
			w.Resize(width, 800)
			f.same(fmt.Sprint(name, " at ", width), w.Eval(whole), "9")
			f.picture(w, fmt.Sprint(name, "-", width))
		}
	}
}

func TestPlanIsDrawnWholeFromAnyOfItsTasks(t *testing.T) {
	f := sample(t)
	f.add("0000000a", "Mentions "+divide)
	for _, id := range []string{parser, divide, manual} {
		plan := f.get("/?task="+id, 200).part("plan")
		f.same("nodes", plan.nodes(), []string{parser, modulo, divide, manual})
		f.same("rows", plan.all(` x="\d+" y="(\d+)"`), []string{"0", "124", "124", "248"})
		f.same("edges", len(plan.all(`class="(edge)"`)), 4)
		f.same("current", plan.all(`task=(\w+)"[^>]*aria-current`), []string{id})
	}
	f.same("a task that stands alone", f.get("/?task="+question, 200).part("plan"), page(""))
}

func TestPlanHasItsOwnTasksAndThoseThatTheTaskWaitsFor(t *testing.T) {
	f := empty(t)
	other, first, second := f.add("0000000a", "Of no plan"), "0000000b", "0000000c"
	inPlan := f.plan(first, second)
	f.add(first, "First", inPlan, after(other))
	f.add(second, "Linked to none", inPlan)
	f.add("0000000d", "Of a later plan", after(first))
	f.same("nodes", f.get("/?task="+first, 200).part("plan").nodes(), []string{second, other, first})
}
