package board_test

import (
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

const nothingDone = "Nothing was done, because task"

func TestEveryFormOnATaskIsRefusedOnceTheTaskHasChanged(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		id := f.move(f.add("0000000a", "One"), "ack")
		seen := f.get("/?task="+id, 200).part("actions").hidden()
		before := f.Task(f.move(id, "ship"))
		for _, form := range []string{
			"abandon", "reassign&worker=anvil", "update&done=Other", "answer&note=Yes", "signoff", "merge",
			"rework&note=No", "allow&note=rates.test", "undo",
		} {
			f.says(f.act("do="+form+"&"+seen, 409), nothingDone, "It needs sign-off. Last move: Shipped by forge.")
			f.says(f.act("do="+form+"&version=&task="+id, 400), "The form must name the version")
		}
		f.same("task", f.Task(id), before)
	})
}

func TestBusyTaskCanBeAbandonedAndOneThatHasShippedCannot(t *testing.T) {
	t.Parallel()
	ledgertest.Each(t, func(t *testing.T, l *ledgertest.Fixture) {
		f := on(t, l)
		busy, ships := f.add("0000000a", "Busy"), f.move(f.add("0000000b", "Ships"), "ack")
		w := f.open("/?task=" + busy)
		w.Click("#abandon-" + busy + " summary")
		f.spend(f.move(busy, "ack"), 5000)
		f.update(busy, task.Run{Step: task.StepWork}.RecordTrail([]task.Deed{{At: 1, What: "exec make"}}))
		w.refreshed()
		w.Click("#abandon-" + busy + " button")
		w.shows("#said", "is abandoned")

		w.Open(w.server.URL + "/?task=" + ships)
		w.Click("#abandon-" + ships + " summary")
		f.move(ships, "ship")
		w.refreshed() // The form keeps the version that it was opened on.
		w.shows("#said", "This has changed since you opened it.")
		w.Click("#abandon-" + ships + " button")
		w.shows("#said.bad", nothingDone)
		f.same("stage", f.Task(ships).Stage(), task.StageSignoff)
		w.Click("#abandon-" + ships + " button")
		w.shows("#said", "is abandoned")
	})
}

func TestSaveOverANewerEditIsRefusedAndKeepsWhatWasTyped(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	w := f.open("/?task=" + id)
	field, save := "#update-description-"+id, "#update-"+id+" button"
	w.Click("#update-" + id + " summary")
	w.Click(field)
	w.Type("My words")
	theirs := task.Edit{Description: new("The PM's words"), DefinitionOfDone: new("The PM's terms")}
	_, err := f.Move(t.Context(), id, task.Move{Action: task.Update, Edit: theirs})
	must(t, err)
	w.Eval("window.old = true; location.reload()") // The draft still belongs to the version that it was written to.
	w.Until("!window.old && $('#task') !== null")
	w.Click(save)
	w.shows("#said.bad", "Last move: Edited by")
	w.shows("#brief", "The PM's words")
	typed := w.Eval("[$('" + field + "').value, $('" + field + "').checkVisibility()]")
	f.same(
		"typed, and stored",
		[]string{typed, f.Task(id).Description},
		[]string{`["My words",true]`, "The PM's words"},
	)

	w.Click(save)
	w.shows("#said", "Its worker gets the change.")
	got := f.Task(id)
	f.same("saved", []string{got.Description, got.DefinitionOfDone}, []string{"My words", "The PM's terms"})
}

func TestCatchingUpTakesTheNewWorkAsSeen(t *testing.T) {
	f := empty(t)
	id := f.shipped(1)[0]
	w := f.open("/?task=" + id)
	f.move(id, "rework:Again", "ship:Other work")
	w.refreshed()
	w.shows("#said", "press Catch up")
	w.Click("#catch-up")
	w.Until("$('#catch-up').hidden")
	w.Click(signoffButton(id))
	w.shows("#said", "is signed off")
}

func TestFormsSayFirstThatTheyDiscardShippedWork(t *testing.T) {
	f := sample(t)
	f.says(f.get("/?task="+modulo, 200).part("actions"), "Save", "!discards", "!send back")
	f.says(f.get("/?task="+question, 200).part("update-"+question), "Saving wakes anvil")
	f.says(f.get("/?task="+divide, 200).part("reassign-"+divide), "Reassigning discards its proof")
	w := f.open("/?task=" + divide)
	w.Resize(1366, 768)
	w.Click("#update-" + divide + " summary")
	w.shows("#update-"+divide, "Saving discards its proof, its review and any sign-off, and forge works on it again.")
	w.shows("#update-"+divide+" button", "Save and send back")
	f.glance(w, "edit-shipped")
}

func TestRefusedSignoffStaysOnItsCard(t *testing.T) {
	f := empty(t)
	again, other := f.inRepo("0000000a"), f.inRepo("0000000b")
	commit := f.prove(again, "Work", nil)
	f.prove(other, "Work", nil)
	w := f.open("/")
	w.Resize(1366, 768)
	w.Click(signoffButton(other))
	w.shows("#said", "is landing.")
	w.Point(signoffButton(again))
	f.ship(f.move(again, "rework:Once more"), "Other work", task.Content{Commit: commit})
	w.Click(signoffButton(again))
	w.shows("#said.bad", nothingDone)

	f.land(other)
	w.Click("#query")
	w.SkipTime(time.Hour)
	w.refreshed()
	w.Eval("document.getAnimations().filter((a) => a.effect.target.id !== 'news').forEach((a) => a.finish())")
	w.shows("#need-"+again+" .refused", "It is checking. Last move: Shipped by forge.")
	w.shows("#need-"+other+" .decided.done", "has landed as")
	w.shows("#news", "has landed as")
	f.same("the refusal is in the bar", w.inSight("#said.bad"), "true")
	f.glance(w, "refused-1366")
	w.Resize(390, 700)
	f.glance(w, "refused-390")
}

func TestEveryFormOnAPlanIsRefusedOnceThePlanHasChanged(t *testing.T) {
	f := sample(t)
	id := "plan-" + parser
	seen := f.get("/?plan="+id, 200).part("actions").hidden()
	f.spend(modulo, 1000)
	f.same("after spending", f.get("/?plan="+id, 200).part("actions").hidden(), seen)
	f.land(f.move(divide, "signoff"))
	for _, form := range []string{"abandon", "undo", "raise&cost=9"} {
		f.says(f.act("do="+form+"&"+seen, 409), "The plan has changed since you saw it, so nothing was done")
	}
	v, err := f.Plan(t.Context(), id)
	must(t, err)
	f.same(
		"abandoned, raised or undone",
		[]bool{v.Abandoned != nil, v.Budget.IsSet(), f.Task(parser).UndoneBy != ""},
		[]bool{false, false, false},
	)
}

func TestUndoIsFollowedUntilItLandsAndItsTaskIsThenUndone(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.prove(id, "Work", nil)
	f.land(f.move(id, "signoff"))
	w := f.open("/?task=" + id)
	w.Click("#undo-" + id + " summary")
	w.Click("#undo-" + id + " button")
	w.shows("#said", "lands once the checks pass")
	w.Eval("$('#said').getAnimations().forEach((expiry) => expiry.pause())")
	revert := f.Task(id).UndoneBy
	w.refreshed()
	f.says(page(w.Eval("$('#said').innerHTML")), "reverts "+id, "Open "+revert, "!/fleetmind")

	commit := f.prove(f.move(revert, "ack"), "Reverted", nil)
	w.refresh()
	w.shows("#said.warning", "The undo of "+id+" waits for you. It needs sign-off.")
	f.land(f.move(revert, "signoff"))
	w.refresh()
	w.shows("#said.done", "The undo of "+id+" has landed as "+proof.Short(commit))
	w.shows("#standing", "undone")
	w.shows("#decide", "Its work is gone: task "+revert)
	f.same("buttons", w.Eval("$('#actions .act:not(.stale)')"), "null")
	w.Click("#said a")
	w.shows("#standing", revert)

	home := f.get("/", 200)
	f.same("undone, and merged", []any{home.part("stage-undone").tasks(), home.part("stage-merged").tasks()},
		[]any{[]string{id}, []string{revert}})
	f.says(home.part("needs"), "No task needs you.")
}

func TestOneStartHasOneNameInEveryHistory(t *testing.T) {
	f := empty(t)
	id, ids := f.propose(1, 11)
	f.act("do=start&"+f.get("/?plan="+id, 200).part("start-"+id).hidden(), 200)
	for _, started := range []string{ids[0], ids[10]} { // The last waits for the first.
		f.says(f.get("/?task="+started, 200).part("history"), "Started by board:ops", "!Released")
		f.says(page(f.Task(started).Describe(100, f.Now())), "start by board:ops")
	}
}

func TestRefusalsAreSentencesWithNoCauseBeforeThem(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "block:Which?")
	f.same("a form", f.act("do=reassign&worker=anvil&tokens=x&task="+id, 400).text(),
		"A budget is a whole number of tokens above 0.")
	f.same("an address", f.get("/?task=ffffffff", 404).part("problem").text(),
		"Task ffffffff was not found in the ledger; check the id. See all tasks")
}

func TestOwnEditOfAProposalIsNoNewsAndAnothersIs(t *testing.T) {
	f := empty(t)
	id, ids := f.propose(1, 2)
	w := f.open("/?plan=" + id)
	w.Click("#update-" + ids[0] + " summary")
	w.Click("#update-description-" + ids[0])
	w.Type("My words")
	w.Click("#update-" + ids[0] + " button")
	w.shows("#said", "gets the change")
	w.refreshed()
	f.same("all is seen", w.Eval("$('#catch-up').hidden"), "true")

	_, err := f.Move(t.Context(), ids[1], task.Move{Action: task.Update, Edit: task.Edit{Description: new("More")}})
	must(t, err)
	w.refreshed()
	w.Click("#start-" + id + " button")
	w.shows("#said.bad", "The plan has been revised since you saw it")
	w.Click("#start-" + id + " button")
	w.shows("#said", "is running")
}
