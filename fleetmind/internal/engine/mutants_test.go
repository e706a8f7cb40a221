package engine_test

import (
	"fmt"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/project"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// withMutants has the tests run under Node. A run notes in a log whether a plus has become a minus.
func withMutants(p *project.Project) {
	p.Policy.Checks = []string{`if grep -qs -e ' - ' *.js; then echo run >> "$(cat log-path)"; fi; node --test`}
	p.Policy.Mutants = 6
}

// addsSums returns a script that adds three functions to a new file, and a test with some body.
func addsSums(name, test string) string {
	return fmt.Sprintf(`for n in 1 2 3; do echo "exports.plus$n = (x) => x + $n;"; done > %s.js
		echo 'const m = require("./%[1]s.js"); require("node:test")("%[1]s", () => { %s });' > %[1]s.test.js`, name, test)
}

const assertsOneSum = `require("assert").equal(m.plus1(1), 2)`

func TestMutantsRunOnceForEachChangeAndNotAgainInTheQueue(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, withMutants)
	w.project.AutoMerge = false
	w.open()
	first := w.delegate(nil, addsSums("a", assertsOneSum))
	holds(t, w.told("`a.js:2`"), "The tests caught 1 of 3 faults")
	second := w.delegate(nil, addsSums("b", assertsOneSum))
	w.reaches(second, task.StageSignoff)
	ids := []string{first, second}

	w.sh("echo two > a.txt; git commit -qam 'Move the branch'")
	for _, id := range ids {
		w.as(person, id, task.Move{Action: task.Signoff})
	}
	for _, id := range ids {
		landed := w.reaches(id, task.StageMerged)
		same(t, "survivors in the last proof", len(landed.Change.Proof.Mutants.Survivors), 2)
	}
	same(t, "runs with a fault", w.checksRun(), 6)
}

func TestAWorkerWhoseTestsOnlyCallTheCodeIsToldTheLinesAndMendsThem(t *testing.T) {
	w := newWorkshop(t, ledgertest.SQLite, withMutants)
	w.open()
	needsTest := func(d *task.Draft) { d.NeedsTest = true }
	id := w.delegate(needsTest, addsSums("a", "m.plus1(1)"), addsSums("a", assertsOneSum))
	prompt := w.woken(id, 2).Message
	const line = "`a.js:3`   `exports.plus3 = (x) => x + 3;`   became   `exports.plus3 = (x) => x - 3;`"
	holds(t, prompt, line)
	same(t, "caught at last", w.reaches(id, task.StageMerged).Change.Proof.Mutants.Caught, 1)
}
