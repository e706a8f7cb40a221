package board_test

import (
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/board"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestEachActionGoesThroughDoAndShowsAtOnce(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		cases := []struct {
			id, before, form, said string
			stage                  task.Stage
		}{
			{"00000001", "ack ship", "do=signoff", "is signed off", task.StageSignedOff},
			{"00000002", "ack ship signoff", "do=merge", "is merged", task.StageMerged},
			{"00000003", "ack ship", "do=rework&note=Add+a+test", "is back with forge", task.StageWorking},
			{"00000004", "block", "do=answer&note=Use+euros", "Its worker gets your answer.", task.StageWorking},
			{"00000005", "ack", "do=reassign&worker=anvl", `the nearest worker is "anvil"`, task.StageQueued},
			{"00000006", "", "do=abandon&note=Not+needed", "is abandoned", task.StageAbandoned},
		}
		for _, c := range cases {
			f.move(f.add(c.id, "One"), strings.Fields(c.before)...)
		}
		f.loaded()
		for _, c := range cases {
			f.says(f.act(c.form+"&"+f.get("/?task="+c.id, 200).part("actions").hidden(), 200), c.said)
			f.says(f.get("/?stage="+url.QueryEscape(string(c.stage)), 200).part("list"), c.id)
			asked, _ := url.ParseQuery(c.form)
			history := f.Task(c.id).History
			last := history[len(history)-1]
			f.same(c.form, []string{last.By, last.Note}, []string{"board:ops", asked.Get("note")})
		}
	})
}

func TestCreateMakesOneTaskHoweverOftenItsFormIsSent(t *testing.T) {
	f := empty(t)
	first := f.add("0000000a", "First")
	form := f.get("/?new=1", 200).
		part("create").
		hidden() +
		"&do=create&project=demo&title=Second&done=a%0D%0Ab&tokens=900&after=" + first
	f.says(f.act(form, 200), "is waiting for "+first+", and then goes to anvil")
	f.says(f.act(form, 200), "already exists")
	made := f.Task(f.get("/?stage=waiting", 200).tasks()[0])
	f.same(
		"task",
		[]any{made.Title, made.DefinitionOfDone, made.DelegatedBy, made.MaxTokens},
		[]any{"Second", "a\nb", "board:ops", int64(900)},
	)
}

func TestBudgetReceiptAndPauseAreMendedOnTheBoard(t *testing.T) {
	f := sample(t)
	raise := f.get("/", 200).part("answer-" + spent)
	f.says(raise, "New budget, in tokens")
	f.says(
		f.act("do=answer&tokens=100&"+raise.hidden(), 400),
		"has spent 512,000 tokens",
		"needs a higher budget",
		"!maxTokens",
	)
	f.says(f.act("do=answer&cost=NaN&"+raise.hidden(), 400), "amount of dollars", "!maxCost")
	f.act("do=answer&tokens=1024000&"+raise.hidden(), 200)
	f.same("budget", []any{f.Task(spent).Stage(), f.Task(spent).MaxTokens}, []any{task.StageWorking, int64(1024000)})

	f.act("do=retry&"+f.get("/", 200).part("stuck").hidden(), 200)
	f.same(
		"receipts set aside and due",
		[]int{len(f.Receipts(outbox.SetAside)), len(f.Receipts(outbox.Pending))},
		[]int{0, 1},
	)

	f.act("do=pause", 200)
	f.same("paused", f.options.Dir.Paused(), true)
	f.says(f.get("/", 200), "This gateway is paused.", "Resume")
	f.act("do=resume", 200)
	f.same("paused", f.options.Dir.Paused(), false)
}

func TestSignoffIsBoundToTheCommitOnScreen(t *testing.T) {
	f := sample(t)
	onScreen := f.get("/?task="+divide, 200).part("signoff-" + divide).hidden()
	commit := f.prove(f.move(divide, "rework:Once more"), "Other work", map[string]string{"calc.go": "package other\n"})
	for _, action := range []string{"signoff", "merge", "rework&note=No"} {
		f.says(f.act("do="+action+"&"+onScreen, 409), "has changed since you saw it")
	}
	f.same("stage", f.Task(divide).Stage(), task.StageSignoff)
	f.says(f.act("do=signoff&"+f.get("/", 200).part("signoff-"+divide).hidden(), 200), "is landing.")
	s := f.Task(divide).Change
	f.same("approval", []string{s.Commit, s.ApprovedBy}, []string{commit, "board:ops"})
}

func TestNoticeIsAWarningWhenTheWorkCannotGoOn(t *testing.T) {
	f := empty(t)
	id := f.add("0000000a", "One")
	tone := func(form string) string {
		response := httptest.NewRecorder()
		f.board.ServeHTTP(response, post(form+"&task="+id+"&version="+f.Task(id).DecisionVersion()))
		return response.Header().Get("Board-Tone")
	}
	f.same("all is well", tone("do=reassign&worker=anvil"), "done")
	f.same("no such worker", tone("do=reassign&worker=anvl"), "warning")
	f.act("do=pause", 200)
	f.same("paused", tone("do=reassign&worker=forge"), "warning")
	f.same("nothing is left to do", tone("do=abandon"), "done")
}

func TestActingNeedsTheBoardsOwnOrigin(t *testing.T) {
	f := empty(t)
	id := f.add("0000000a", "One")
	for _, header := range [][2]string{
		{"Origin", "https://other.example"}, {"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		r := post("do=abandon&task=" + id)
		r.Header.Set(header[0], header[1])
		f.serve(r, 403)
	}
	f.get("/act?do=abandon&task="+id, 405)
	f.same("status", f.Task(id).Status, task.Delegated)
	f.same("the secret in a page", strings.Contains(string(f.get("/?task="+id, 200)), secret), false)
	own := post("do=abandon&task=" + id + "&version=" + f.Task(id).DecisionVersion())
	own.Header.Set("Origin", "http://127.0.0.1:18700")
	f.serve(own, 200)
}

func TestBoardThatAnAgentStartedOnlyReads(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack", "ship")
	f.options.Actor = task.Actor{Name: "board:ops", Agent: true}
	f.board = board.New(f.Ledger, f.options)
	for _, path := range []string{"/", "/?task=" + id, "/?new=1"} {
		f.same("forms in "+path, f.get(path, 200).all(`(method="post")`), []string(nil))
	}
	f.says(f.act("do=pause", 403), "only reads")
}

func TestBadFormChangesNothingAndSaysWhy(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack", "ship")
	f.pass(time.Minute)
	before := f.Task(id)
	target := "&task=" + id + "&version=" + before.DecisionVersion()
	f.says(f.act("do=rework&note=+"+target, 400), "reason")
	f.says(f.act("do=ship"+target, 400), "is not something that the board does")
	f.says(f.act("do=answer&note=Yes"+target, 409), "no worker is waiting")
	f.says(f.act("do=reassign&worker=anvil&tokens=-1"+target, 400), "whole number")
	f.says(f.act("do=abandon&task=ffffffff", 404), "ffffffff")
	f.says(f.act("do=retry&receipt=none", 404), "no such record")
	f.says(f.act("do=%zz", 400), "cannot be read")
	f.says(f.act("do=abandon&note="+strings.Repeat("x", 1<<20)+target, 413), "1 MiB")
	f.same("task", f.Task(id), before)
}

func TestOnlyThisMachinesNamesAreAnswered(t *testing.T) {
	f := empty(t)
	for address, status := range map[string]int{
		"[::1]:8/": 200, "localhost:8/assets/board.js": 200, "localhost/templates/page.html": 404,
		"rebound.example/": 403, "localhost.rebound.example/": 403, "127.0.0.1.rebound.example/assets/board.js": 403,
	} {
		f.serve(withSecret(httptest.NewRequest("GET", "http://"+address, nil)), status)
	}
}
