package results_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/results"
	"github.com/clawcrew/clawcrew/core/text"
)

type tests = map[string]results.Status

const passed, failed, skipped = results.Passed, results.Failed, results.Skipped

// These are the forms that the tests with the real runners do not come upon.
var outputs = map[string]tests{
	"=== RUN   TestA\nchatter--- PASS: TestA (0.00s)\n=== RUN   TestB\n=== RUN   TestB/x\n    b_test.go:1: why\n--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/x (0.00s)\nFAIL\nFAIL\tm/b\t0.1s\n": {
		"m/b › TestA":   passed,
		"m/b › TestB":   failed,
		"m/b › TestB/x": failed,
	},
	`{"Time":"t","Action":"skip","Package":"m","Test":"TestA"}` + "\n" + `{"Time":"t","Action":"pass","Package":"m"}`: {
		"m › TestA": skipped,
	},
	"TAP version 13\n# Subtest: suite\n    # Subtest: a\n    ok 1 - a\n    # Subtest: a\n    not ok 2 - a # TODO\nok 1 - suite\n# Subtest: /x/b.js\nok 2 - /x/b.js\nnot ok 3 - c\n": {
		"suite › a":    passed,
		"suite › a #2": skipped,
		"c":            failed,
	},
	"▶ suite\n  \x1b[32m✔ a (0.1ms)\x1b[0m\n  ✖ b (1ms)\n✖ suite (2ms)\n﹣ c (0.1ms) # why\nℹ tests 3\n✖ failing tests:\n✖ b (1ms)\n": {
		"suite › a": passed,
		"suite › b": failed,
		"c":         skipped,
	},
	"✔ a # b (1ms)\n﹣ c # d (1ms) # SKIP\nℹ tests 2\nTAP version 13\nok 1 - e \\# SKIP\n": {
		"a # b": passed, "c # d": skipped, "e # SKIP": passed,
	},
	"bun test v1.2.0\n::group::a.test.ts:\n(pass) s > a [0.10ms]\n(fail) b\n1 tests failed:\n(fail) b\n": {
		"a.test.ts › s › a": passed, "a.test.ts › b": failed,
	},
	"    Starting 2 tests across 1 binary\n  TRY 1 FAIL [ 0.1s] c a\ntest a ... FAILED\n  TRY 2 PASS [ 0.1s] c a\n     SIGSEGV [ 0.1s] (2/2) c::it b\n     Summary [ 0.2s] 2 tests run\n     SIGSEGV [ 0.1s] c::it b\n": {
		"c › a":     passed,
		"c::it › b": failed,
	},
	"  s\n    ✔ a slow one of Mocha's (52ms)\n✔ a (1ms)\nℹ tests 1\n": {"a": passed},
	"test a ... \nok\npanicked\nFAILED\ntest b ... chatterok\ntest c ... hi\nok\n\ntest result: FAILED. 2 passed\ntest d ... dies\n": {
		"a": failed,
		"b": passed,
		"c": passed,
	},
	"  ✔ another program's tick (3ms)\n": nil,
	"     Running tests/it.rs (target/debug/deps/it-0f1e)\ntest a - should panic ... ok\ntest b ... ignored, slow\n   Doc-tests calc\ntest src/lib.rs - add (line 3) ... FAILED\n": {
		"it tests/it.rs › a":                passed,
		"it tests/it.rs › b":                skipped,
		"Doc-tests calc › src/lib.rs - add": failed,
	},
}

func read(text string, piece int) (*results.Output, string) {
	var rest strings.Builder
	o := &results.Output{Rest: &rest}
	for ; text != ""; text = text[min(piece, len(text)):] {
		_, _ = io.WriteString(o, text[:min(piece, len(text))])
	}
	o.Close()
	return o, rest.String()
}

func TestOutputIsRead(t *testing.T) {
	for text, want := range outputs {
		for _, form := range []string{text, strings.ReplaceAll(text, "\n", "\r\n")} {
			o, rest := read(form, 7)
			if diff := cmp.Diff(
				want,
				o.Tests,
			); diff != "" || strings.Contains(rest, "TestA") ||
				strings.Contains(text, ": why") != strings.Contains(rest, ": why") {
				t.Errorf("%q left %q (-want +got):\n%s", form, rest, diff)
			}
		}
	}
}

func TestNoTestIsLostUnnoticed(t *testing.T) {
	runs := rapid.Custom(func(t *rapid.T) *results.Run {
		return &results.Run{
			Tests: rapid.MapOf(rapid.StringMatching("[a-e]"), rapid.SampledFrom([]results.Status{passed, failed, skipped})).
				Draw(t, "tests"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		e := results.Evidence{
			Base: runs.Draw(
				t,
				"base",
			),
			Change:  runs.Draw(t, "change"),
			Without: runs.Draw(t, "without"),
			Others:  []string{"code"},
			TestFiles: rapid.SliceOfN(rapid.Just("test"), 0, 1).
				Draw(t, "files"),
			NeedsTest: rapid.Bool().Draw(t, "needsTest"),
			Insisted:  rapid.Bool().Draw(t, "insisted"),
		}
		v := e.Judge()
		for name, was := range e.Base.Tests {
			if was == passed && e.Change.Tests[name] != passed && v.Problem == "" &&
				(len(v.Flags) == 0 || len(e.TestFiles) == 0 && !e.Insisted) {
				t.Fatalf("%s is lost, and the verdict is %+v", name, v)
			}
		}
		if e.NeedsTest && v.Problem == "" && v.Tests.Failing.Count == 0 {
			t.Fatalf("no test notices it, and the verdict is %+v", v)
		}
	})
}

func TestNameThatDiffersEachRunIsNotLost(t *testing.T) {
	run := func(port int, more tests) *results.Run {
		more[fmt.Sprint("m › TestDial/", port)] = passed
		return &results.Run{Tests: more}
	}
	e := results.Evidence{
		Base:   run(1, tests{"m › TestOther/a": passed}),
		Change: run(2, tests{}),
		Again:  run(3, tests{}),
	}
	if diff := cmp.Diff([]string{"m › TestOther/a"}, e.Lost()); diff != "" {
		t.Error(diff)
	}
}

func TestVerdictOnALargeSuiteFitsARecord(t *testing.T) {
	e := results.Evidence{Base: &results.Run{Tests: tests{}}, Change: &results.Run{Tests: tests{}}}
	for n := range 50_000 {
		e.Base.Tests[fmt.Sprint(n, strings.Repeat("a", 290))], e.Change.Tests[fmt.Sprint(n, strings.Repeat("b", 290))] = passed, passed
	}
	if v := e.Judge(); len(text.JSON([]any{v.Tests, v.Problem}, "")) > 20<<10 {
		t.Errorf("it takes %d bytes", len(text.JSON([]any{v.Tests, v.Problem}, "")))
	}
}
