package board_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

func TestTasksPageIsAReview(t *testing.T) {
	f := sample(t)
	review := f.get("/?task="+divide, 200)
	f.same("summary", review.part("summary").all(`(<strong>.*</strong>|<a .*?>|<li)`), []string{
		"<strong><code>ErrZero</code></strong>", `<a href="https://go.dev/ref/spec#Integer_operators">`,
		"<li", "<li",
	})
	f.says(
		review.part("proof"),
		"Proof passed",
		"exit 0 go vet ./... 0.8 s It printed nothing.",
		"go test ./... 2.4 s ok example.com/calc",
		"needs a person Makefile is protected.",
	)
	f.says(review.part("review"), "reviewer approved it", "The zero case is **covered** now.")
	f.says(review.part("diff"), "2 files, +6 −3", "Makefile +1 −1 is protected", "calc.go +5 −2 @@")
	f.same("removed", review.part("diff").all(`class="line remove" data-line="(.*?)</div>`),
		[]string{"2\">-\tgo test ./...", `4">-func Div(a, b int) int {`, "5\">-\treturn a / b"})
	f.says(review.part("facts"), "286,000 tokens ($1.14)", "2,000,000 tokens", "!Lifecycle")

	const oldReason = "Zero is a wrong answer"
	f.says(review.part("decide"), "!"+oldReason)
	f.says(review.part("history"), "Sent back by cli:ops", oldReason)
	f.says(f.get("/", 200), "!"+oldReason)
	f.act("do=reassign&worker=anvil&task="+divide, 200)
	f.says(f.get("/?task="+divide, 200).part("history"), "Reassigned to anvil by board:ops")
}

func TestFailedProofShowsItsOutputAndOffersNoSignoff(t *testing.T) {
	f := empty(t)
	base := f.commit(nil)
	id, commit := f.move(
		f.add("0000000a", "One", in("calc")),
		"ack",
	), f.commit(
		map[string]string{"é \"x\".txt": "if admin \u202e\n"},
	)
	f.ship(id, "", task.Content{Commit: commit})
	f.update(id, task.RecordProof(proof.Proof{
		Base:     base,
		Commit:   commit,
		Problem:  "A check failed.",
		Commands: []proof.CommandRun{{Command: "make", Exit: 2, Output: "want <nil>"}},
	}, task.Rules{}))
	review := f.get("/?task="+id, 200)
	f.says(review.part("proof"), "Proof failed", "This ship was turned down.", "exit 2 make", "want <nil>")
	f.says(review.part("diff"), `é "x".txt +1 −0`, "+if admin <U+202E>")
	f.says(review.part("sent-back"), "A check failed.")
	f.says(review.part("work"), "!Sign off", "!Changed since")
}

func TestProofNamesItsTestsAndEveryReasonForAPersonAsPlainText(t *testing.T) {
	f := empty(t)
	id := f.inRepo("0000000a")
	f.prove(
		id,
		"See tests/__init__.py",
		map[string]string{"tests/__init__.py": "x\n", "a*b*.cfg": "y\n"},
		func(p *proof.Proof) {
			p.Flags = []proof.Flag{
				{Kind: proof.ProtectedFile, Path: "tests/__init__.py", Reason: "is protected"},
				{Kind: proof.ProtectedFile, Path: "a*b*.cfg", Reason: "is a tool's config"},
				{Kind: proof.TestLost, Path: "test_old", Reason: "is lost"},
			}
			p.Mutants = &proof.Mutants{Run: 6, Caught: 2, Survivors: []proof.Mutant{
				{Path: "a.js", Line: 1, Was: "x = <b>a*b*c</b>", Became: "x = <b>a/b*c</b>"},
				{Path: "a.js", Line: 2, Was: "save()"},
				{Path: "a.js", Line: 3, Was: "third()"},
				{Path: "a.js", Line: 4, Was: "fourth()"},
			}}
			p.Flaky = proof.SomeOf([]string{"test_clock"})
			p.Tests = &proof.Tests{
				Passed:  40,
				Lost:    proof.SomeOf([]string{"test_old"}),
				New:     proof.Names{Count: 30, First: []string{"test_zero"}},
				Failing: proof.SomeOf([]string{"test_zero"}),
				Broken:  proof.SomeOf([]string{"test_import"}),
			}
		},
	)
	review := f.get("/?task="+id, 200)
	f.says(
		review.part("proof"),
		"The tests caught 2 of 6 faults",
		"a.js:1 x = <b>a*b*c</b> became x = <b>a/b*c</b> a.js:2 save() was dropped",
		"!fourth()",
		"Lost 1 test test_old",
		"Flaky 1 test test_clock",
		"New 30 tests test_zero and 29 more",
		"Failing without the change 1 test test_zero",
		"Not compiling without the change 1 test test_import",
	)
	for _, part := range []page{review.part("decide"), review.part("proof"), f.get("/", 200).part("need-" + id)} {
		f.says(part, "tests/__init__.py is protected.", "a*b*.cfg is a tool's config.", "test_old is lost.")
	}
	f.says(review.part("summary"), "tests/__init__.py")
	links := review.part("proof").all(`href="#(.*?)"`)
	f.same("links to files", len(links), 2)
	f.says(review.part(links[0]), "tests/__init__.py +1 −0 is protected")
}

func TestRunningTaskShowsItsLatestStepsFirst(t *testing.T) {
	f := empty(t)
	id := f.move(f.add("0000000a", "One"), "ack")
	w := f.open("/?task=" + id)
	f.update(
		id,
		task.Run{}.RecordTrail([]task.Deed{{At: 1000, What: "read __init__.py"}, {At: 2000, What: "exec echo <b>"}}),
	)
	w.shows("#steps li:first-child", "exec echo <b>")
	w.shows("#steps li:last-child", "read __init__.py")
}

func TestHistoryWordsEveryAction(t *testing.T) {
	f := empty(t)
	id := f.add("0000000a", "One")
	old, next := f.Task(id), f.Task(id)
	next.Revision++
	for _, action := range []task.Action{task.Propose, task.Start, task.Discuss, task.Update, task.Undo, "note", "polish"} {
		next.History = append(next.History, task.Entry{Action: action, By: "ops", Note: "src/*.go, lib/*.go"})
	}
	must(t, f.Store.Write(t.Context(), ledger.Write{Tasks: []ledger.Change[task.Task]{{Old: old, New: next}}}))
	history := f.get("/?task="+id, 200).part("history")
	f.same(
		"deeds",
		history.all(`<strong>(.*?)<`),
		[]string{"Created", "Proposed", "Started", "Discussed", "Edited", "Undo asked for", "Noted", "“polish”"},
	)
	f.says(history, "src/*.go, lib/*.go")
}

func TestTaskThatIsSignedOffNoLongerNeedsAPerson(t *testing.T) {
	f := sample(t)
	f.move(divide, "signoff")
	f.says(f.get("/?task="+divide, 200).part("proof"), "was flagged Makefile is protected.")
}
