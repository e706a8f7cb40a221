package board_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/front/board"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func TestNoRouteTellsAnythingWithoutTheSecret(t *testing.T) {
	f := empty(t)
	id := f.add("0000000a", "Hush")
	public, private := board.Routes()
	f.same("the routes that need no secret", public, []string{"GET /assets/{name}", "GET /favicon.ico"})
	queries := []string{"task=" + id, "task=ffffffff", "q=hush", "plan=plan-" + id, "project=dem", "secret=" + secret}
	wrong := []string{"", "Bearer", "Bearer ", "Bearer " + secret + "x", "Basic " + secret, secret}
	for _, route := range private {
		method, path, _ := strings.Cut(strings.TrimSuffix(route, "{$}"), " ")
		request := func(query, authorization string) *http.Request {
			r := httptest.NewRequest(method, "http://localhost"+path+"?"+query, nil)
			r.Header.Set("Authorization", authorization)
			r.Header.Set("Cookie", "secret="+secret)
			return r
		}
		refusal := f.serve(request("", ""), 401)
		f.says(refusal, "Open the link that", "!Hush", "!demo", "!forge", "!"+secret)
		for _, query := range queries {
			for _, authorization := range wrong {
				f.same(route+"?"+query, f.serve(request(query, authorization), 401), refusal)
			}
		}
		admitted := httptest.NewRecorder()
		f.board.ServeHTTP(admitted, request("task="+id, "Bearer "+secret))
		f.same(route+" refuses the secret", admitted.Code == http.StatusUnauthorized, false)
		f.same(route+" sets cookies", admitted.Header().Get("Set-Cookie"), "")
	}
}

func TestBoardThatWasGivenNoSecretLetsNobodyIn(t *testing.T) {
	f := empty(t)
	f.options.Secret = ""
	f.board = board.New(f.Ledger, f.options)
	r := post("do=pause")
	r.Header.Set("Authorization", "Bearer ")
	f.serve(r, 401)
}

// secondTab opens another tab on the same server.
func (f *fixture) secondTab(w window, path string) window {
	second := window{chromium.Tab(f.t), w.server}
	second.Open(w.server.URL + path)
	return second
}

func TestOneLinkServesReloadsDeepLinksAndOtherTabs(t *testing.T) {
	f := empty(t)
	f.addMany(50)
	w := f.open("/?stage=queued")
	w.Resize(390, 600)
	w.Eval("scrollTo(0, 900); window.old = true; location.reload()")
	w.Until("!window.old && $('#list') !== null")
	f.same("after a reload", w.Eval("[scrollY, location.hash, document.cookie]"), `[900,"",""]`)

	f.secondTab(w, "/?task=00000005").shows("#task", "Chore 5")
	f.secondTab(w, "/?task=00000006#secret=an-old-one").shows("#task", "Chore 6")
	w.refreshed()
	f.same("after an old link", w.Eval("[localStorage.secret, $('#restarted').hidden]"), `["`+secret+`",true]`)
}

// prepareRestart returns a function that swaps the board for one with another secret, at the same address.
// Call prepareRestart before opening a page.
func (f *fixture) prepareRestart(newSecret string) func() {
	f.options.Secret = newSecret
	before := f.board
	after := board.New(f.Ledger, f.options)
	var restarted atomic.Bool
	f.board = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if restarted.Load() {
			after.ServeHTTP(w, r)
			return
		}
		before.ServeHTTP(w, r)
	})
	return func() { restarted.Store(true) }
}

func TestHalfTypedTextOutlastsARestartOfTheBoard(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "block:Which?")
	restart := f.prepareRestart("a-new-one")
	w := f.open("/?task=" + id)
	field, button := "#answer-note-"+id, "#answer-"+id+" button"
	draft := "[$('" + field + "').value, $('" + field + "').checkVisibility()]"
	w.Click(field)
	w.Type("Euros")
	restart()
	w.refresh()
	w.shows("#restarted", "open the new link that `openclaw fleetmind board` printed")
	w.Click(button)
	w.shows("#said", "needs its secret")
	f.same("after a refused answer", w.Eval(draft), `["Euros",true]`)

	w.Eval("location.reload()")
	w.Until("$('#locked').checkVisibility()")
	f.secondTab(w, "/#secret=a-new-one")
	w.shows("#task", "One")
	f.same("after the new link", w.Eval(draft), `["Euros",true]`)
	w.Click(button)
	w.shows("#said", "Its worker gets your answer.")
	f.same("answer", f.Task(id).UnblockedReason, "Euros")
}

func TestStepsThatAnEarlierReleaseStoredAreShownMasked(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack")
	old, next := f.Task(id), f.Task(id)
	next.Revision++
	next.Format = 3
	next.Trail = []task.Deed{{At: 1, What: "exec API_TOKEN=hunter2 make"}, {At: 2, What: "exec seed swordfi…"}}
	must(t, f.Store.Write(t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{{Old: old, New: next}}}))
	f.options.PassedValues = map[string][]string{"demo": {"swordfish"}}
	f.board = board.New(f.Ledger, f.options)
	shown := f.get("/?task="+id, 200)
	f.says(shown, "exec API_TOKEN=*** make", "exec seed ***…", "!hunter2", "!swordfi")
}

func TestProjectWithAnOpenNetworkIsNamed(t *testing.T) {
	f := empty(t)
	f.says(f.get("/", 200), "!open network")
	f.options.OpenNetwork = []string{"demo"}
	f.board = board.New(f.Ledger, f.options)
	f.says(f.get("/", 200), "Project demo has an open network")
}
