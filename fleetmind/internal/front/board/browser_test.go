package board_test

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/browser"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
)

var screenshots = flag.String("screenshots", "", "write pictures of the board into the folder at this absolute path")

// The tests share a Chromium, which starts when the first needs it.
var (
	chromium      *browser.Browser
	startChromium = sync.OnceValue(func() (err error) {
		chromium, err = browser.Start(context.Background())
		return err
	})
)

func TestMain(m *testing.M) {
	status := ledgertest.Run(m)
	if chromium != nil {
		chromium.Close()
	}
	os.Exit(status)
}

// window is a tab on a board's server.
type window struct {
	*browser.Tab
	server *httptest.Server
}

// open shows a page to someone who has the secret.
func (f *fixture) open(path string) window {
	must(f.t, startChromium())
	w := window{chromium.Tab(f.t), httptest.NewServer(f.board)}
	f.t.Cleanup(w.server.Close)
	w.Open(w.server.URL + path + "#secret=" + secret)
	return w
}

// Open goes to an address, and waits until the page has its content or has been refused it.
func (w window) Open(url string) {
	w.Tab.Open(url)
	w.Until("$('#opening') === null")
}

// shows waits for an element to have some words.
func (w window) shows(selector, words string) {
	w.Until(fmt.Sprintf("$(%q).innerText.includes(%q)", selector, words))
}

// refresh does what coming back to the tab does, so that a test need not wait for the next refresh.
func (w window) refresh() { w.Eval("document.dispatchEvent(new Event('visibilitychange'))") }

// refreshed refreshes, and waits until the page has been given the answer.
func (w window) refreshed() { w.Eval("import('/assets/refresh.js').then((m) => m.refresh())") }

// stopRefreshing has the page take itself for hidden, so that it shows nothing of a change that takes several writes
// until the test calls refreshed.
func (w window) stopRefreshing() {
	w.Eval("void Object.defineProperty(document, 'hidden', { value: true })")
	w.refreshed()
}

// settled waits until every button takes a click.
func (w window) settled() {
	w.Until("[...document.querySelectorAll('button')].every((b) => b.getAnimations().length === 0)")
}

func (w window) inSight(selector string) string {
	return w.Eval(
		fmt.Sprintf(
			"const r = $(%q).getBoundingClientRect(); r.height > 0 && r.top >= 0 && r.bottom <= innerHeight",
			selector,
		),
	)
}

func TestRefreshKeepsSelectionScrollFocusAndHalfTypedText(t *testing.T) {
	f := sample(t)
	w := f.open("/")
	w.Resize(1280, 400)
	w.Click("#answer-note-" + question)
	w.Type("With VAT, unless")
	w.Eval(`scrollTo(0, 150); window.touched = [];
		new MutationObserver((changes) => touched.push(...changes)).observe($("#stage-merged"), { subtree: true, childList: true, attributes: true, characterData: true })`)
	const state = "[scrollY, document.activeElement.id, $('#answer-note-" + question + "').value, String(getSelection()), touched.length]"
	f.Tamper(question, func(r *task.Record) { r.Project = "norway" })
	w.shows("#need-"+question, "norway") // The refresh comes by itself.
	w.Type(" they are a firm")
	f.same("while typing", w.Eval(state), `[150,"answer-note-`+question+`","With VAT, unless they are a firm","",0]`)

	w.Eval(
		"$('#open-" + modulo + "').focus({ preventScroll: true }); getSelection().selectAllChildren($('#open-" + modulo + "'))",
	)
	f.Do("7a6e2c48", task.Ack)
	w.refresh()
	w.shows("#stage-working h2", "3")
	f.same(
		"while reading",
		w.Eval(state),
		`[150,"open-`+modulo+`","With VAT, unless they are a firm","Add a modulo operator",0]`,
	)
}

func TestClosingATaskGoesBackToWhereOneWas(t *testing.T) {
	f := empty(t)
	f.addMany(50)
	w := f.open("/?q=chore")
	w.Resize(390, 600)
	const link, place = "#open-00000005", "[location.search, document.activeElement.id, Math.round($('#open-00000005').getBoundingClientRect().top), scrollY > 0]"
	for _, leave := range []func(){func() { w.Press("Escape") }, func() { w.Click("#close") }} {
		w.Eval("$('" + link + "').focus()")
		before := w.Eval(place)
		w.Press("Enter")
		w.shows("#task", "Chore 5")
		f.add("", "Chore that is new")
		leave()
		w.shows("#list", "Chore that is new")
		f.same("place", w.Eval(place), before)
	}
}

func TestNoticeIsInSightWhenTheServerStops(t *testing.T) {
	f := empty(t)
	f.addMany(50)
	w := f.open("/?stage=queued")
	w.Resize(390, 600)
	w.Eval("scrollTo(0, 1500)")
	w.server.Close()
	w.refresh()
	w.shows("#offline", "stopped answering")
	f.same(
		"in sight, and the page as it stood",
		[]string{w.inSight("#offline"), w.Eval("[scrollY, document.querySelectorAll('.card').length]")},
		[]string{"true", "[1500,50]"},
	)
}

func TestLedgerThatFailsUnderAnOpenTaskLeavesItAndItsDraft(t *testing.T) {
	f := onDynamo(t)
	id := f.move(f.add("0000000a", "One"), "block:Which currency?")
	w := f.open("/?task=" + id)
	w.Click("#answer-note-" + id)
	w.Type("Euros")
	f.Table.Inject(func(moto.Request) moto.Fault { return moto.Deny })
	w.Click("#answer-" + id + " button")
	w.shows("#said", "AccessDenied")
	w.shows("#offline", "The ledger cannot be read")
	f.Table.Inject(nil)
	w.Click("#answer-" + id + " button")
	w.shows("#said", "Its worker gets your answer.")
	f.same("answer", f.Task(id).UnblockedReason, "Euros")
}

func TestWorkIsSentBackAndCreatedByKeyboardAlone(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "Round refunds"), "ack", "ship")
	w := f.open("/")
	f.same("the address, with the secret taken out", w.Eval("location.href"), w.server.URL+"/")
	tabTo := func(selector string) {
		for i := 0; w.Eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) != "true"; i++ {
			if w.Press("Tab"); i == 30 {
				t.Fatal("Tab does not reach " + selector)
			}
		}
	}
	w.Press("/")
	w.Type("refund")
	w.Press("Enter")
	w.shows("#list", "1 task")
	tabTo("#open-" + id)
	w.Press("Enter")
	w.shows("#task", "Round refunds")
	tabTo("#rework-" + id + " summary")
	w.Press("Enter")
	w.Press("Tab")
	w.Type("Round half to even")
	f.spend(id, 1234)
	w.refresh()
	w.shows("#task", "1,234 tokens")
	w.Press("Tab")
	w.settled()
	w.Press("Enter")
	w.shows("#said", "is back with forge")
	f.same("reason", f.Task(id).ReworkReason, "Round half to even")

	tabTo("#new")
	w.Press("Enter")
	w.Until("document.activeElement.id === 'new-title'")
	w.Press("Tab")
	w.Type("The totals add up")
	tabTo("#create button")
	w.Press("Enter")
	w.shows("#task", "The totals add up")
	w.shows("#said", "is delegated to anvil")
}

func TestOnlyThePageThatHasTheSecretReadsAndActs(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack", "ship")
	w := f.open("/")
	w.shows("#need-"+id, "One")
	w.Eval("localStorage.clear()")
	w.Open(w.server.URL + "/?project=demo")
	w.shows("#locked", "Open the link that openclaw fleetmind board printed")
	f.says(page(w.Eval("document.body.innerHTML")), "!One", "!demo")
	f.picture(w, "locked")

	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	w.Open(other.URL)
	sent := w.Eval(
		fmt.Sprintf(
			`fetch(%q, { method: "POST", headers: { Authorization: "Bearer %s" }, body: new URLSearchParams("do=pause") }).then(() => true, () => false)`,
			w.server.URL+"/act",
			secret,
		),
	)
	f.same("from another origin", []any{sent, f.options.Dir.Paused()}, []any{"false", false})
}

func TestTextIsShownWholeRightAndAsText(t *testing.T) {
	f := empty(t)
	const markup, hebrew = `<img src=x onerror="document.title='run'"><script>document.title='run'</script></main>`, "לתקן את דף הכניסה (דחוף)!"
	long := strings.Repeat("A long title, ", 40) + strings.Repeat("x", 200)
	f.move(f.add("0000000a", markup, in(`"><b>`)), "block:"+markup)
	f.add("0000000b", hebrew)
	w := f.open("/")
	w.Resize(390, 800)
	f.add("0000000c", long)
	w.refresh()
	w.shows("#open-0000000c", long)
	f.same("the long title has three lines", w.Eval("$('#open-0000000c').offsetHeight < 70"), "true")
	f.same(
		"markup",
		w.Eval("$('#open-0000000a').innerText + document.querySelectorAll('img, b, body script').length"),
		markup+"0",
	)
	f.same(
		"layout",
		w.Eval(
			"[$('#open-0000000b').matches(':dir(rtl)'), $('#open-0000000c').matches(':dir(rtl)'), document.documentElement.scrollWidth <= 390]",
		),
		"[true,false,true]",
	)
	w.Open(w.server.URL + "/?task=0000000a")
	f.same(
		"the task",
		w.Eval("$('#reason').innerText + document.querySelectorAll('img, b, body script').length"),
		markup+"0",
	)
}

func TestLongQuestionCanBeReadToItsEndAndStretchesNoOtherCard(t *testing.T) {
	f := empty(t)
	long := f.move(f.add("0000000a", "One"), "block:"+strings.Repeat("Here is some background. ", 300)+"A or B?")
	short := f.move(f.add("0000000b", "Two"), "block:C or D?")
	w := f.open("/")
	w.shows("#need-"+long, "A or B?")
	f.same(
		"it scrolls",
		w.Eval(
			"const box = $('#need-"+long+" .long'); box.scrollTop = 50; [box.scrollTop, getComputedStyle(box).overflowY]",
		),
		`[50,"auto"]`,
	)
	f.same(
		"heights",
		w.Eval(
			fmt.Sprintf(
				"const [a, b] = [$('#need-%s').offsetHeight, $('#need-%s').offsetHeight]; [a < 450, b < a]",
				long,
				short,
			),
		),
		"[true,true]",
	)
}

func TestEditClearsOneFieldSetsAnotherAndLeavesTheRest(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	_, err := f.Move(t.Context(), id, task.Move{Action: task.Update, Edit: task.Edit{Description: new("Old words")}})
	must(t, err)
	w := f.open("/?task=" + id)
	w.Click("#update-" + id + " summary")
	w.Eval("$('#update-description-" + id + "').select(); document.execCommand('delete')")
	w.Click("#update-paths-" + id)
	w.Type("src/*.{go,md}, docs/**")
	w.Click("#update-" + id + " button")
	w.shows("#said", "Its worker gets the change.")
	got := f.Task(id)
	f.same(
		"task",
		[]any{got.Description, got.DefinitionOfDone, got.Paths},
		[]any{"", "It works.", []string{"src/*.{go,md}", "docs/**"}},
	)
}

// glance saves what is on the screen, if pictures are asked for.
func (f *fixture) glance(w window, name string) {
	if *screenshots != "" {
		must(f.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), w.Screenshot(), 0o600))
	}
}

// picture saves the whole page, if pictures are asked for. The screen grows for that, so that the bar is at its foot.
func (f *fixture) picture(w window, name string) {
	if *screenshots == "" {
		return
	}
	var width, height, whole int
	sizes := w.Eval("[innerWidth, innerHeight, document.documentElement.scrollHeight].join(' ')")
	_, err := fmt.Sscan(sizes, &width, &height, &whole)
	must(f.t, err)
	w.Resize(width, whole)
	f.glance(w, name)
	w.Resize(width, height)
}

func TestBoardFitsAPhoneAndADeskInLightAndDark(t *testing.T) {
	f := sample(t)
	w := f.open("/?new=1")
	w.SetTimezone("Asia/Tokyo")
	// These are the elements that stick out of the screen, or hide some of what they hold.
	const misfits = `[...document.querySelectorAll("body *:not(svg *, .clamp, .skip)")].filter((e) => e.checkVisibility() &&
		(e.getBoundingClientRect().right > innerWidth || getComputedStyle(e).overflowY !== "visible" && e.scrollHeight > e.clientHeight + 1)).map((e) => e.outerHTML.slice(0, 80))`
	for _, view := range [][2]string{{"overview", "/"}, {"new", "/?new=1"}, {"plan", "/?plan=plan-" + parser}, {"task", "/?task=" + divide}} {
		w.Open(w.server.URL + view[1])
		for _, screen := range []struct {
			width              int
			scheme, background string
		}{{1360, "light", "rgb(244, 245, 247)"}, {1920, "dark", "rgb(20, 23, 28)"}, {390, "light", "rgb(244, 245, 247)"}, {390, "dark", "rgb(20, 23, 28)"}} {
			name := fmt.Sprint(view[0], "-", screen.width, "-", screen.scheme)
			w.Resize(screen.width, 800)
			w.Prefer(screen.scheme)
			f.same(
				name,
				w.Eval(misfits)+w.Eval("getComputedStyle(document.body).backgroundColor"),
				"[]"+screen.background,
			)
			f.picture(w, name)
		}
	}
	f.same("the history has the screen's width", w.Eval("$('#history > ol > li').clientWidth > 300"), "true")
	w.Click("#rework-" + divide + " summary")
	f.same("so has the box for sending back", w.Eval("$('#rework-note-"+divide+"').offsetWidth > 350"), "true")
	f.picture(w, "send-back")
	f.same("local time", w.Eval("$('#history time').innerText"), "14 Mar 2030, 00:14")
	f.same(
		"fetched from elsewhere",
		w.Eval("performance.getEntriesByType('resource').filter((r) => !r.name.startsWith(origin))"),
		"[]",
	)
}
