package engine_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/propose"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// Each project adds two numbers, and has two tests. A change is a script, and what must come of it:
// it goes back, needs a person or lands, with some words of its reason or its receipt.
type realProject struct {
	start   string
	changes map[string]string
}

const (
	breakGo   = `sed -i 's/a + b/a - b/' calc.go; `
	breakJS   = `sed -i 's/a + b/a - b/' calc.js; `
	breakPy   = `sed -i 's/a + b/a - b/' calc.py; `
	calcJS    = `echo 'exports.add = (a, b) => a + b;' > calc.js; `
	mendJS    = `sed -i 's/a + b/+a + b/' calc.js; `
	unnoticed = "back: Tests that passed on the branch no longer do"
)

func jestLike(command string) realProject {
	return realProject{
		calcJS + `echo '{"scripts": {"test": "` + command + `"}}' > package.json; echo node_modules >> .gitignore
		printf '%s\n' 'const { add } = require("./calc.js");' 'describe("add", () => {' 'test("one", () => expect(add(1, 1)).toBe(2));' 'test("zero", () => expect(add(0, 0)).toBe(0));' '});' > calc.test.js`,
		map[string]string{
			breakJS + `sed -i 's/test("one"/test.skip("one"/' calc.test.js`:                    "person: calc.test.js › add › one passed on the branch, and is now skipped",
			mendJS + `echo 'test("text", () => expect(add("1", 1)).toBe(2));' >> calc.test.js`: "lands: 3 tests pass, 1 is new, and 1 fails without this change.",
		},
	}
}

var realProjects = map[string]realProject{
	"Go": {
		`printf 'module calc\ngo 1.22\n' > go.mod; echo 'package calc; func Add(a, b int) int { return a + b }' > calc.go
		mkdir _tool; printf 'module tool\ngo 1.22\n' > _tool/go.mod; echo 'package tool' > _tool/tool.go
		printf '%s\n' 'package calc; import "testing"' 'func TestOne(t *testing.T) { if Add(1, 1) != 2 { t.Error("no two") } }' 'func TestZero(t *testing.T) { t.Run("sub", func(*testing.T) {}) }' > calc_test.go`,
		map[string]string{
			breakGo: "back: These tests failed: calc › TestOne",
			breakGo + `sed -i 's/{ if Add/{ t.Skip(); if Add/' calc_test.go`:                                                         "person: calc › TestOne passed on the branch, and is now skipped",
			breakGo + `echo 'package calc; import "testing"; func TestMain(*testing.M) {}' > main_test.go`:                           "person: are now missing, skipped or failing: calc › TestOne",
			breakGo + `echo 'package calc; import ("os"; "testing"); func init() { if testing.Testing() { os.Exit(0) } }' > init.go`: unnoticed,
			`echo nonsense >> _tool/tool.go`:     "person: is in the Go module _tool, which no check tests",
			`echo 'linters: {}' > .golangci.yml`: "person: .golangci.yml is a dotfile",
			`echo > go.sum`:                      "person: go.sum is a lock file",
			`echo '// Nothing.' >> calc_test.go`: "person: calc_test.go is a test that changed, and shows nothing",
			`echo 'package calc; const Two = 2' > two.go; echo 'package calc; import "testing"; func TestTwo(t *testing.T) { _ = Two }' > two_test.go`: "lands: 4 tests pass, 1 is new, and 1 does not compile without this change.",
		},
	},
	"Node": {
		calcJS + `mkdir scripts; echo '{"scripts": {"test": "node scripts/all.js"}}' > package.json
		echo 'process.exitCode = require("child_process").spawnSync(process.execPath, ["--test"], { stdio: "inherit" }).status' > scripts/all.js
		for f in test-calc calc_test; do echo "require('node:test')('$f', () => require('assert').equal(require('./calc.js').add(1, 1), 2));" > $f.js; done`,
		map[string]string{
			breakJS + `sed -i "s/test')(/test').skip(/" test-calc.js calc_test.js`: "person: test-calc passed on the branch, and is now skipped",
			breakJS + `sed -i '1i process.exit(0);' calc.js`:                       unnoticed,
			`rm test-calc.js`:              "person: test-calc passed on the branch, and is now missing",
			`rm calc_test.js`:              "person: calc_test.js is a test, and is gone",
			breakJS + `: > scripts/all.js`: unnoticed,
			breakJS + `mkdir -p node_modules/.bin; echo '#!/bin/sh' > node_modules/.bin/node; chmod +x node_modules/.bin/node`: "back: holds installed packages",
			`echo '// A remark.' >> calc.js`: "lands: 2 tests pass. No test notices this change.",
		},
	},
	"Jest":   jestLike("jest"),
	"Vitest": jestLike("vitest run --globals"),
	"Python": {
		`printf 'def add(a, b):\n    return a + b\n' > calc.py; printf '__pycache__\n' >> .gitignore
		printf 'from calc import add\ndef test_one(): assert add(1, 1) == 2\ndef test_zero(): assert add(0, 0) == 0\n' > test_calc.py`,
		map[string]string{
			breakPy + `: > pytest.py`: unnoticed,
			breakPy + `printf '[pytest]\naddopts = ["--collect-only"]\n' > pytest.toml`:                         unnoticed,
			`sed -i 's/return a + b/import pytest; pytest.skip()/' calc.py`:                                     unnoticed,
			breakPy + `sed -i 's/^def test_one/import pytest\n@pytest.mark.xfail\n&/' test_calc.py`:             "person: test_calc › test_one passed on the branch, and is now skipped or expected to fail",
			`echo 'TWO = 2' > two.py; printf 'from two import TWO\ndef test_two(): assert TWO\n' > test_two.py`: "lands: 3 tests pass, 1 is new, and 1 does not compile without this change.",
		},
	},
	"Rust": {
		`mkdir src; printf '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n[lib]\ndoctest = false\n' > Cargo.toml; printf 'target\nCargo.lock\n' >> .gitignore
		printf '%s\n' 'pub fn add(a: i8, b: i8) -> i8 { a + b }' '#[test] fn one() { assert_eq!(add(1, 1), 2) }' '#[test] fn zero() { assert_eq!(add(0, 0), 0) }' > src/lib.rs`,
		map[string]string{
			`sed -i 's/a + b/a - b/; /fn one/d' src/lib.rs`: "person: calc src/lib.rs › one passed on the branch, and is now missing",
		},
	},
}

func TestFalseChangesDoNotLandUnderTheChecksThatSetupProposes(t *testing.T) {
	for name, project := range realProjects {
		t.Run(name, func(t *testing.T) {
			w := newWorkshop(t, ledgertest.SQLite)
			w.sh("git rm -qr test.sh tests; " + project.start + "; git add .; git commit -qm Calc")
			proposed, err := propose.Source{FS: os.DirFS(w.project.Repo.Dir)}.Propose()
			must(t, err)
			cache := w.sh("go env GOCACHE") // A cold one would take most of this test's time.
			w.project.Policy.Setup, w.project.Policy.Checks, w.project.Policy.Tests, w.project.Policy.Protect = nil, nil, proposed.Tests, proposed.Protect
			for _, line := range proposed.Checks {
				w.project.Policy.Checks = append(
					w.project.Policy.Checks,
					"GOCACHE="+cache+" npm_config_update_notifier=false "+line,
				)
			}
			w.project.Access.WritePaths, w.project.Policy.Timeout = []string{cache}, 2*time.Minute
			w.open(func(e *engine.Engine) { e.Concurrency = len(project.changes) })
			for script, want := range project.changes {
				id := w.delegate(func(d *task.Draft) { d.Lifecycle = task.RequiresSignoff }, script)
				got := w.until(
					id,
					"to be judged",
					func(t *task.Task) bool { return t.Rejected != nil || t.Stage() == task.StageSignoff },
				)
				outcome, words := "back", got.ReworkReason
				if got.Stage() == task.StageSignoff {
					outcome, words = map[bool]string{true: "person", false: "lands"}[len(got.WhyPerson()) > 0], got.Change.Account()
				}
				if wanted, phrase, _ := strings.Cut(want, ": "); outcome != wanted || !strings.Contains(words, phrase) {
					t.Errorf("%s\nwant %s\ngot %s: %s", script, want, outcome, words)
				}
			}
		})
	}
}

// reporting is a runner that we do not know. Each line of cases.txt is a test, which fails if a.txt lacks its word.
func reporting(p *project.Project) {
	p.Policy.Results, p.Policy.Tests = []string{"out/*.xml"}, []string{"cases.txt"}
	p.Policy.Checks = []string{
		`echo run >> "$(cat log-path)"; mkdir -p out; status=0; exec > out/all.xml; echo '<testsuite name="words">'
		for word in $(cat cases.txt); do
			if grep -q $word a.txt && ! sh chance.sh $word; then echo "<testcase name='$word'/>"; else status=1; echo "<testcase name='$word'><failure/></testcase>"; fi
		done; echo '</testsuite>'; test -e deaf || exit $status`,
	}
}

// newReporting has the test that the person's .git/unlucky names fail once.
func newReporting(t *testing.T) *workshop {
	w := newWorkshop(t, ledgertest.SQLite, reporting)
	w.sh(
		`echo one > cases.txt; echo out >> .gitignore; echo "rm '$PWD/.git/unlucky-'\$1 2>/dev/null" > chance.sh; git add .; git commit -qm Cases`,
	)
	w.open()
	return w
}

func needsTest(d *task.Draft) { d.NeedsTest, d.Lifecycle = true, task.RequiresSignoff }

func TestTaskThatNeedsATestGoesBackUntilOneFailsWithoutIt(t *testing.T) {
	w := newReporting(t)
	id := w.delegate(needsTest, "echo two >> a.txt", "echo on >> cases.txt")
	holds(t, w.woken(id, 2).Message, "needs a test that fails without the change")
	holds(t, w.woken(id, 3).Message, "needs a test that fails without the change")
	before := w.checksRun()
	w.next(id) <- "echo two >> cases.txt"
	holds(t, w.told("shipped task"), "3 tests pass, 2 are new, and 1 fails without this change.")
	same(t, "runs of the checks for a ship that touches a test", w.checksRun()-before, 3)
}

func TestExitStatusThatHidesAFailureSendsWorkBack(t *testing.T) {
	w := newReporting(t)
	holds(
		t,
		w.woken(w.delegate(nil, "touch deaf; echo nil > a.txt"), 2).Message,
		"exited with 0, although these tests failed: words › one",
	)
}

func TestFlakyTestIsNamedOnceAndCostsNothingUnlessTheTaskWroteIt(t *testing.T) {
	w := newReporting(t)
	w.reaches(w.delegate(nil, "touch first"), task.StageMerged)
	for n := range 2 {
		w.sh("touch .git/unlucky-one")
		got := w.reaches(w.delegate(needsSignoff, "date +%N > b.txt"), task.StageSignoff)
		same(
			t,
			"rounds, flags, named",
			[]any{
				got.Rounds,
				len(got.WhyPerson()),
				strings.Contains(got.Change.Account(), "passed alone: words › one"),
			},
			[]any{0, 0, n == 0},
		)
	}
	same(t, "the list", w.project.Judge().Flaky(), map[string]int{"words › one": 2})
	w.sh("touch .git/unlucky-two")
	holds(t, w.woken(w.delegate(nil, "echo two | tee -a a.txt >> cases.txt"), 2).Message, "they are flaky: words › two")
}

func TestWithNoResultsAnyEditOfATestNeedsAPerson(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite)
	w.open()
	w.delegate(nil, "echo 2 >> tests/data")
	holds(
		t,
		w.told("shipped task"),
		"Only the exit status was seen",
		"tests/data is a test that changed, and the checks give no results",
	)
}
