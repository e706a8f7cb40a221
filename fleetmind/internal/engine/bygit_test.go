package engine_test

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// undo types the command, and returns the task that reverts the work, with the answer.
func (w *workshop) undo(id string) (undo, answer string) {
	w.t.Helper()
	answer = w.types("undo " + id)
	found := regexp.MustCompile(`Task (\w{8}) reverts`).FindStringSubmatch(answer)
	if found == nil {
		w.t.Fatal(answer)
	}
	return found[1], answer
}

func (w *workshop) turnsOf(id string) (n int) {
	for _, turn := range w.Turns() {
		if turn.TaskID == id {
			n++
		}
	}
	return n
}

func TestUndoLandsARevertNamesWhatBuiltOnItAndHoldsWhatWaits(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	a := w.delegate(nil, "echo new > b.txt; echo 2 > tests/more")
	built := w.delegate(after(a), "echo c > c.txt")
	slow := w.delegate(nil)
	waits := w.delegate(after(a, slow), "echo d > d.txt")
	w.open()
	w.putAway(built)
	before := w.sh("git rev-parse main")
	if _, err := w.Undo(t.Context(), pmAgent, a, ""); !errors.Is(err, task.NotAllowed) {
		t.Errorf("an agent undid it: %v", err)
	}
	holds(t, w.types("undo "+slow), "nothing to undo")
	undo, answer := w.undo(a)
	holds(t, answer, "on top of that work, and stay: "+built, "are held: "+waits)
	holds(t, w.types("undo "+a), "undoes task "+a+" already")
	same(t, "files", w.landedFiles(undo), []string{"b.txt", "tests/more"})
	same(t, "its parent", w.sh("git rev-parse main^"), before)
	same(t, "its turns", w.turnsOf(undo), 0)
	holds(t, w.sh("git log -1 --format=%B"), "This reverts commit "+w.Task(a).Landed())
	holds(t, w.sh("git log -1 --format=%B"), "Approved-By: "+w.Task(undo).DelegatedBy)
	w.reaches(a, task.StageUndone)
	revert := "task " + undo + " reverted it in " + w.Task(undo).Landed()[:7]
	holds(t, w.types("show "+a), "undone", revert)
	holds(t, w.types(""), "Undone (1)", revert)
	holds(t, w.types("list undone"), a)
	holds(t, w.held(waits), "which task "+undo+" undoes")
	w.next(slow) <- "echo s > s.txt"
	w.putAway(slow)
	w.putAway(undo)
	same(t, "turns of the held task", w.turnsOf(waits), 0)

	redo, _ := w.undo(undo)
	w.reaches(redo, task.StageMerged)
	w.reaches(undo, task.StageUndone)
	w.reaches(a, task.StageMerged)
	w.putAway(waits)
	w.putAway(redo)
	same(t, "the checkout", w.sh("cat b.txt; git status --short"), "new")
	same(t, "branches that are not merged", w.sh("git branch --no-merged"), "")
}

func TestUndoOfAPlanIsOneCommitAndGoesToAWorkerOnlyOnAConflict(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	inPlan := func(d *task.Draft) { d.Turn = "one turn" }
	a := w.delegate(inPlan, "echo two > a.txt")
	b := w.delegate(func(d *task.Draft) { inPlan(d); d.After = []string{a} }, "echo three > a.txt")
	w.open()
	w.putAway(b)
	undo, _ := w.undo(w.Task(a).Plan)
	w.reaches(undo, task.StageMerged)
	w.reaches(a, task.StageUndone)
	w.reaches(b, task.StageUndone)
	holds(t, w.types("show "+w.Task(a).Plan), "is undone, with 0 of 2 tasks finished and 2 undone.")
	same(t, "the file", w.sh("cat a.txt"), "one")
	same(t, "commits", w.sh("git rev-list --count main"), "4")
	same(t, "turns", w.turnsOf(undo), 0)

	c := w.delegate(nil, "echo four > a.txt")
	w.putAway(c)
	w.sh("echo five > a.txt; git commit -qam Five")
	undo, _ = w.undo(c)
	holds(t, w.woken(undo, 1).Message, "Resolve the conflicts", "a.txt")
	w.next(undo) <- "grep -q '<<<<<<<' a.txt; echo six > a.txt"
	same(t, "files", w.landedFiles(undo), []string{"a.txt"})
}

func TestUndoThatIsRedGoesToAWorkerWithTheRevertInItsFolder(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, checking("! test -e uses.txt || test -e lib.txt"))
	lib := w.delegate(nil, "echo lib > lib.txt")
	w.open()
	w.putAway(lib)
	w.sh("echo uses > uses.txt; git add .; git commit -qm Use")
	undo, _ := w.undo(lib)
	w.next(undo) <- "! test -e lib.txt; rm uses.txt"
	same(t, "files", w.landedFiles(undo), []string{"lib.txt", "uses.txt"})
}

// following has the team land on a branch of its own, while the person goes on with main.
func following(t *testing.T) *workshop {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) {
		p.Repo.Branch = "team"
		p.Follow = "main"
	})
	w.sh("git branch team")
	return w
}

func TestTeamsBranchTakesInTheFollowedOneBeforeATaskStarts(t *testing.T) {
	w := following(t)
	w.sh("echo all: > Makefile; git rm -q tests/data; git add .; git commit -qm Mine")
	a := w.delegate(nil, "test -e Makefile; echo a > b.txt")
	b := w.delegate(nil, "test -e Makefile; echo c > c.txt")
	w.open()
	w.putAway(a)
	w.putAway(b)
	same(t, "merges, after a fast-forward", w.sh("git rev-list --count --merges team"), "0")
	same(t, "turns", len(w.Turns()), 2)

	w.sh("echo more > d.txt; git add .; git commit -qm More")
	main := w.sh("git rev-parse main")
	w.putAway(w.delegate(nil, "test -e d.txt; test -e b.txt; echo e > e.txt"))
	same(t, "the merge's second parent, and main", w.sh("git rev-parse team^^2 main"), main+"\n"+main)

	// A squash of the team's work brings nothing new, and must be taken in all the same.
	w.sh("git merge -q --squash team; git commit -qm Squashed")
	w.putAway(w.delegate(nil, "echo f > e.txt"))
	same(t, "what the team lacks", w.sh("git rev-list team..main"), "")
	same(t, "turns", len(w.Turns()), 4)
}

func TestMergeThatConflictsGoesToAWorkerWhoAnswersOnlyForItsOwnPart(t *testing.T) {
	w := following(t)
	w.open()
	w.putAway(w.delegate(nil, "echo team > a.txt"))
	w.sh("echo mine > a.txt; echo all: > Makefile; git add .; git commit -qm Mine")
	id := w.delegate(nil, "grep -q both a.txt; echo b > b.txt")
	merge := w.until(id, "to wait", func(t *task.Task) bool { return len(t.After) > 0 }).After[0]
	w.next(merge) <- "grep -q '<<<<<<<' a.txt; echo both > a.txt"
	w.reaches(id, task.StageMerged) // The protected Makefile is the person's own, and needs no sign-off.
	same(t, "what the team lacks", w.sh("git rev-list team..main"), "")
}

func TestCommitThatThePersonHasTakenBackIsNotMerged(t *testing.T) {
	w := following(t)
	w.open()
	w.putAway(w.delegate(nil, "echo team > a.txt"))
	w.sh("echo secret > a.txt; git commit -qam Oops")
	id := w.delegate(nil, "echo b > b.txt")
	merge := w.until(id, "to wait", func(t *task.Task) bool { return len(t.After) > 0 }).After[0]
	w.woken(merge, 1)
	w.sh("git reset -q --hard HEAD^")
	w.next(merge) <- "echo both > a.txt"
	w.reaches(id, task.StageMerged)
	if log := w.sh("git log --format=%s team"); strings.Contains(log, "Oops") {
		t.Error(log)
	}
}

func TestCodeIsReadFromTheTeamsBranchAndNotTheCheckout(t *testing.T) {
	w := following(t)
	w.open()
	w.putAway(w.delegate(nil, "mkdir lib; printf 'first\\nneedle\\n' > lib/b.txt; ln -s ../a.txt lib/link"))
	w.sh("echo secret > .env")
	tip, err := w.project.Repo.Tip(t.Context())
	must(t, err)
	for _, c := range []struct {
		path, search string
		from         int
		want         string
	}{
		{path: "lib", want: "lib/b.txt\nlib/link\n"},
		{path: "/lib/../lib/b.txt", from: 2, want: "needle\n"},
		{search: "ne+dle", want: "lib/b.txt:2:needle\n"},
		{search: "secret", want: "No line matches."},
	} {
		got, err := w.project.Repo.Browse(t.Context(), tip.Tree(), c.path, c.search, c.from)
		must(t, err)
		same(t, c.path+c.search, got, c.want)
	}
	for _, path := range []string{".env", "../../.env"} {
		if _, err := w.project.Repo.Browse(t.Context(), tip.Tree(), path, "", 0); !errors.Is(err, task.BadInput) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	same(t, "people's subjects", w.project.Repo.Subjects(t.Context()), []string{"Start"})
}
