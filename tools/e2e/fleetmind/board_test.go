package fleetmind

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/clawcrew/clawcrew/tools/e2e/suite"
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
	request.Header = http.Header{"Authorization": {"Bearer " + b.secret}, "Content-Type": {"application/x-www-form-urlencoded"}}
	response, err := http.DefaultClient.Do(request)
	suite.Must(b.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	suite.Must(b.t, err)
	return string(text)
}

// shown waits until a task's page has some words, and returns the ship that its buttons name, if any.
func (b liveBoard) shown(id, words string) (ship []string) {
	var page string
	b.until("the board to show "+words, func() bool {
		page = b.ask(http.MethodGet, "?task="+id, nil)
		return strings.Contains(page, words)
	})
	if field := regexp.MustCompile(`name="ship" value="(\w+)"`).FindStringSubmatch(page); field != nil {
		return field[1:]
	}
	return nil
}

func decidedOnTheBoard(t *testing.T, r rig) {
	id, _ := newID()
	b := r.startBoard()
	act := func(form url.Values, want string) {
		t.Helper()
		form.Set("task", id)
		suite.Holds(t, b.ask(http.MethodPost, "act", form), want)
	}
	says := func(verb, field, text string) standin.Reply {
		return use(verb, args{"taskId": id, "worker": "forge", field: text})
	}
	r.Model.Script(id+" has been delegated", says("block", "reason", "Which currency?"), standin.Say("Asked."))
	r.Model.Script(id+" has been unblocked", says("ship", "summary", "It is in **euros**."), standin.Say("Shipped."))
	r.Model.Script(id+" has been sent back", says("ship", "summary", "It has cents."), standin.Say("Shipped again."))

	suite.Holds(t, b.ask(http.MethodGet, "", nil), `<option value="forge">`) // Only the host's config names that worker.
	act(url.Values{"do": {"create"}, "project": {"demo"}, "worker": {"forge"}, "done": {"Prices show."}}, "is delegated to forge")
	b.shown(id, "Which currency?")
	act(url.Values{"do": {"answer"}, "note": {"Use euros."}}, "Its worker gets your answer.")
	suite.Holds(t, r.woken(id+" has been unblocked").Prompt(), "Use euros.")

	first := b.shown(id, "<strong>euros</strong>")
	act(url.Values{"do": {"rework"}, "ship": first, "note": {"Show the cents."}}, "is back with forge")
	suite.Holds(t, r.woken(id+" has been sent back").Prompt(), "Show the cents.")
	second := b.shown(id, "It has cents.")
	act(url.Values{"do": {"signoff"}, "ship": first}, "nothing was done")
	act(url.Values{"do": {"signoff"}, "ship": second}, "is signed off")
	suite.Holds(t, r.cli("task", "get", "--task-id", id), "signoff by board:")
	suite.Holds(t, b.ask(http.MethodGet, "?q=prices+cents", nil), "card-"+id)
}
