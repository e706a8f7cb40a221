package board_test

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/board"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/sqlite"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestWhatNeedsYouComesFirstWithItsCauseAndItsAction(t *testing.T) {
	f := sample(t)
	home := f.get("/", 200)
	f.same("sections", home.all(`id="(needs|stuck|stages|spending)"`), []string{"needs", "stuck", "stages", "spending"})
	f.same("needs", home.part("needs").tasks(), []string{stalled, spent, question, divide})
	f.says(home, "(4) FleetMind board")
	f.says(
		home.part("need-"+divide),
		"sign-off",
		"Makefile is protected.",
		"Div now returns ErrZero where it used to panic, as [the spec](https://go.dev/ref/spec#Integer_operators) describes.",
		"Checks passed",
		"Sign off "+proof.Short(f.Task(divide).Change.Commit),
	)
	f.says(home.part("need-"+question), "question", "with VAT, or without?", "Answer")
	f.says(home.part("need-"+spent), "budget", "its budget is 500,000", "Raise the budget")
	f.says(home.part("need-"+stalled), "stalled", "Nobody has touched it for 7 days.", "Reassign", "Abandon")
	f.says(home.part("stuck"), "“Blocked” about "+question, "no route to a conversation", "Retry")

	f.same("stages", home.part("stages").all(`<h2><a [^>]*>(.*?)</span>`), []string{
		"waiting</a> <span>1", "queued</a> <span>1", "working</a> <span>2", "blocked</a> <span>2",
		"needs sign-off</a> <span>1", "merged</a> <span>1", "abandoned</a> <span>1",
	})
	f.says(
		home.part("card-"+manual),
		"Waits for Report division by zero (needs sign-off), Add a modulo operator (working)",
	)
	f.says(
		home.part("spending"),
		"798,000 tokens ($3.19) today, of 20,000,000 tokens",
		"Today 798,000 tokens ($3.19) calc: 286,000 tokens ($1.14) site: 512,000 tokens ($2.05)",
		"calc: 410,000 tokens",
	)

	calc := f.get("/?project=calc", 200)
	f.same("one project", calc.tasks(), []string{divide, manual, modulo, divide, parser})
	f.says(calc.part("main"), "Today 286,000 tokens", "!site", "!Stuck")
}

func TestListsGoByLastChangeWithTrueCountsAndPages(t *testing.T) {
	f := empty(t)
	old := f.add("0000aaaa", "The oldest")
	f.addMany(60)
	for i := range 55 {
		f.Tamper(fmt.Sprintf("%08x", i), func(r *task.Record) { r.Status, r.ShippedAt = task.Shipped, r.DelegatedAt })
	}
	f.move(old, "ack", "ship")
	home := f.get("/", 200)
	f.says(home.part("needs"), "All 56 tasks")
	f.says(home.part("stage-needs-sign-off"), "All 56 tasks")
	first := f.get(home.part("all-needs-sign-off").all(`href="(.*?)"`)[0], 200)
	second := f.get(first.all(`rel="next" href="(.*?)"`)[0], 200)
	want := []string{old}
	for i := 54; i >= 0; i-- {
		want = append(want, fmt.Sprintf("%08x", i))
	}
	f.same("both pages", append(first.tasks(), second.tasks()...), want)
	f.says(second.part("pages"), "Previous", "51 to 56", "!Next")
	slices.Reverse(want)
	f.same("those that need a person, by longest wait", f.get("/?stage=needs+you&page=2", 200).tasks(), want[50:])
	f.says(f.get("/?stage=queued&page=2", 200), "The list ends before this page.")
}

func TestSearchGoesByIDTitleWorkerAndTextFinishedTasksIncluded(t *testing.T) {
	f := sample(t)
	for query, want := range map[string][]string{
		"q=8b17": {"8b17d0e3"}, "q=NEGATIVE+num": {parser}, "q=leading+minus": {parser}, "q=vat": {question},
		"q=anvil": {modulo, question, spent}, "q=anvil&project=calc": {modulo}, "q=%22%29+OR+*+%27--": {question}, "q=%25": nil,
	} {
		f.same(query, f.get("/?"+query, 200).tasks(), want)
	}
	link := f.get("/?q=anvil&project=calc", 200).part("card-" + modulo).all(`href="(.*?)"`)[0]
	f.same("a task keeps the view under it", link, "/?project=calc&q=anvil&task="+modulo)
	f.same("and closes to it", f.get(link, 200).part("close").all(`href="(.*?)"`), []string{"/?project=calc&q=anvil"})
}

func TestFilterByWorkerIsExactKeepsTheStageAndIsNamedWhenNothingIsLeft(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		by := func(worker string) func(*task.Draft) { return func(d *task.Draft) { d.Worker = worker } }
		queued, blocked := f.add(
			"0000000a",
			"Open the café",
			by("worker-1"),
		), f.move(
			f.add("0000000b", "Café hours", by("worker-1")),
			"block",
		)
		f.add("0000000c", "Step 1 of the café", by("worker-10"))
		home := f.loaded()
		f.says(home, "Step 1")
		for query, want := range map[string][]string{
			"": {blocked, queued}, "&stage=queued": {queued}, "&q=cafe": {blocked, queued}, "&q=cafe&stage=queued": {queued}, "&need=question": {blocked},
		} {
			f.same(query, f.get("/?worker=worker-1"+query, 200).tasks(), want)
		}
		none := f.get("/?worker=worker-10&project=demo&stage=blocked", 200)
		f.says(none.part("none"), "No task for worker “worker-10” in project “demo” is under “blocked”.")
		f.same("the filter's form", none.part("search").hidden(), "stage=blocked")
		f.says(f.get("/?worker=anvil", 200), "No task for worker “anvil” exists yet.")
	})
}

func TestWrongAddressSaysWhatIsWrong(t *testing.T) {
	f := empty(t)
	f.add("0000000a", "One", in("billing"))
	mistyped := f.get("/?project=biling&stage=queued", 404)
	f.says(mistyped.part("main"), `No such project: "biling". The nearest is billing.`, "!No task")
	f.same("the nearest", f.get(mistyped.part("problem").all(`href="(.*?)"`)[0], 200).tasks(), []string{"0000000a"})
	f.says(f.get("/?project=demo", 200), "No tasks yet")
	f.says(f.get("/?task=ffffffff", 404).part("problem"), "ffffffff")
	f.says(f.get("/?task=../x", 404).part("problem"), "../x")
	f.says(f.get("/?stage=done", 400), `"done" is not a stage`)
	f.says(f.get("/?need=tea", 400), `"tea" is not a need`)
	f.says(f.get("/?plan=plan-ffffffff", 404), "plan-ffffffff was not found")
	f.says(f.get("/?page=-1", 400), "Page is a whole number")
	f.says(f.get("/?q="+strings.Repeat("x", 201), 413), "at most 200 characters")
}

func TestEmptyLedgerSaysTheFirstStep(t *testing.T) {
	f := empty(t)
	f.says(
		f.get("/", 200).part("empty"),
		"No tasks yet",
		"create the first task here",
		"openclaw fleetmind task create",
		"openclaw fleetmind setup",
	)
	f.says(f.get("/?q=anything", 200), "No task has all of these words.")
}

func TestTaskStallsOnTheBoardWithNoWrite(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack")
	f.pass(task.StaleAfter)
	f.says(f.get("/", 200).part("needs"), "No task needs you.")
	f.pass(time.Second)
	f.same("needs", f.get("/", 200).part("needs").tasks(), []string{id})
}

func TestPageThatRunsOutOfTimeSaysWhy(t *testing.T) {
	f := empty(t)
	f.add("0000000a", "One")
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	f.says(
		f.serve(withSecret(httptest.NewRequestWithContext(ctx, "GET", "http://localhost/", nil)), 503),
		"This page keeps trying.",
		"!No task",
	)
}

func TestLedgerThatCannotBeReadIsSaidOnThePage(t *testing.T) {
	f := on(t, ledgertest.On(t, sqlite.New(t.TempDir())))
	f.says(f.get("/", 503).part("main"), "ledger", "!No task")
}

func TestUnconfinedProjectIsNamed(t *testing.T) {
	f := empty(t)
	f.options.Unconfined = []string{"demo"}
	f.board = board.New(f.Ledger, f.options)
	f.says(f.get("/", 200), "Project demo is unconfined")
}
