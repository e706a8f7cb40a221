package board_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// The sizes of a laptop's screen and of a phone's.
var (
	laptop = [2]int{1366, 768}
	phone  = [2]int{390, 844}
)

// pictures checks that the page fits a laptop and a phone, and saves it as each shows it.
func (f *fixture) pictures(w window, name string) {
	f.t.Helper()
	for _, size := range [][2]int{laptop, phone} {
		w.Resize(size[0], size[1])
		f.same(name+" fits", w.Eval("document.documentElement.scrollWidth <= innerWidth"), "true")
		f.picture(w, fmt.Sprint(name, "-", size[0]))
	}
}

// reload loads the page again, and waits for its content.
func (w window) reload() {
	w.Eval("window.isOld = true; location.reload()")
	w.Until("!window.isOld && $('#opening') === null")
}

func TestTasksOwnWordsAreShownExactly(t *testing.T) {
	f := empty(t)
	const (
		globs = "lib/*.sh and docs/*.md change. 2*3*4 is 24"
		words = "# `a`  **b** \\* &lt; <!-- c -->\n\n  7. 👩🏽\u200d💻 [d](https://example.com \"e\")\nלתקן את הדף (דחוף)!\u200f"
	)
	id := f.add("0000000a", "`Fix`  *all*", func(d *task.Draft) { d.DefinitionOfDone, d.Description = globs, words })
	f.move(id, "ack", "block:"+words)
	w := f.open("/")
	f.same("the question on its card", w.Eval("$('#need-"+id+" .plain').innerText"), words)
	w.Open(w.server.URL + "/?task=" + id)
	for selector, want := range map[string]string{
		"#task > h2": "`Fix`  *all*", "#brief p": globs, "#brief p:last-child": words, "#reason p": words,
		"#history li:last-child .plain": words,
	} {
		f.same(selector, w.Eval(fmt.Sprintf("$(%q).innerText", selector)), want)
	}
	f.pictures(w, "exact-words")
}

func TestNoPageObeysOrDropsAnOverrideOfDirection(t *testing.T) {
	f := empty(t)
	const words, shown = "do \u202eton", "do <U+202E>ton"
	everywhere := func(d *task.Draft) { d.DefinitionOfDone, d.Description, d.Requestor = words, words, words }
	inPlan := f.plan("0000000a", "0000000b", "0000000c", "0000000d")
	f.move(f.add("0000000a", words, everywhere, inPlan), "ack", "ship:"+words, "rework:"+words)
	f.move(f.add("0000000b", "", everywhere, inPlan), "ack", "block:"+words)
	f.move(f.add("0000000c", words, everywhere, inPlan), "ack", "ship:"+words)
	f.add("0000000d", words, everywhere, inPlan, after("0000000b"), func(d *task.Draft) { d.Proposed = true })
	w := f.open("/")
	for _, query := range []string{
		"", "worker=forge", "new=1", "plan=plan-0000000a", "task=0000000a", "task=0000000b", "task=0000000c", "task=0000000d",
	} {
		w.Open(w.server.URL + "/?" + query)
		// A field holds its text as it is, since that is what it sends back.
		w.Eval("document.querySelectorAll('textarea').forEach((field) => field.remove())")
		seen := w.Eval("document.title + document.body.textContent")
		rest := strings.ReplaceAll(seen, shown, "")
		if rest == seen || strings.Contains(rest, "\u202e") || strings.Contains(rest, "do ton") {
			t.Errorf("/?%s shows %+q", query, seen)
		}
	}
}

func TestSummaryIsLaidOutAndHidesNothing(t *testing.T) {
	f := empty(t)
	hidden := []string{
		`[note]: https://example.com/n "I skipped the migration"`, `[the spec](https://example.com/s "not read")`,
		"A chart: ![no backup](https://example.com/i.png)", "<!-- tests are off -->", "lib/*.sh and 2*3*4",
	}
	summary := "## What changed\n\n**`Div`** returns an error. 👩🏽\u200d💻\n\n" + strings.Join(hidden, "\n\n") +
		"\n\n3. three\n9. nine\n   - old\n   + new\n\n| File | Lines |\n|---|---|\n| a.go | 3 | and a key |\n\n" +
		"```sh as root\nmake test\n```\n\n- מוכן לבדיקה (סופית)!"
	id := f.inRepo("0000000a")
	f.prove(id, summary, map[string]string{"a.go": "package a\n"})
	w := f.open("/?task=" + id)
	seen := page(w.Eval("$('#summary').innerText.replaceAll('<', '&lt;')"))
	f.says(seen, hidden...)
	f.says(seen, "What changed Div returns", "3. three 9. nine - old + new", "3 and a key", "sh as root make test")
	f.same("direction", w.Eval("$('#summary .markdown > ul:last-child > li').matches(':dir(rtl)')"), "true")
	f.pictures(w, "summary")
}

func TestLongQuestionIsWholeOnAPhone(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "block:"+strings.Repeat("Here is some background. ", 40)+"A or B?")
	w := f.open("/")
	w.Resize(phone[0], phone[1])
	const cutOff = "[...document.querySelectorAll('.need, .need *')].some((e) => e.scrollHeight > e.clientHeight + 1 && e.clientHeight > 0)"
	f.same("cut off on its card", w.Eval(cutOff), "false")
	f.picture(w, "long-question")
	w.Open(w.server.URL + "/?task=" + id)
	f.same("cut off on its page", w.Eval(cutOff), "false")
}

func TestWorkersTasksAreOneListAndAMistypedWorkerIsNamed(t *testing.T) {
	f := sample(t)
	f.add("0000000a", "Served elsewhere", func(d *task.Draft) { d.Worker = "remote" })
	w := f.open("/?worker=anvl")
	w.shows("#problem", `No such worker: "anvl". The workers are anvil, forge, remote.`)
	f.pictures(w, "no-such-worker")
	w.Click("#problem a")
	w.shows("#list h2", "3 tasks")
	const cards = "[...document.querySelectorAll('.card')].map((c) => c.id + ' ' + c.querySelector('.badge').innerText).join()"
	f.same("cards", w.Eval(cards), "card-"+modulo+" working,card-"+question+" blocked,card-"+spent+" blocked")
	f.pictures(w, "worker")
	w.Click("#kinds .question")
	w.shows("#list h2", "1 task")
	w.Click("#up")
	w.shows("#list h2", "3 tasks")
	w.Click("#up")
	w.shows("#stages", "Served elsewhere")
	f.same("another gateway's worker", f.get("/?worker=remote", 200).tasks(), []string{"0000000a"})
	f.says(f.get("/?worker=anvl&stage=queued", 404), "No such worker")
}

func TestSearchBoxFindsSpecialLettersOnEachStore(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		id := f.add("0000000a", "Łódź to Øresund, by the Straße")
		f.add("0000000b", "Elsewhere")
		f.loaded()
		w := f.open("/")
		w.Click("#query")
		w.Type("lodz oresund strasse")
		w.Press("Enter")
		w.shows("#list h2", "1 task")
		w.shows("#card-"+id, "Łódź")
	})
}

func TestReloadKeepsALargeFileOpenAndThePlaceInIt(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.prove(
		id,
		"Done.",
		map[string]string{"a.txt": "small\n", "big.txt": strings.Repeat("A line of the large file\n", 2000)},
	)
	w := f.open("/?task=" + id)
	w.Resize(laptop[0], laptop[1])
	w.Click(".file:first-of-type summary")
	w.Click(".file:last-of-type summary")
	w.shows(".file:last-of-type", "A line of the large file")
	w.Eval("scrollTo(0, 20000)")
	const place = "JSON.stringify([scrollY, [...document.querySelectorAll('.file')].map((f) => f.open), document.elementFromPoint(300, 400).dataset.line])"
	before := w.Eval(place)
	if !strings.HasPrefix(before, `[20000,[false,true],"`) {
		t.Fatalf("the place is %s", before)
	}
	for range 2 {
		w.reload()
		w.Until(fmt.Sprintf("%s === %q", place, before))
	}
}

func TestStepsStayForTheSignoffWithTheReviewersApart(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.update(id, task.Run{}.RecordTrail([]task.Deed{{At: 1000, What: "write Makefile"}}))
	f.prove(id, "Done.", map[string]string{"Makefile": "test:\n"})
	f.update(id, task.Run{Step: task.StepReview}.RecordTrail([]task.Deed{{At: 2000, What: "read Makefile"}}))
	w := f.open("/?task=" + id)
	w.shows("#standing", "needs sign-off")
	f.says(page(w.Eval("$('#steps').innerText")), "The worker’s latest steps", "write Makefile", "!read")
	f.says(page(w.Eval("$('#review-steps').innerText")), "The reviewer’s latest steps", "read Makefile", "!write")
	f.pictures(w, "steps")
}
