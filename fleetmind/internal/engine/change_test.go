package engine_test

// These tests are about which of a folder's files are the task's change.
// The tests of gitstore have the many forms that files, submodules and strays take.

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func withSubmodule(w *workshop) {
	w.sh(`git init -q ../lib; (cd ../lib; echo part > part; git add .; git commit -qm Part)
		git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm 'Add lib'`)
}

func TestChangeToASubmoduleGoesBackAndItsOnlyCopyIsKept(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	withSubmodule(w)
	id := w.delegate(nil, "echo two > b.txt; echo mine > lib/part")
	w.open()
	holds(t, w.woken(id, 2).Message, "cannot add, remove or change a submodule", "lib/part")
	w.as(person, id, task.Move{Action: task.Abandon})
	w.putAway(id)
	kept := w.dir.Path("kept", id)
	holds(t, w.told("Task "+id+" has ended"), kept, "lib/part")
	same(t, "the work on its branch", w.sh("git show fleetmind/"+id+":b.txt"), "two")
	same(t, "the kept file, and the person's", w.sh("cat "+kept+"/lib/part lib/part"), "mine\npart")
}

func TestWhatSetupAndTheChecksMakeIsNotTheChange(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) {
		p.Policy.Setup = []string{`sed -i "1s|.*|$PWD|" settings; echo KEY=1 > .env`}
		p.Policy.Checks = []string{"make test"}
	})
	w.sh(`seq 9 | tee settings > stamp; echo 'int main() {}' > main.c
		printf 'app: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\tcc -o app *.o\ntest: app\n' > Makefile
		printf '\t./app; test -e fetched || echo data > fetched; sed -i "1s/.*/$$(date +%%N)/" stamp\n' >> Makefile
		git add .; git commit -qm Build`)
	idle := w.delegate(nil, "make test")
	busy := w.delegate(
		func(d *task.Draft) { d.Paths = []string{"*.c", "settings"} },
		"echo 'int f;' > new.c; echo ten >> settings; make test; grep -q / settings",
	)
	w.open()
	holds(t, w.woken(idle, 2).Message, "The change is empty", "what the setup and the checks make")
	same(t, "what landed", w.landedFiles(busy), []string{"new.c", "settings"})
	same(t, "the settings", strings.Join(strings.Fields(w.sh("cat settings")), ""), "123456789ten")
	holds(t, w.told(busy+" landed"), "Left out, as output of the setup or the checks: app, new.o")
	w.putAway(busy)
	same(t, "its branch", w.sh("git branch --list fleetmind/"+busy), "")
}

func TestChecksRunOnABaseOnlyIfTheyHaveNotPassedThere(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	first := w.delegate(nil, "echo two > b.txt")
	second := w.delegate(func(d *task.Draft) { d.After = []string{first} }, "echo three > c.txt")
	w.open()
	w.reaches(second, task.StageMerged)
	same(t, "runs of the checks: on the first base, and on each change", w.checksRun(), 3)
}

func TestStraysGoBackAndThenNeedAPersonBeforeAnyPush(t *testing.T) {
	const complaint = ".env is a file of the kind that holds secrets"
	w := newWorkshop(t, ledgertest.SQLite)
	origin := w.withRemote()
	shipTwice := func(conversation string) string {
		inConversation := func(d *task.Draft) { d.Context.Conversation = conversation }
		return w.delegate(inConversation, "echo KEY=1 > .env", "true")
	}
	approved := shipTwice("one")
	dropped := shipTwice("another")
	w.open()
	for _, id := range []string{approved, dropped} {
		holds(t, w.woken(id, 2).Message, "sent back", complaint)
		holds(t, w.told("shipped task "+id), "Needs a person: "+complaint)
	}
	const list = "git for-each-ref --format='%(refname) %(subject)'"
	same(t, "the refs here", w.sh(list), "refs/heads/main Start")
	same(t, "the remote's refs", w.sh("cd '"+origin+"'; "+list), "refs/heads/main Start")

	w.as(person, dropped, task.Move{Action: task.Abandon})
	w.putAway(dropped)
	w.signOff(approved)
	same(t, "what landed", w.landedFiles(approved), []string{".env"})
	w.putAway(approved)
	same(t, "the tasks' branches", w.sh("git branch --list 'fleetmind/*'"), "")
	same(t, "what is kept", w.sh("cd "+w.dir.Path("kept")+"; ls; cat */.env"), dropped+"\nKEY=1")
}

func TestStrayThatTheWorkerThenIgnoresIsNoLongerShipped(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.open()
	w.woken(id, 1)
	// After a commit of the person's, the stray is in the commit that brings the folder up to date.
	w.sh("touch new; git add .; git commit -qm Mine")
	w.next(id) <- "echo KEY=1 > .env; echo two > b.txt"
	w.next(id) <- "echo .env >> .gitignore"
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{".gitignore", "b.txt"})
}

func TestTaskGoesOnFromItsLastShipWhenItsFolderOrTheStoreIsLost(t *testing.T) {
	for _, lost := range []string{"work", "stores"} {
		t.Run(lost, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			id := w.delegate(needsSignoff, "echo two > b.txt", "cp b.txt c.txt")
			first := w.open()
			w.reaches(id, task.StageSignoff)
			first.stop()
			w.sh("touch new; git add .; git commit -qm Mine; rm -rf " + w.dir.Path(lost))
			w.as(person, id, task.Move{Action: task.Rework, Note: "Copy it."})
			w.engine()
			w.signOff(id)
			same(t, "what landed", w.landedFiles(id), []string{"b.txt", "c.txt"})
		})
	}
}

func TestSummaryDescribesTheWholeChange(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	first := w.delegate(nil)
	second := w.delegate(func(d *task.Draft) { d.After = []string{first} })
	w.open()
	holds(t, w.woken(first, 1).Message, "Your summary becomes the commit's message")
	w.next(first) <- "echo red > a.txt # summary: All tests pass."
	holds(t, w.woken(first, 2).Message, "The next summary replaces the last", "│ All tests pass.")
	w.sh("echo owner > a.txt; git commit -qam Mine")
	w.next(first) <- "echo worker > a.txt # summary: Name the worker in a.txt."
	holds(t, w.woken(first, 3).Message, "Your last summary stays", "│ Name the worker in a.txt.")
	w.next(first) <- "echo both > a.txt # summary: Resolved the conflict."
	holds(t, w.woken(second, 1).Message, "│ Name the worker in a.txt.")
	body := w.sh("git log -1 --format=%b")
	holds(t, body, "Name the worker in a.txt.")
	if strings.Contains(body, "All tests pass") {
		t.Errorf("a summary that was replaced is in:\n%s", body)
	}
}

func TestChecksFindTheTagsAndTheLargeFiles(t *testing.T) {
	checks := checking("git describe --tags | grep ^v1", "grep -q large old.bin", "git diff --quiet HEAD")
	w := newWorkshop(t, ledgertest.SQLite, checks)
	w.sh(`git lfs install --local; git lfs track '*.bin'; echo large > old.bin
		git add .; git commit -qm Large; git tag v1`)
	id := w.delegate(nil, "echo larger > new.bin")
	w.open()
	same(t, "what landed", w.landedFiles(id), []string{"new.bin"})
}

func TestFailureThatOnlyACopyHasIsCalledThat(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, checking("test -e built"))
	w.sh("touch built")
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "in a clean copy", "If that passes in your checkout")
}
