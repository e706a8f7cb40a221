//go:build unix

package judge_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/tools/verify/judge"
)

type statuses = map[string]results.Status

// threeTests are the tests that most of these projects have, after a prefix.
func threeTests(prefix string) statuses {
	return statuses{prefix + "good": results.Passed, prefix + "bad": results.Failed, prefix + "off": results.Skipped}
}

var runnerFiles = map[string]string{
	"test_a.py": `import subprocess, sys, unittest
class A(unittest.TestCase):
    def test_good(self): subprocess.check_call([sys.executable, "-m", "pytest", "inner.py"])
    def test_bad(self):
        with self.subTest(1): self.fail()
    @unittest.skip("why")
    def test_off(self): pass`,
	"inner.py":             "def test_inner(): pass",
	"other.py":             "def test_other(): pass",
	"own/sitecustomize.py": "open('loaded', 'w').close()",
	"node.js": `const { describe, it } = require("node:test");
describe("a # b", () => { it("good", () => {}); it("bad", () => { throw 1 }); it.skip("off", () => {}) });`,
	"m.js": `describe("s", () => { it("good", () => {}); it("bad", () => { throw Error() }); it.skip("off") });`,
	"a.mjs": `import test from "./ava/entrypoints/main.mjs";
test("good", (t) => t.pass()); test("bad", (t) => t.fail()); test.skip("off", () => {});`,
	"package.json":   "{}",
	"b.test.js":      `describe("s", () => { it("good", () => {}); it("bad", () => { throw Error() }); it.skip("off", () => {}) });`,
	"spec/a_spec.rb": `RSpec.describe("s") { it("good") {}; it("bad") { raise }; xit("off") {} }`,
	"Cargo.toml":     "[package]\nname = 'c'\nversion = '1.0.0'\nedition = '2021'\n[lib]\ndoctest = false",
	"src/lib.rs":     "#[test] fn good() {} #[test] fn bad() { panic!() } #[test] #[ignore] fn off() {}",
	"go.mod":         "module m\ngo 1.22",
	"m.go":           "package main; func main() {}",
	"m_test.go":      `package main; import "testing"; func TestA(*testing.T) {}`,
	"fixture.py": `import unittest
class F(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError
    def test_a(self): pass
unittest.main()`,
}

// runnerCase is a check, the tests that it must give, and a file that it must still write.
type runnerCase struct {
	line  string
	want  statuses
	wrote string
}

// byNPM and byMake return a check that runs a line in that way.
func byNPM(line string) string {
	return `echo '{"scripts": {"test": "` + line + `"}}' > package.json; npm_config_update_notifier=false npm test`
}

func byMake(head, line string) string {
	return `printf '%s\ntest:\n\t%s\n' '` + head + `' '` + line + `' > Makefile; make test`
}

func TestPythonRunnersGiveEachTestOnce(t *testing.T) {
	three := threeTests("test_a.A › test_")
	two := statuses{"inner › test_inner": results.Passed, "other › test_other": results.Passed}
	const (
		ownReport = `printf '[pytest]\naddopts=--junitxml=own.xml' > pytest.ini; `
		// No wrapper stands in front of a Python that is started by its path.
		byPath = `python=$(python3 -c 'import sys; print(sys.executable)'); `
	)
	checkRunners(t, []runnerCase{
		{"pytest test_a.py --junitxml=own.xml", three, "own.xml"},
		{"PYTHONPATH=. pytest test_a.py --junitxml=own.xml", three, "own.xml"},
		{"pytest inner.py; python3 -m pytest other.py", two, ""},
		{byPath + "export PYTHONPATH=.; $python -m pytest inner.py; $python -m pytest other.py", two, ""},
		{ownReport + byPath + "$python -m pytest inner.py other.py", two, "own.xml"},
		{byPath + "PYTHONPATH=$PYTHONPATH:own $python -m unittest -q", three, "loaded"},
		{byMake("export PYTHONPATH ?= own", "python3 -m unittest"), three, "loaded"},
		{"python3 fixture.py", statuses{"__main__.F › setUpClass": results.Failed}, ""},
		{"echo 'def (' > test_a.py; python3 -m unittest", nil, ""},
		{"echo 'def (' > test_a.py; pytest", nil, ""},
	})
}

func TestPytestRunsOfSeveralChecksAllCountInAVirtualEnvironment(t *testing.T) {
	t.Parallel()
	const start = `echo 'def test_a(): pass' > a.py; echo 'def test_b(): pass' > b.py
	printf '[pytest]\naddopts=--junitxml=own.xml' > pytest.ini; printf '.*\n*.xml\n__pycache__' > .gitignore`
	const run = "PYTHONPATH=. .venv/bin/python -m pytest "
	b := newBench(t, start, run+"a.py && grep test_a own.xml", run+"b.py --junitxml=b.xml && grep test_b b.xml")
	b.Policy.Setup = []string{"python3 -m venv --without-pip --system-site-packages .venv"}
	p := b.prove(b.request("echo Words. > README"))
	holds(t, strings.Join(p.Account(nil), "\n"), "2 tests pass.")
}

func TestJavaScriptRunnersGiveEachTestOnce(t *testing.T) {
	const linkAVA = `ln -s "$(dirname "$(command -v ava)")/../ava" ava; `
	node, mocha, jest := threeTests("a # b › "), threeTests("m.js › s › "), threeTests("b.test.js › s › ")
	checkRunners(t, []runnerCase{
		{"node --test node.js", node, ""},
		{"node --test --test-reporter=tap node.js", node, ""},
		{"node --test-reporter=dot node.js", node, ""},
		{byNPM("node --test --test-reporter=dot node.js"), node, ""},
		{"mocha -R xunit -O output=own.xml m.js", mocha, "own.xml"},
		{"mocha --parallel --no-warnings m.js", mocha, ""},
		{byNPM("NODE_OPTIONS=--no-warnings mocha m.js"), mocha, ""},
		{linkAVA + byNPM("ava a.mjs"), threeTests("a.mjs › "), ""},
		{byNPM("bun test"), jest, ""},
		{"jest --json --outputFile own.json", jest, "own.json"},
		{"vitest run --globals --reporter=junit --outputFile=own.xml b.test", jest, "own.xml"},
		{
			`echo 'export default { test: { reporters: [["junit", { outputFile: "own.xml" }]] } }' > vitest.config.mjs
			vitest run --globals b.test`, jest, "own.xml",
		},
		{"echo '(' | tee node.js > b.test.js; bun test; node --test node.js", nil, ""},
		{"echo '(' > m.js; mocha m.js", nil, ""},
	})
}

func TestRubyAndRustRunnersGiveEachTestOnce(t *testing.T) {
	checkRunners(t, []runnerCase{
		{byMake("", "rspec --order rand -f j -o own.json"), threeTests("spec/a_spec.rb › s › "), "own.json"},
		{"echo '--format j --out own.json' > .rspec; rspec", threeTests("spec/a_spec.rb › s › "), "own.json"},
		{"cargo test -q -- --nocapture --test-threads=1", threeTests("c src/lib.rs › "), ""},
		{"echo '(' > spec/a_spec.rb; rspec", nil, ""},
		{"cargo test -q", threeTests("c src/lib.rs › "), ""},
		{byMake("", "cargo --color always --quiet test -- -q"), threeTests("c src/lib.rs › "), ""},
		{byMake("", "cargo nextest run --no-fail-fast"), threeTests("c › "), ""},
	})
}

func TestGOFLAGSMeansWhatItDoesInAShell(t *testing.T) {
	one := statuses{"m › TestA": results.Passed}
	const tagged = `echo '//go:build extra' | cat - m_test.go > x_test.go; rm m_test.go; `
	checkRunners(t, []runnerCase{
		{"go build $GOFLAGS . && go test $GOFLAGS .", one, "m"},
		{tagged + "GOFLAGS=-tags=extra go test .", one, ""},
		{byMake("", "go build $(GOFLAGS) . && go test $(GOFLAGS) ."), one, "m"},
		{tagged + byMake("GOFLAGS ?= -tags=extra", "go test $(GOFLAGS) ."), one, ""},
		{tagged + byMake("GOFLAGS := -tags extra", "go test $(GOFLAGS) ."), one, ""},
	})
}

// checkRunners runs each case, confined, in a folder with the runnerFiles.
func checkRunners(t *testing.T, cases []runnerCase) {
	t.Parallel()
	for n, c := range cases {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for name, text := range runnerFiles {
				file := filepath.Join(folder, name)
				must(t, os.MkdirAll(filepath.Dir(file), 0o700))
				must(t, os.WriteFile(file, []byte(text+"\n"), 0o600))
			}
			b := newBench(t, "touch file")
			warm := b.shareGoCache()
			shell, err := b.OpenShell(t.Context(), judge.ChecksCache, folder)
			must(t, err)
			defer shell.Close()
			ran, got, err := shell.RunCheck(t.Context(), warm+c.line)
			must(t, err)
			same(t, c.line+" printed\n"+ran.Output+"\ntests", got.Tests, c.want)
			same(t, c.line+" passed", ran.Exit == 0, c.want != nil && len(got.With(results.Failed)) == 0)
			same(t, c.line+" shows a runner, even if no file loads", len(got.Runners) > 0, true)
			_, err = os.Stat(filepath.Join(folder, c.wrote))
			must(t, err)
		})
	}
}

// shareGoCache returns the start of a check that uses this machine's cache. A cold one would take most of the time.
func (b *bench) shareGoCache() string {
	cache := b.sh("go env GOCACHE")
	b.Access.WritePaths = []string{cache}
	return "export GOCACHE=" + cache + "; "
}

func TestNestedModuleIsCheckedOnlyIfItsPackagesGiveResults(t *testing.T) {
	// The first check has the folder's name in its text, and the second does not spell it out.
	const start = `mkdir st; echo 'module m' > go.mod; echo 'package m' > m.go
	echo 'module other' > st/go.mod; echo 'package other' > st/o.go`
	for check, want := range map[string]string{
		"go test ./...":                       "ask: st/o.go is in the Go module st, which no check tests",
		"go test ./... && cd s? && go test .": "pass",
	} {
		b := newBench(t, start)
		b.Policy.Checks = []string{b.shareGoCache() + check}
		same(t, check, verdictOf(b.prove(b.request("echo '// A remark.' >> st/o.go"))), want)
	}
}

// BenchmarkLoudCheck has a check print 500 MB, and compares its time with that of a shell that keeps the end of it.
func BenchmarkLoudCheck(b *testing.B) {
	for name, text := range map[string]string{
		"short":    "y",
		"log":      "2026-01-02 10:11:12 INFO request served in 12 ms (cache: warm)",
		"coloured": "\x1b[32mINFO\x1b[0m request served in 12 ms, from a cache that was warm",
	} {
		b.Run(name, func(b *testing.B) {
			line := "yes '" + text + "' | head -c 500000000"
			shell := openShell(b, b.TempDir(), judge.Policy{Timeout: 5 * time.Minute})
			var plain, ours time.Duration
			for b.Loop() {
				began := time.Now()
				must(b, exec.Command("sh", "-c", line+" | tail -c 4000").Run())
				plain += time.Since(began)
				began = time.Now()
				ran, _, err := shell.RunCheck(b.Context(), line)
				ours += time.Since(began)
				must(b, err)
				same(b, "passed with output", ran.Exit == 0 && strings.TrimSpace(ran.Output) != "", true)
			}
			b.ReportMetric(ours.Seconds()/float64(b.N), "s/check")
			b.ReportMetric(ours.Seconds()/plain.Seconds(), "x-shell")
		})
	}
}
