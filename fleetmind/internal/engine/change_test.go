package engine_test

// These tests are about which of a folder's files are the task's change.

import (
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestChangeIsTheFoldersFilesInEveryForm(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh("mkdir d e; touch f1 f2 f3 d/x e/x; git add .; git commit -qm More")
	cases := map[string]string{
		"git init -q app; git init -q app/in; touch app/a app/in/b; git -C app add a; git -C app commit -qm A": "app/a app/in/b",
		"rm f1; git init -q f1; touch f1/a; git -C f1 add a; git -C f1 commit -qm A":                           "f1 f1/a",
		"rm f2; mkdir f2; echo x > f2/a":        "f2 f2/a",
		"rm -r d; ln -s tests d":                "d d/x",
		"rm -r e; echo file > e":                "e e/x",
		"chmod +x f3":                           "f3",
		"touch -- -rf ':(top)*'; git init -q z": "-rf :(top)*",
		"mkdir memory __pycache__; touch memory/2026-12-29.md memory/plan.md __pycache__/a.pyc": "memory/plan.md",
	}
	ids := map[string]string{}
	for script := range cases {
		ids[script] = w.delegate(nil, script)
	}
	w.open()
	for script, want := range cases {
		landed := w.reaches(ids[script], task.StageMerged).Landed()
		same(
			t,
			script,
			strings.Fields(w.sh("git show --format= --name-only --no-renames "+landed)),
			strings.Fields(want),
		)
	}
	same(t, "links to repositories, and edits", w.sh("git ls-tree -r main | sed -n /^16/p; git status --porcelain"), "")
}

func withSubmodule(w *workshop) {
	w.sh(`git init -q ../lib; (cd ../lib; echo part > part; git add .; git commit -qm Part)
		git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm 'Add lib'`)
}

func TestChangeToASubmoduleGoesBackAndItsOnlyCopyIsKept(t *testing.T) {
	for name, script := range map[string]string{
		"edit":   "echo mine > lib/part",
		"commit": "echo mine > lib/part; git -C lib commit -qam Mine; git commit -qam Bump",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			withSubmodule(w)
			id := w.delegate(nil, `test -z "$(git status --porcelain)"; echo two > b.txt; `+script)
			w.open()
			holds(t, w.woken(id, 2).Message, "cannot add, remove or change a submodule", "lib/part")
			w.as(person, id, task.Move{Action: task.Abandon})
			w.putAway(id)
			kept := w.dir.Path("kept", id)
			holds(t, w.told("Task "+id+" has ended"), kept, "lib/part")
			same(
				t,
				"the work",
				w.sh("git show fleetmind/"+id+":b.txt; cat "+kept+"/lib/part lib/part"),
				"two\nmine\npart",
			)
		})
	}
}

func TestSubmoduleThatThePersonMovesIsMovedInTheFolder(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	withSubmodule(w)
	id := w.delegate(nil)
	w.open()
	w.woken(id, 1)
	w.sh(
		"cd ../lib; echo newer > part; git commit -qam Newer; cd -; git update-index --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib; git commit -qm Bump",
	)
	w.next(id) <- "echo red > b.txt"
	w.next(id) <- `test -z "$(git status --porcelain)"; cp lib/part b.txt`
	same(t, "what landed", w.landedFiles(id), []string{"b.txt"})
	same(t, "the file", w.sh("cat b.txt"), "newer")
}

func TestWhatSetupAndTheChecksMakeIsNotTheChange(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, func(p *project.Project) {
		p.Policy.Setup, p.Policy.Checks = []string{
			`sed -i "1s|.*|$PWD|" settings; echo KEY=1 > .env`,
		}, []string{
			"make test",
		}
	})
	w.sh(`seq 9 | tee settings > stamp; echo 'int main() {}' > main.c
		printf 'app: $(patsubst %%.c,%%.o,$(wildcard *.c))\n\tcc -o app *.o\ntest: app\n\t./app; test -e fetched || echo data > fetched; sed -i "1s/.*/$$(date +%%N)/" stamp\n' > Makefile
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
	w := newWorkshop(t, ledgertest.SQLite)
	w.sh(
		"git config filter.crypt.clean rev; echo '*.vault filter=crypt' > .gitattributes; git add .; git commit -qm Filter",
	)
	origin := w.withRemote()
	cases := map[string]string{
		"echo KEY=1 > .env": ".env is a file of the kind that holds secrets",
		"ssh-keygen -q -t ed25519 -N '' -f deploy; rm deploy.pub":           "deploy holds a private key",
		"truncate -s 51M data.bin":                                          "data.bin is over 50 MiB",
		"mkdir -p node_modules/a; touch node_modules/a/1 node_modules/a/2":  "node_modules/ holds installed packages",
		`printf '<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n' > merged.md`: "merged.md has the markers of a conflict",
		"echo plain > a.vault":                                              `a.vault has not been through the repository's own filter "crypt"`,
	}
	ids := map[string]string{}
	for script := range cases {
		ids[script] = w.delegate(func(d *task.Draft) { d.Context.Conversation = script }, script, "true")
	}
	w.open(func(e *engine.Engine) { e.Concurrency = len(cases) })
	for script, want := range cases {
		holds(t, w.woken(ids[script], 2).Message, "sent back", want)
		holds(t, w.told("shipped task "+ids[script]), "Needs a person: "+want)
	}
	const count = "git for-each-ref | wc -l; git rev-list --count main"
	same(
		t,
		"refs and commits, there and here",
		strings.Fields(w.sh(count+"; cd '"+origin+"'; "+count)),
		[]string{"1", "2", "1", "2"},
	)

	approved, dropped := ids["echo KEY=1 > .env"], ids["echo plain > a.vault"]
	w.signOff(approved)
	same(t, "what landed", w.landedFiles(approved), []string{".env"})
	w.putAway(approved)
	w.as(person, dropped, task.Move{Action: task.Abandon})
	w.putAway(dropped)
	same(
		t,
		"what is kept",
		w.sh("git branch --list 'fleetmind/*'; cd "+w.dir.Path("kept")+"; ls; cat */a.vault"),
		dropped+"\nplain",
	)
}

func TestStrayThatTheWorkerThenIgnoresIsNoLongerShipped(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil)
	w.open()
	w.woken(id, 1)
	w.sh(
		"touch new; git add .; git commit -qm Mine",
	) // So the stray is in the commit that brings the folder up to date.
	w.next(id) <- "echo KEY=1 > .env; echo two > b.txt"
	w.next(id) <- "echo .env >> .gitignore"
	w.signOff(id)
	same(t, "what landed", w.landedFiles(id), []string{".gitignore", "b.txt"})
}

func TestShippedWorkStaysReachableWhateverBecomesOfTheFolder(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	id := w.delegate(nil, "echo red > b.txt")
	w.open()
	w.woken(id, 2)
	w.in(id, "git stash -qu; touch other")
	w.as(person, id, task.Move{Action: task.Abandon})
	w.putAway(id)
	same(
		t,
		"the folder, and the ship",
		w.sh("git diff --name-only main fleetmind/"+id+"; git show fleetmind/"+id+"^2:b.txt"),
		"other\nred",
	)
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
	if holds(t, body, "Name the worker in a.txt."); strings.Contains(body, "All tests pass") {
		t.Errorf("a summary that was replaced is in:\n%s", body)
	}
}

func TestCopyHasTheTagsAndTheLargeFiles(t *testing.T) {
	for _, remote := range []bool{false, true} {
		t.Run(map[bool]string{false: "local", true: "remote"}[remote], func(t *testing.T) {
			w := newWorkshop(
				t,
				ledgertest.SQLite,
				checking("git describe --tags | grep ^v1", "grep -q large old.bin", "git diff --quiet HEAD"),
			)
			w.sh(
				"git lfs install --local; git lfs track '*.bin'; echo large > old.bin; git add .; git commit -qm Large; git tag v1",
			)
			stored := ".git"
			if remote {
				stored = w.withRemote()
				w.sh(
					"git remote set-url origin 'file://" + stored + "'; git lfs push --all origin; rm -r .git/lfs/objects",
				)
			}
			id := w.delegate(nil, "grep -q large old.bin; echo larger > new.bin")
			w.open()
			same(t, "what landed", w.landedFiles(id), []string{"new.bin"})
			holds(
				t,
				w.sh(
					"git status --porcelain; cat new.bin; git show main:new.bin; grep -rh larger '"+stored+"/lfs/objects'",
				),
				"larger\nversion https://git-lfs",
				"size 7\nlarger",
			)
		})
	}
}

func TestFailureThatOnlyACopyHasIsCalledThat(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, checking("test -e built"))
	w.sh("touch built")
	id := w.delegate(nil, "echo two > b.txt")
	w.open()
	holds(t, w.held(id), "in a clean copy", "If that passes in your checkout")
}
