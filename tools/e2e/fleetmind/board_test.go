package fleetmind

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
	"github.com/clawcrew/clawcrew/tools/internal/gateway"
	"github.com/clawcrew/clawcrew/tools/internal/standin"
)

// liveBoard is `openclaw fleetmind board`, beside the gateway.
type liveBoard struct {
	rig
	address, secret string
}

func (r rig) startBoard() liveBoard {
	command := r.Command(r.t.Context(), "fleetmind", "board", "--port", "0")
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	out, err := command.StdoutPipe()
	suite.Must(r.t, err)
	suite.Must(r.t, command.Start())
	r.t.Cleanup(func() { _ = command.Wait() }) // It reports the signal.
	said, err := bufio.NewReader(out).ReadString('\n')
	link := regexp.MustCompile(`(http://\S+)#secret=(\w+)`).FindStringSubmatch(said)
	if link == nil {
		r.t.Fatalf("the board said %q: %v", said, err)
	}
	return liveBoard{r, link[1], link[2]}
}

func (b liveBoard) ask(method, path string, form url.Values) string {
	request, err := http.NewRequestWithContext(b.t.Context(), method, b.address+path, strings.NewReader(form.Encode()))
	suite.Must(b.t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + b.secret},
		"Content-Type":  {"application/x-www-form-urlencoded"},
	}
	response, err := http.DefaultClient.Do(request)
	suite.Must(b.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	suite.Must(b.t, err)
	return string(text)
}

// shown waits until a page has some words, and returns it.
func (b liveBoard) shown(path, words string) (page string) {
	b.t.Helper()
	b.until("the board to show "+words, func() bool {
		page = b.ask(http.MethodGet, path, nil)
		return strings.Contains(page, words)
	})
	return page
}

var hiddenField = regexp.MustCompile(`type="hidden" name="(task|version)" value="(\w+)"`)

// act sends a form, with the task and the version that a page names, and checks the reply.
func (b liveBoard) act(page, form, reply string) {
	b.t.Helper()
	values, err := url.ParseQuery(form)
	suite.Must(b.t, err)
	for _, field := range hiddenField.FindAllStringSubmatch(page, -1) {
		values.Set(field[1], field[2])
	}
	suite.Holds(b.t, b.ask(http.MethodPost, "act", values), reply)
}

// delegate creates a task, and returns the path of its page.
func (b liveBoard) delegate(id, worker, more string) string {
	b.t.Helper()
	b.act("", "do=create&project=demo&done=Prices+show.&task="+id+"&worker="+worker+more, "is delegated to "+worker)
	b.t.Cleanup(func() { b.cli("task", "abandon", "--task-id", id) }) // Other tests read the ledger's short lists.
	return "?task=" + id
}

func decidedOnTheBoard(t *testing.T, r rig) {
	id, _ := newID()
	b := r.startBoard()
	says := func(verb, field, text string) standin.Reply {
		return use(verb, args{"taskId": id, "worker": "forge", field: text})
	}
	r.Model.Script(id+" has been delegated", says("block", "reason", "Which currency?"), standin.Say("Asked."))
	r.Model.Script(id+" has been unblocked", says("ship", "summary", "It is in **euros**."), standin.Say("Shipped."))
	r.Model.Script(id+" has been sent back", says("ship", "summary", "It has cents."), standin.Say("Shipped again."))

	suite.Holds(
		t,
		b.ask(http.MethodGet, "", nil),
		`<option value="forge">`,
	) // Only the host's config names that worker.
	path := b.delegate(id, "forge", "")
	b.act(b.shown(path, "Which currency?"), "do=answer&note=Use+euros.", "Its worker gets your answer.")
	suite.Holds(t, r.woken(id+" has been unblocked").Prompt(), "Use euros.")

	first := b.shown(path, "<strong>euros</strong>")
	b.act(first, "do=rework&note=Show+the+cents.", "is back with forge")
	suite.Holds(t, r.woken(id+" has been sent back").Prompt(), "Show the cents.")
	second := b.shown(path, "It has cents.")
	b.act(first, "do=signoff", "Nothing was done")
	b.act(second, "do=signoff", "is signed off")
	suite.Holds(t, r.cli("task", "get", "--task-id", id), "signoff by board:")
	suite.Holds(t, b.ask(http.MethodGet, "?q=prices+cents", nil), "card-"+id)
}

// These go one at a time, since a pause and the day's limit stop every run. A million of anvil's tokens cost $10.
func TestBoardSteersTheRunsOfAGateway(t *testing.T) {
	b := team(t, gateway.Config{"maxCostPerDay": 1}).startBoard()
	run := func(name string, test func(*testing.T, liveBoard)) {
		t.Run(name, func(t *testing.T) { test(t, liveBoard{rig{b.Gateway, t, nil}, b.address, b.secret}) })
	}
	run("PauseStopsARunAndResumeGoesOn", pausedOnTheBoard)
	run("RunningWorkerShowsItsStepsAndGetsAnAnswer", answeredOnTheBoard)
	run("BudgetInMoneyIsShownAndRaised", raisedOnTheBoard)
	run("DaysLimitIsShownWithTheSpending", daysLimitOnTheBoard)
}

func pausedOnTheBoard(t *testing.T, b liveBoard) {
	id, _ := newID()
	ended := b.hang(delegated(id))
	path := b.delegate(id, "anvil", "")
	b.woken(delegated(id))
	b.act("", "do=pause", "Paused")
	b.until("the run to stop", func() bool { return ended() == 1 })
	suite.Holds(t, b.ask(http.MethodGet, "", nil), "This gateway is paused.")
	b.Model.Script(delegated(id), shipAs("anvil", id))
	b.act("", "do=resume", "Resumed")
	b.shown(path, `id="signoff-`)
	if wakes := b.wakes(delegated(id)); wakes != 2 {
		t.Errorf("the worker was woken %d times", wakes)
	}
}

func answeredOnTheBoard(t *testing.T, b liveBoard) {
	id, _ := newID()
	b.Model.On(standin.Prompted(delegated(id)), func(q standin.Request) standin.Reply {
		if strings.Contains(strings.Join(q.Results(), "\n"), "Make it blue.") {
			return shipAs("anvil", id)
		}
		return shell(fmt.Sprint("sleep 1; echo step ", q.Step()))
	})
	path := b.delegate(id, "anvil", "")
	b.act(b.shown(path, "sleep 1; echo step"), "do=answer&note=Make+it+blue.", "Its worker gets your answer.")
	b.shown(path, `id="signoff-`)
	if len(b.Log("waking the worker task="+id)) != 1 {
		t.Error("it took a new turn")
	}
}

func raisedOnTheBoard(t *testing.T, b liveBoard) {
	id, _ := newID()
	b.loop(delegated(id), 6000, new(atomic.Int64))
	b.Model.Script(id+" has been unblocked", shipAs("anvil", id).Costing(1000))
	path := b.delegate(id, "anvil", "&cost=0.05")
	spent := b.shown(path, "New budget, in dollars")
	suite.Holds(t, spent, "<dd>6,000 tokens ($0.06)</dd>", "<dd>$0.05</dd>")
	b.act(spent, "do=answer&cost=0.05", "needs a higher budget")
	b.act(spent, "do=answer&cost=0.25", "Its budget is now $0.25.")
	suite.Holds(t, b.shown(path, `id="signoff-`), "7,000 tokens ($0.07)")
}

func daysLimitOnTheBoard(t *testing.T, b liveBoard) {
	spender, _ := newID()
	next, _ := newID()
	b.loop(delegated(spender), 100_000, new(atomic.Int64))
	const held = "maxCostPerDay allows $1."
	b.shown(b.delegate(spender, "anvil", ""), held)
	b.shown(b.delegate(next, "anvil", ""), held)
	suite.Holds(t, b.shown("?need=budget", "need-"+next), "need-"+spender, "See the spending")
	b.until("the day's spending", func() bool {
		return regexp.MustCompile(`tokens \(\$1\.\d\d\) today, of \$1<`).MatchString(b.ask(http.MethodGet, "", nil))
	})
	if b.wakes(delegated(next)) > 0 {
		t.Error("a task started past the day's limit")
	}
}
