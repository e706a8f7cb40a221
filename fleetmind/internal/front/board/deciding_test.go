package board_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
)

// A person's two clicks are so far apart.
const quickGap, slowGap = 150 * time.Millisecond, 400 * time.Millisecond

// shipped adds n tasks that need a sign-off, the first of which has waited longest.
func (f *fixture) shipped(n int) (ids []string) {
	for range n {
		ids = append(ids, f.move(f.add("", "Shipped work"), "ack", "ship"))
	}
	return ids
}

// doubleClick makes its second click only once the page has some words for the first, and checks that the second sends nothing.
func (f *fixture) doubleClick(w window, selector string, gap time.Duration, said string) {
	f.t.Helper()
	w.Eval("window.sent = 0; addEventListener('submit', () => sent++)")
	w.Eval("addEventListener('click', () => (window.why = $('#ignored').textContent))")
	w.Click(selector)
	w.shows("#said", said)
	w.settled()
	w.ClickAgain(gap)
	f.same("forms sent", w.Eval("sent"), "1")
	isOnAButton := w.Eval(w.UnderMouse() + ".closest('button') !== null")
	f.same("the click is explained", w.Eval("why.includes('double click')"), isOnAButton)
}

func TestDoubleClickOnTheOverviewSignsOffOneTask(t *testing.T) {
	f := empty(t)
	ids := f.shipped(3)
	w := f.open("/")
	f.doubleClick(w, "#signoff-"+ids[0]+" button", slowGap, "is signed off")
	f.same("the next card has not slid over", w.Eval("$('#needs-cards > :first-child').id"), "need-"+ids[0])
	w.Click("#signoff-" + ids[2] + " button")
	w.shows("#said", ids[2]+" is signed off")
	f.same("the one between", f.Task(ids[1]).Stage(), task.StageSignoff)
}

func TestDoubleClickAfterANewShipLandsNothing(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.prove(id, "Work", nil)
	w := f.open("/?task=" + id)
	button, commit := "#signoff-"+id+" button", f.prove(f.move(id, "rework:Once more"), "Other work", nil)
	w.refresh()
	w.shows("#said", "has changed since you opened it")
	f.doubleClick(w, button, quickGap, nothingDone)
	f.same("stage", f.Task(id).Stage(), task.StageSignoff)
	w.shows(button, proof.Short(commit))
	w.Click(button)
	w.shows("#said", "is landing.")
}

func TestDoubleClickNeitherMarksAsMergedNorResumes(t *testing.T) {
	f := empty(t)
	id := f.shipped(1)[0]
	w := f.open("/?task=" + id)
	f.doubleClick(w, "#signoff-"+id+" button", slowGap, "is signed off")
	f.same("under the mouse", w.Eval(w.UnderMouse()+".innerText"), "Mark as merged")
	w.Open(w.server.URL)
	f.doubleClick(w, "#pause button", quickGap, "Paused.")
	f.same("stage, and paused", []any{f.Task(id).Stage(), f.options.Dir.Paused()}, []any{task.StageSignedOff, true})
}

func TestButtonThatARefreshHasJustChangedTakesNoClick(t *testing.T) {
	f := empty(t)
	w := f.open("/")
	w.Eval(
		"new MutationObserver(() => $('#pause button').click()).observe($('#pause button'), { attributeFilter: ['value'] })",
	)
	f.act("do=pause", 200)
	w.refresh()
	w.shows("#ignored", "had just changed, so nothing was done")
	f.same("paused", f.options.Dir.Paused(), true)
}

func TestNothingMovesUnderThePointerAndNewNeedsAreAnnounced(t *testing.T) {
	f := empty(t)
	late, ids := f.move(f.add("", "Ships late"), "ack"), f.shipped(3)
	w := f.open("/")
	w.Point("#signoff-" + ids[1] + " button")
	f.move(late, "ship")
	f.move(ids[0], "abandon")
	f.act("do=pause", 200) // Its notice comes in above the cards.
	w.refresh()
	w.shows("#news", "1 more task needs you.")
	f.same("under the mouse", w.Eval(w.UnderMouse()+".form.id"), "signoff-"+ids[1])
	f.same(
		"the new card, and the one that has left",
		w.Eval("[$('#needs-cards > :last-child').id, $('.stale').id]"),
		fmt.Sprintf(`["need-%s","need-%s"]`, late, ids[0]),
	)
	w.Click("#catch-up")
	w.Until("$('#need-" + ids[0] + "') === null && $('#catch-up').hidden")
}

func TestAnswerGoesOnlyToTheQuestionThatItWasTypedFor(t *testing.T) {
	for name, path := range map[string]string{"overview": "/?project=demo", "task": "/?task=0000000a"} {
		t.Run(name, func(t *testing.T) {
			f := empty(t)
			id := f.move(f.add("0000000a", "One"), "block:Keep the backups?")
			w := f.open(path)
			w.Click("#answer-note-" + id)
			w.Type("Yes")
			f.move(id, "unblock", "block:Drop the table?")
			w.refreshed()
			w.Click("#answer-" + id + " button")
			w.shows("#said", nothingDone)
			w.shows("main :is(.need)", "Drop the table?")
			f.same(
				"question and draft",
				[]string{f.Task(id).Question(), w.Eval("$('#answer-note-" + id + "').value")},
				[]string{"Drop the table?", "Yes"},
			)
			w.Click("#answer-" + id + " button")
			w.shows("#said", "Its worker gets your answer.")
		})
	}
}

func TestBlankAnswerIsRefused(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "block:Which currency?")
	w := f.open("/")
	w.Click("#answer-note-" + id)
	w.Type(" ")
	w.Click("#answer-" + id + " button")
	w.shows("#said", "The answer is empty")
	f.same("stage", f.Task(id).Stage(), task.StageBlocked)
}

func TestCardThatIsTypedInAndTextThatIsSelectedStayWhereTheyAre(t *testing.T) {
	f := empty(t)
	first := f.shipped(10)[0]
	id := f.move(f.add("", "The eleventh"), "block:Which currency?")
	w := f.open("/")
	place := func(selector string) string {
		return w.Eval("const r = $('" + selector + "').getBoundingClientRect(); [r.x, r.y].map(Math.round)")
	}
	w.Click("#answer-note-" + id)
	w.Type("Eur")
	before := place("#answer-note-" + id)
	f.pass(-24 * time.Hour) // These go to the front, and would push the card off the overview.
	f.shipped(2)
	f.pass(24 * time.Hour)
	w.refresh()
	w.shows("#news", "2 more tasks need you.")
	w.Type("os")
	f.same(
		"the field",
		[]string{place("#answer-note-" + id), w.Eval("document.activeElement.value")},
		[]string{before, "Euros"},
	)

	w.Point("h1")
	w.Eval(
		"document.activeElement.blur(); const link = $('#open-" + id + "'); link.scrollIntoView(); getSelection().selectAllChildren(link)",
	)
	before = place("#open-" + id)
	f.move(first, "rework:Again") // A column appears to the left.
	w.refreshed()
	f.same(
		"the selection",
		[]string{place("#open-" + id), w.Eval("String(getSelection())")},
		[]string{before, "The eleventh"},
	)
}

func TestEachKindOfNeedIsCountedAndTheLongestWaitIsFirst(t *testing.T) {
	f := empty(t)
	for _, id := range []string{"0000000a", "0000000b", "0000000c"} {
		f.move(f.add(id, "Asks"), "block:Which?")
	}
	f.shipped(12)
	w := f.open("/")
	w.shows("#kinds", "12 sign-offs\n3 questions")
	const firstThree, questions = "[...document.querySelectorAll('.need')].slice(0, 3).map((card) => card.id).join()", "need-0000000a,need-0000000b,need-0000000c"
	f.same("first", w.Eval(firstThree), questions)
	w.Click("#kinds .question")
	w.shows("#list h2", "3 tasks")
	f.same("the questions alone", w.Eval(firstThree), questions)
}

func TestRestartedBoardSaysWhatToOpenBeforeAnythingIsWritten(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "block:Which?")
	restart := f.prepareRestart("a-new-one")
	w := f.open("/")
	restart()
	w.refresh()
	w.shows("#restarted", "open the new link that `openclaw fleetmind board` printed")
	w.Open(w.server.URL + "/#secret=a-new-one")
	w.Until("$('#restarted').hidden && location.hash === ''")
	w.shows("#need-"+id, "Which?")
}

func TestNoticeOfALandingFollowsTheTruthAndExpires(t *testing.T) {
	f := empty(t)
	fails, lands := f.inRepo("0000000a"), f.inRepo("0000000b")
	f.prove(fails, "Work", nil)
	f.prove(lands, "Work", nil)
	must(t, os.Remove(f.options.Dir.Path("running.json")))
	w := f.open("/")
	w.Click("#signoff-" + fails + " button")
	w.shows("#said.warning", "has not landed. No gateway is running")
	must(t, f.options.Dir.Announce(nil, f.Team))
	w.refresh()
	w.shows("#said:not(.done, .warning)", "is landing.")
	f.update(
		fails,
		task.RecordProof(
			proof.Proof{Commit: f.Task(fails).Change.Commit, Problem: "The work conflicts with main."},
			task.Rules{},
		),
	)
	w.refresh()
	w.shows("#said.warning", "did not land. It is back with forge. Sent back: The work conflicts with main.")

	w.Click("#signoff-" + lands + " button")
	w.shows("#said", lands+" is landing.")
	f.land(lands)
	w.refresh()
	w.shows("#said.done", "has landed as")
	w.Eval("$('#said').getAnimations()[0].finish()") // Its time runs out.
	w.Until("$('#said').hidden")
}

func TestCreateWhoseReplyIsLostMakesOneTaskWhenItIsSentAgain(t *testing.T) {
	f := empty(t)
	var lose atomic.Bool
	served := f.board
	f.board = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost && lose.Load() {
			served.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		served.ServeHTTP(w, r)
	})
	w := f.open("/?new=1")
	w.Click("#new-done")
	w.Type("The totals add up")
	lose.Store(true)
	w.Click("#create button")
	w.shows("#said", "did not answer")
	lose.Store(false)
	w.Eval("location.reload()")
	w.Until("$('#said').hidden && $('#new-done').value !== ''")
	w.Click("#create button")
	w.shows("#said", "already exists")
	f.same("tasks", len(f.get("/", 200).tasks()), 1)
}
