package board_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
)

// A person who decides on purpose leaves at least this long between two presses.
const deliberateGap = 700 * time.Millisecond

// dozen opens a board with twelve sign-offs on a laptop's screen.
func dozen(t *testing.T) (f *fixture, w window, ids []string) {
	f = empty(t)
	for i := range 12 {
		id := f.add("", fmt.Sprint("Round the prices of list ", i+1))
		ids = append(
			ids,
			f.move(id, "ack", "ship:Prices are rounded half to even now, and a test shows it for each currency."),
		)
	}
	w = f.open("/")
	w.Resize(1366, 768)
	return f, w, ids
}

func signoffButton(id string) string { return "#signoff-" + id + " button" }

// stages counts some tasks by their stage.
func (f *fixture) stages(ids []string) map[task.Stage]int {
	counts := map[task.Stage]int{}
	for _, id := range ids {
		counts[f.Task(id).Stage()]++
	}
	return counts
}

const (
	cardPlaces = `[...document.querySelectorAll("[data-asks]")].map((card) => card.getBoundingClientRect()).map((r) => [r.x, r.y])`
	// unreachable counts the buttons of the cards that are out of sight, or under something else.
	unreachable = `[...document.querySelectorAll("[data-asks]:not(:has(.decided)) button")].filter((button) => {
		const r = button.getBoundingClientRect();
		return [r.top + 1, r.bottom - 1].some((y) => !button.contains(document.elementFromPoint(r.x + r.width / 2, y)));
	}).length`
)

func TestDozenSignoffsByMouseMoveNothingAndCoverNothing(t *testing.T) {
	f, w, ids := dozen(t)
	places := w.Eval(cardPlaces)
	for i, id := range ids {
		w.Click(signoffButton(id))
		w.shows("#said", id+" is signed off")
		w.shows("#need-"+id+" .outcome", id+" is signed off")
		if i == 4 {
			f.glance(w, "queue-1366")
			w.SkipTime(time.Hour)
			w.Point("#notices")
			w.refreshed()
		}
		f.same(fmt.Sprint("after ", i+1), []string{w.Eval(cardPlaces), w.Eval(unreachable)}, []string{places, "0"})
		f.same("a space bar would press a button", w.Eval("document.activeElement.matches('button')"), "false")
	}
	f.same("stages", f.stages(ids), map[task.Stage]int{task.StageSignedOff: 12})
	w.Click("#catch-up")
	w.shows("#needs", "No task needs you.")
	w.Until("$('[data-asks]') === null && $('#catch-up').hidden")
}

func TestSignoffsByKeyboardTakeOneKeyEach(t *testing.T) {
	f, w, ids := dozen(t)
	w.Eval("$('" + signoffButton(ids[0]) + "').focus()")
	for i, id := range ids[:3] {
		w.PressEnterAfter(deliberateGap, false)
		w.shows("#said", id+" is signed off")
		f.same("the focus", w.Eval("document.activeElement.form.id"), "signoff-"+ids[i+1])
		w.settled()
	}
	w.PressEnterAfter(quickGap, false)
	w.shows("#ignored", "counted as a double click")
	w.PressEnterAfter(deliberateGap, true)
	w.shows("#ignored", "held down")
	f.same("stages", f.stages(ids), map[task.Stage]int{task.StageSignedOff: 3, task.StageSignoff: 9})
	w.Press("c")
	w.Until("$('#need-" + ids[0] + "') === null")
	f.same("the focus after catching up", w.Eval("document.activeElement.form.id"), "signoff-"+ids[3])
}

func TestSignoffsByTouchBringTheNextCardIntoReach(t *testing.T) {
	f, w, ids := dozen(t)
	w.Resize(390, 700)
	w.UseTouch()
	for _, id := range ids[:6] {
		w.Tap(signoffButton(id))
		w.shows("#said", id+" is signed off")
	}
	f.glance(w, "queue-390")
	f.same("stages", f.stages(ids), map[task.Stage]int{task.StageSignedOff: 6, task.StageSignoff: 6})
}

func TestNextLeadsThroughAllThatNeedsAPersonAndBackToWhatWasPassedOver(t *testing.T) {
	f := empty(t)
	ids := f.shipped(2)
	proposal, _ := f.propose(0xa0, 1)
	w := f.open("/?project=demo")
	next := func(query string) {
		w.Press("n")
		w.Until(fmt.Sprintf("location.search === %q && $('#close') !== null", query))
	}
	next("?project=demo&task=" + ids[0])
	next("?project=demo&task=" + ids[1])
	w.Click(signoffButton(ids[1]))
	w.shows("#said", "is signed off")
	next("?project=demo&plan=" + proposal)
	w.Click("#start-" + proposal + " button")
	w.shows("#said", "is running")
	next("?project=demo&task=" + ids[0])
	w.Click("#next")
	w.shows("#news", "Nothing else needs you.")
}

func TestNothingMovesUnderAPointerHoweverLongItRests(t *testing.T) {
	f, w, ids := dozen(t)
	w.Point(signoffButton(ids[5]))
	w.SkipTime(8 * time.Hour)
	f.pass(-24 * time.Hour) // These go to the front.
	f.shipped(2)
	f.pass(24 * time.Hour)
	f.move(ids[0], "abandon")
	w.refreshed()
	f.same("under the mouse", w.Eval(w.UnderMouse()+".form.id"), "signoff-"+ids[5])
	w.Click(signoffButton(ids[5]))
	w.shows("#said", ids[5]+" is signed off")
}

func TestNothingMovesUnderAPointerWhenSomethingAboveItGoes(t *testing.T) {
	f, w, ids := dozen(t)
	f.act("do=pause", 200)
	w.refreshed()
	w.Point(signoffButton(ids[1]))
	places := w.Eval(cardPlaces)
	f.act("do=resume", 200)
	w.refreshed()
	f.same("the warning, and the cards", []string{w.Eval("$('#paused')"), w.Eval(cardPlaces)}, []string{"null", places})
	w.Point("h1")
	w.refreshed()
	f.same("the gap once the mouse has left", w.Eval("getComputedStyle($('main')).paddingTop"), "0px")
}

func TestButtonsOfAnOpenTaskKeepTheirPlacesUnderAPointer(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack")
	w := f.open("/?task=" + id)
	w.Point("#update-" + id + " summary")
	w.SkipTime(time.Hour)
	f.move(id, "ship")
	w.refreshed()
	f.same("under the mouse", w.Eval(w.UnderMouse()+".innerText"), "Edit")
	w.Click(signoffButton(id))
	w.shows("#said", "is signed off")
}

func TestListThatOnlyHasTheFocusCatchesUpAfterAMinute(t *testing.T) {
	f := empty(t)
	ids := f.shipped(2)
	w := f.open("/")
	w.Eval("$('" + signoffButton(ids[1]) + "').focus()")
	w.SkipTime(-time.Hour) // However slow the machine is, no minute has passed.
	f.move(ids[0], "abandon")
	const cards = "document.querySelectorAll('[data-asks]').length"
	w.refreshed()
	f.same("at first", w.Eval(cards), "2")
	w.SkipTime(time.Hour + 61*time.Second)
	w.refreshed()
	f.same("after a minute", w.Eval(cards), "1")
}
