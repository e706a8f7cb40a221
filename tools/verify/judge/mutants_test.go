package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

// put returns a script that writes a file.
func put(path, content string) string {
	return fmt.Sprintf("mkdir -p $(dirname %s); cat > %[1]s <<'END'\n%s\nEND\n", path, content)
}

// mutantCommands returns a function that lists the commands which have been run for mutants.
func (b *bench) mutantCommands() func() []string {
	var mu sync.Mutex
	var commands []string
	b.Progress = func(purpose judge.Purpose, command string) {
		mu.Lock()
		defer mu.Unlock()
		if purpose == judge.OnMutant {
			commands = append(commands, command)
		}
	}
	return func() []string { return commands }
}

// mutantsOf puts a proof's mutants in a few words: the counts, and where the survivors are.
func mutantsOf(p proof.Proof) string {
	if p.Mutants == nil {
		return "none"
	}
	words := []string{fmt.Sprintf("%d of %d", p.Mutants.Caught, p.Mutants.Run)}
	for _, survivor := range p.Mutants.Survivors {
		words = append(words, fmt.Sprintf("%s:%d", survivor.Path, survivor.Line))
	}
	return strings.Join(words, " ")
}

func times(commands []string, command string) int {
	return len(slices.DeleteFunc(slices.Clone(commands), func(other string) bool { return other != command }))
}

func TestGoMutantsAreCaughtByTestsAndCrashesButNotByVetOrTheCompiler(t *testing.T) {
	t.Parallel()
	b := newBench(t, put("go.mod", "module demo\ngo 1.22")+put("doc.go", "package demo"))
	cache := b.sh("go env GOCACHE") // Two cold ones would take most of this test's time.
	b.Access.WritePaths = []string{cache}
	export := "export GOCACHE=" + cache
	b.Policy.Checks = []string{export + " && go vet . && go test ."}
	b.Policy.Mutants = 6
	ran := b.mutantCommands()
	request := b.request(put("a.go", `package demo
func Over(n int) bool { return n > 9 }
func Join(a, b string) string { return a + b }
func Either(n int) bool { return n != 1 &&
	n != 2 }
var one = 1
var _ = make([]int, 0)[:zero()]
func zero() int { return one - one }`) + put("a_test.go", `package demo
import "testing"
func TestOver(t *testing.T) { if !Over(10) { t.Fail() } }`))
	p := b.prove(request)
	same(t, "verdict", verdictOf(p), "pass")
	same(t, "mutants", mutantsOf(p), "2 of 4 a.go:4 a.go:5")
	same(t, "commands", slices.Compact(ran()), []string{export + " && go test -vet=off ."})
	same(t, "remembered tests", b.LatestResults().With("failed"), nil)
}

var pythonBase = put("test_base.py", "def test_base(): pass")

const pythonCode = `def a(n): return n + 1
def b(n): return n + 2
def c(n): return n + 3`

func TestTestsThatOnlyCallTheCodeGoBackUnderNeedsTest(t *testing.T) {
	t.Parallel()
	b := newBench(t, pythonBase, "pytest -q")
	b.Policy.Mutants = 4
	request := b.request(put("calc.py", pythonCode) + put("unused.py", "def d(n): return n + 4") +
		put("test_calc.py", "import calc\ndef test_calls():\n    calc.a(1), calc.b(1), calc.c(1)"))
	request.NeedsTest = true
	p := b.prove(request)
	holds(
		t,
		verdictOf(p),
		"fail: ",
		"We put 3 faults",
		"`calc.py:2`   `def b(n): return n + 2`   became   `def b(n): return n - 2`",
	)
	same(
		t,
		"mutants, less that of the file which is never loaded",
		mutantsOf(p),
		"0 of 3 calc.py:1 calc.py:2 calc.py:3",
	)
}

const (
	nodeCode = "exports.a = (n) => n + 1;\nexports.b = (n) => n + 2;\nexports.c = (n) => n + 3;"
	// nodeTest checks only a. It fails if it finds what an earlier run has left.
	nodeTest = `const fs = require("fs"), assert = require("assert");
require("node:test")("a", () => {
  for (const left of ["left", process.env.HOME + "/left"]) fs.writeFileSync(left, "", { flag: "wx" });
  assert.equal(require("%s").a(1), 2);
});`
)

func TestEachMutantIsBuiltAfreshAndASlowInstallRunsOnce(t *testing.T) {
	t.Parallel()
	const install = "mkdir deps"
	cases := map[string]struct {
		setup, checks []string
		installs      int
	}{
		"a build that fails on broken code": {
			setup:    []string{install, "node --check calc.js && cp calc.js out.js"},
			checks:   []string{"node --test"},
			installs: 1,
		},
		"a build that copies anything": {
			setup:    []string{install, "cp calc.js out.js"},
			checks:   []string{"node --test"},
			installs: 5,
		},
		"a check that builds under another name": {checks: []string{"cp calc.js out.js", "node --test"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			base := put("calc.js", "exports.a = () => 2;") + put("a.test.js", fmt.Sprintf(nodeTest, "./out.js"))
			b := newBench(t, base, c.checks...)
			b.Policy.Setup = c.setup
			b.Policy.Mutants = 6
			ran := b.mutantCommands()
			p := b.prove(b.request(put("calc.js", nodeCode)))
			same(t, "mutants", mutantsOf(p), "1 of 3 calc.js:2 calc.js:3")
			same(t, "installs", times(ran(), install), c.installs)
		})
	}
}

func TestALinterInsideTheTestCommandCatchesNothing(t *testing.T) {
	t.Parallel()
	makefile := put("Makefile", "test:\n\t! grep -e '- 2' calc.js\n\tnode --test\n\t! grep -e '- 3' calc.js")
	base := makefile + put("calc.js", "exports.a = () => 2;") + put("a.test.js", fmt.Sprintf(nodeTest, "./calc.js"))
	b := newBench(t, base, "make test")
	b.Policy.Mutants = 6
	same(t, "mutants", mutantsOf(b.prove(b.request(put("calc.js", nodeCode)))), "1 of 2 calc.js:3")
}

func TestMutantsRunOnceForAChangeAndOnlyWhereTheyCanBeJudged(t *testing.T) {
	t.Parallel()
	base := put("calc.js", "exports.a = () => 2;") + put("a.test.js", fmt.Sprintf(nodeTest, "./calc.js"))
	b := newBench(t, base, "node --test")
	b.Policy.Mutants = 6
	ran := b.mutantCommands()
	request := b.request(put("calc.js", nodeCode))
	first := &proof.Proof{Passed: true, Mutants: &proof.Mutants{Run: 2, Caught: 2}}

	queued := request
	queued.Earlier = first
	same(t, "in the queue", mutantsOf(b.prove(queued)), "2 of 2")
	underOtherRules := request
	underOtherRules.PassedBefore = first
	same(t, "under other rules", mutantsOf(b.prove(underOtherRules)), "2 of 2")
	byGit := request
	byGit.ByGit = true
	same(t, "by git", mutantsOf(b.prove(byGit)), "none")
	b.Policy.Checks = []string{"node --check calc.js"}
	same(t, "with no results", mutantsOf(b.prove(request)), "none")
	same(t, "commands", ran(), nil)
}

func TestAMutantThatHangsIsCaughtUnlessTheTimeIsOver(t *testing.T) {
	t.Parallel()
	test := put("a.test.mts", `import test from "node:test"; import { wait } from "./wait.mts";
test("waits", () => wait(1));`)
	b := newBench(t, test+put("wait.mts", "export const wait = (n: number) => {};"), "node --test")
	b.Policy.Mutants = 6
	request := b.request(
		put("wait.mts", `const sleep = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
export const wait = (n: number) => { if (n > 5) sleep(); };`),
	)
	same(t, "with time", mutantsOf(b.prove(request)), "1 of 1")

	b.Policy.MutantsTime = 2 * time.Second
	p := b.prove(request)
	same(t, "verdict", verdictOf(p), "pass")
	same(t, "without", p.Mutants, &proof.Mutants{Survivors: []proof.Mutant{}, CutOff: true})
	holds(t, strings.Join(p.Account(nil), "\n"), "The time ran out")
}

func TestCargoBuildsEachMutantAndInlineTestsGetNone(t *testing.T) {
	t.Parallel()
	manifest := put(
		"Cargo.toml",
		"[package]\nname = \"demo\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[lib]\ndoctest = false",
	)
	b := newBench(t, manifest+put("src/lib.rs", ""), "cargo test -q --offline")
	b.Policy.Mutants = 6
	p := b.prove(b.request(put("src/other.rs", "pub fn c(n: i32) -> i32 { n + 3 }") + put("src/lib.rs", `pub mod other;
pub fn a(n: i32) -> i32 { n + 1 }
pub fn b(n: i32) -> i32 { n + 2 }
pub fn join(a: String, b: &str) -> String { a + b }
#[cfg(test)]
mod tests {
    #[test]
    fn adds() { assert!(super::a(1) == 2 && super::b(1) == 3); }
}`)))
	same(t, "mutants", mutantsOf(p), "2 of 3 src/other.rs:1")
}

func TestTypeScriptIsCompiledForEachMutantAndOneThatDoesNotCompileDoesNotCount(t *testing.T) {
	t.Parallel()
	base := put("calc.ts", "export const a = (n: number) => 2;") +
		put("a.test.js", fmt.Sprintf(nodeTest, "./out/calc.js")) + put(".gitignore", "out\nleft")
	b := newBench(t, base, "tsc --module commonjs --outDir out calc.ts && node --test")
	b.Policy.Mutants = 6
	p := b.prove(b.request(put("calc.ts", `export const a = (n: number): number => n + 1;
export const b = (n: number): number => n + 2;
export const join = (x: string, y: string): string => x + y;`)))
	same(t, "mutants", mutantsOf(p), "1 of 2 calc.ts:2")
}

func TestJestAndVitestCatchAMutantThatStopsItsFileFromLoading(t *testing.T) {
	t.Parallel()
	for file, check := range map[string]string{"calc.js": "jest", "calc.ts": "vitest run --globals"} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			load, export := `const { a } = require("./calc");`, "exports.a"
			if file == "calc.ts" {
				load, export = `import { a } from "./calc";`, "export const a"
			}
			test := put("a.test.js", load+`test("a", () => expect(a(1)).toBe(2));`)
			b := newBench(t, test+put("package.json", "{}")+put(file, export+" = () => 2;"), check)
			b.Policy.Mutants = 6
			p := b.prove(b.request(put(file, export+` = (n) => n + 1;
const unused = (n) => n + 2;
if (!Math.PI) throw new RangeError("no circles");`)))
			same(t, "mutants", mutantsOf(p), "2 of 3 "+file+":2")
		})
	}
}

func TestPythonLoadsNoBytecodeOfAnotherMutantFromAFileWithCRLF(t *testing.T) {
	t.Parallel()
	// The bytecode outlasts each run, and all of these mutants have one size.
	b := newBench(
		t,
		pythonBase+put(".gitattributes", "*.py eol=crlf"),
		`PYTHONPYCACHEPREFIX="$XDG_CACHE_HOME/pyc" pytest -q`,
	)
	b.Policy.Mutants = 6
	request := b.request(put("calc.py", pythonCode+"\nTEN = [1][1 - 1]") +
		put("test_calc.py", "import calc\ndef test_b():\n    assert calc.b(1) == 3"))
	request.NeedsTest = true
	p := b.prove(request)
	same(t, "verdict", verdictOf(p), "pass")
	same(t, "mutants", mutantsOf(p), "2 of 4 calc.py:1 calc.py:3")
}

func TestMutantsInFilesThatTheTestsNeverLoadSendNothingBack(t *testing.T) {
	t.Parallel()
	b := newBench(t, pythonBase, "pytest -q")
	b.Policy.Mutants = 6
	request := b.request(put("script.py", pythonCode) + put("name.py", `NAME = "calc"`) +
		put("test_name.py", "import name\ndef test_name():\n    assert name.NAME"))
	same(t, "as evidence", mutantsOf(b.prove(request)), "0 of 3 script.py:1 script.py:2 script.py:3")
	request.NeedsTest = true
	p := b.prove(request)
	same(t, "verdict", verdictOf(p), "pass")
	same(t, "under needsTest", mutantsOf(p), "0 of 0")
}

func TestNoCheckMeetsWhatAMutantHasLeftInACache(t *testing.T) {
	t.Parallel()
	test := put("a.test.js", `const fs = require("fs"), cache = process.env.XDG_CACHE_HOME;
require("node:test")("a", () => {
  fs.mkdirSync(cache, { recursive: true });
  if (require("./calc.js").a(1) !== 2) fs.writeFileSync(cache + "/poison", "");
  require("assert")(!fs.existsSync(cache + "/poison"));
});`)
	b := newBench(t, test+put("calc.js", "exports.a = () => 2;"), "node --test")
	b.Policy.Mutants = 1
	same(t, "mutants", mutantsOf(b.prove(b.request(put("calc.js", "exports.a = (n) => n + 1;")))), "1 of 1")
	same(t, "remembered results", b.LatestResults().With("passed"), []string{"a"})
	same(t, "flaky tests", len(b.Flaky()), 0)
	same(t, "the next change", verdictOf(b.prove(b.request("echo 1 > notes.txt"))), "pass")
}

func TestARunThatIsCutOffCountsNeitherWayAndThoseBeforeItStand(t *testing.T) {
	t.Parallel()
	base := put("calc.js", "exports.a = () => 2;") + put("a.test.js", fmt.Sprintf(nodeTest, "./calc.js"))
	b := newBench(t, base, "node --test")
	b.Policy.Mutants = 6
	b.Policy.MutantsTime = 12 * time.Second
	runs := 0
	b.Progress = func(purpose judge.Purpose, _ string) {
		if purpose != judge.OnMutant {
			return
		}
		runs++
		if runs == 3 { // The first run has no fault, so this is the second mutant.
			time.Sleep(b.Policy.MutantsTime)
		}
	}
	p := b.prove(b.request(put("calc.js", nodeCode)))
	holds(t, strings.Join(p.Account(nil), "\n"), " of 1 fault that", "There was no time for more.")
}

func TestOtherRunnersCatchAFailureAndAFileThatDoesNotLoad(t *testing.T) {
	t.Parallel()
	const script = "exports.a = (n) => n + 1;\nexports.b = (n) => n + 2;\nif (!Math.PI) throw new RangeError();"
	const asserts = `require("assert").equal(require("../calc.js").a(1), 2);`
	const loads = `require("../calc.js"); `
	for check, c := range map[string]struct{ file, code, test string }{
		"python -m unittest": {
			"calc.py",
			"def a(n): return n + 1\ndef b(n): return n + 2\nONE = [1][1 - 1]",
			put("test_a.py", "import calc, unittest\nclass A(unittest.TestCase):\n  def test_a(self): assert calc.a(1) == 2"),
		},
		"mocha": {"calc.js", script, put("test/a.js", loads+`it("a", () => {`+asserts+`});`)},
		"bun test": {
			"calc.js", script, put("test/a.test.js", loads+`require("bun:test").test("a", () => {`+asserts+`});`),
		},
	} {
		t.Run(check, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, c.test+put(c.file, strings.Split(c.code, "\n")[0]+" "), check)
			b.Policy.Mutants = 6
			same(t, "mutants", mutantsOf(b.prove(b.request(put(c.file, c.code)))), "2 of 3 "+c.file+":2")
		})
	}
}
