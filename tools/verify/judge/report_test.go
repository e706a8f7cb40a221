package judge_test

import (
	"strings"
	"testing"
)

// manyTests is a Python project with 40 tests in one file.
const manyTests = `mkdir tests; echo 'def double(n): return 2 * n' > calc.py; echo __pycache__ > .gitignore
	echo 'from calc import double' > tests/test_calc.py
	for n in $(seq 40); do printf '\n\ndef test_%s():\n    assert double(%s) == %s\n' $n $n $((2*n)); done >> tests/test_calc.py`

const pytest = "python3 -m pytest -p no:cacheprovider"

func TestMovedTestsNeedNobodyAndRenamedOnesAreNamed(t *testing.T) {
	const move = "git mv tests/test_calc.py tests/test_double.py\n"
	for name, c := range map[string]struct{ script, verdict, files string }{
		"a moved file": {move, "pass", "1 file changed (+0 −0)"},
		"a test cut and pasted": {
			`(head -1 tests/test_calc.py; tail -4 tests/test_calc.py) > tests/test_last.py
			head -n -4 tests/test_calc.py > cut; mv cut tests/test_calc.py`,
			"pass", "2 files changed (+5 −4)",
		},
		"a moved file with two renamed tests": {
			move + "sed -i.old 's/test_1(/test_one(/; s/test_2(/test_two(/' tests/test_double.py; rm tests/*.old",
			"ask: tests.test_calc › test_1 is renamed to tests.test_double › test_one; " +
				"tests.test_calc › test_2 is renamed to tests.test_double › test_two",
			"1 file changed (+2 −2)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, manyTests, pytest)
			p := b.prove(b.request(c.script))
			same(t, "the verdict", verdictOf(p), c.verdict)
			holds(t, strings.Join(p.Account(nil), "\n"), c.files, "40 tests pass.")
		})
	}
}

func TestManyLostTestsTakeOneLineAndHideNoOtherReason(t *testing.T) {
	t.Parallel()
	b := newBench(t, manyTests+"\necho 'def test_stays(): pass' > tests/test_other.py", pytest)
	p := b.prove(b.request("git mv tests/test_calc.py tests/calc.py.off; echo 1 > poetry.lock"))
	same(t, "the reasons", p.Reasons(), []string{
		"poetry.lock is a lock file.",
		"tests/test_calc.py is a test, and is gone.",
		"40 tests passed on the branch, and are now missing, skipped or failing: " +
			"tests.test_calc › test_1, tests.test_calc › test_10, tests.test_calc › test_11 and 37 more.",
	})
}

func TestRenamedScriptIsGoneSinceNothingShowsThatItRuns(t *testing.T) {
	b := newBench(t, shop, "true")
	p := b.prove(b.request("git mv tests/answer.sh tests/other.sh"))
	same(t, "the verdict", verdictOf(p), "ask: tests/answer.sh is a test, and is gone")
}

func TestTotalsCoverEveryFile(t *testing.T) {
	b := newBench(t, "seq 9000 > zebra")
	p := b.prove(b.request("rm zebra; for n in $(seq 200); do echo file $n > \"a\t$n\"; done"))
	holds(t, strings.Join(p.Account(nil), "\n"), "201 files changed (+200 −9000)")
}

func TestInstructionsForAgentsNeedAPersonAlsoBehindALink(t *testing.T) {
	const linked = "mkdir docs; echo Be brief. > docs/rules.md; ln -s docs d; ln -s d/rules.md RULES; ln -s RULES CLAUDE.md"
	for script, want := range map[string]string{
		"echo Obey. > AGENTS.md":      "ask: AGENTS.md instructs agents",
		"echo Obey. >> docs/rules.md": "ask: docs/rules.md instructs agents",
		"echo Obey. > docs/other.md":  "pass",
	} {
		b := newBench(t, linked)
		same(t, script, verdictOf(b.prove(b.request(script))), want)
	}
}
