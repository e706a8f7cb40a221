package mutate_test

import (
	"flag"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/changeset"
	"github.com/clawcrew/clawcrew/core/mutate"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func same[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// added returns a file that a change has added whole.
func added(path, source string) mutate.File {
	return mutate.File{
		Path:   path,
		Source: source,
		Hunks:  []changeset.Hunk{{Start: 1, Added: strings.Split(source, "\n")}},
	}
}

func faultsOf(path, source string) []mutate.Fault {
	return mutate.Choose([]mutate.File{added(path, source)})
}

// samples mark what must become of each line after an arrow, with "drop" for a dropped statement.
// A line with no arrow must get no fault.
var samples = map[string]string{
	"a.go": `package a
import "a-b"
type Number interface{ ~int | ~uint }
// if a > b {
/* a + b
a + b */
const raw = ´a + b
total = a + b´
func f(p *int, c <-chan []*int) bool {
	if n > limit { → if n <= limit {
		save(n) → drop
	} else if v, ok := m[k]; ok { → } else if v, ok := m[k]; !(ok) {
		n++ → drop
	}
	s := "a + b" + name // a - b
	x := -1e-3
	y := a*b + '+' → y := a/b + '+'
	log.Printf("%d", n+1)
	call(a,
		b)
	return true → return false
}`,
	"a.py": `from a import *
def f(*args, **more) -> int:
    """Returns a + b.
    if a > b:
    """
    # a + b
    if a is None: → if a is not None: ¦ if not (a is None):
        total += 1 → total -= 1 ¦ drop
    elif a < b: → elif a >= b:
        return 'a > b' % x
    if not a: → if a:
        pass
    call(
        flag=other
    )
    return a and b → return a or b`,
	"a.js": `import * as a from "a";
const b = require("b");
const pattern = /a + b|['"]/;
const page = ´a + ${a + ´b + c´}
save(a + b)´;
function* f() {
  if (ready(a)) go(); → if (!(ready(a))) go();
  await save(a); → drop
  if (a === b) → if (a !== b)
    stop();
  list(a)
    .sort();
  return a / b; // a + b → return a * b; // a + b
}`,
	"a.tsx": `type Flag = true | false;
interface Shape {
  draw(): void;
  open: true;
}
const m: Map<string, Array<number>> = make<number>();
const page = <p>a + b</p>;
const f = (n: number): boolean => n >= 1; → const f = (n: number): boolean => n < 1;`,
	"a.rs": `use a::*;
/* a /* b */ a + b */
const RAW: &str = r#"a " + b"#;
fn f<'a, T: Copy + Send>(s: &'a str, v: Vec<T>) -> Option<u8> {
    if let Some(x) = y {
        v.push('"'); → drop
    }
    if v.is_empty() { → if !(v.is_empty()) {
    } else if !s.is_empty() { → } else if s.is_empty() {
    }
    a - b → a + b
}
#[cfg(test)]
mod tests {
    fn helper() -> bool { 1 + 1 == 2 }
}
#[test]
fn inline() {
    check(1 + 1);
}
fn g() -> u8 { 2 * 3 } → fn g() -> u8 { 2 / 3 }`,
}

// sample returns a sample's source, and what must become of its lines.
func sample(path string) (source string, want []string) {
	var lines []string
	for i, marked := range strings.Split(strings.ReplaceAll(samples[path], "´", "`"), "\n") {
		line, outcomes, hasFaults := strings.Cut(marked, " → ")
		lines = append(lines, line)
		if !hasFaults {
			continue
		}
		for outcome := range strings.SplitSeq(outcomes, " ¦ ") {
			want = append(want, fmt.Sprint(i+1, ": ", outcome))
		}
	}
	slices.Sort(want)
	return strings.Join(lines, "\n"), want
}

func TestFaultsGoInCodeAndNotInCommentsStringsTypesOrTests(t *testing.T) {
	for path := range samples {
		source, want := sample(path)
		asSaved := map[string]string{
			"LF":             source,
			"CRLF and a BOM": "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n"),
		}
		for form, content := range asSaved {
			var got []string
			for _, fault := range faultsOf(path, content) {
				checkApplies(t, fault, content)
				if fault.Drops {
					fault.Becomes = "drop"
				}
				got = append(got, fmt.Sprint(fault.Line, ": ", fault.Becomes))
			}
			slices.Sort(got)
			same(t, path+" with "+form, got, want)
		}
	}
}

// checkApplies makes sure that a fault changes its own line, and nothing else.
func checkApplies(t rapid.TB, fault mutate.Fault, source string) {
	t.Helper()
	mutated, fits := fault.Apply(source)
	if !fits || mutated == source {
		t.Fatalf("%+v does not change %q", fault, source)
	}
	before, after := strings.Split(source, "\n"), strings.Split(mutated, "\n")
	at := fault.Line - 1
	same(t, "ends in a carriage return", strings.HasSuffix(after[at], "\r"), strings.HasSuffix(before[at], "\r"))
	same(t, "the other lines", slices.Delete(after, at, at+1), slices.Delete(before, at, at+1))
}

func TestOnlyTheProjectsOwnCodeGetsFaults(t *testing.T) {
	const code = "x = a + b\n"
	for path, source := range map[string]string{
		"a_test.go": code, "tests/helper.py": code, "conftest.py": code, "a.spec.ts": code, "tests/all.rs": code,
		"vendor/a/a.go": code, "dist/a.js": code, "a.min.js": code, "a.pb.go": code, "a_pb2.py": code, "a.d.ts": code,
		"eslint.config.js": code, "notes.md": code,
		"a.go": "// Code generated by stringer. DO NOT EDIT.\n" + code,
		"a.py": "\ufeff# @generated\r\n" + code,
		"b.go": strings.Repeat("// A long licence.\n", 200) + "// Code generated by a tool. DO NOT EDIT.\r\n" + code,
	} {
		same(t, path, faultsOf(path, source), nil)
	}
	same(t, "faults in plain code", len(faultsOf("src/a.py", code)), 1)
}

var goLines = rapid.SliceOfN(rapid.SampledFrom([]string{
	"x = a + b",
	"save(a, b)",
	"n++",
	"if a < b && ok {\n}",
	"if ok {\n}",
	"ok = true",
	"// a + b",
	"/* a + b\nsave() */",
	`say("a + b \" == c")`,
	"say(`a + b\nsave()\n`)",
	"say('\"', a-b) // a == b",
	"say(a,\nb)",
	"x = a +\nb",
	"",
}), 1, 12)

func goSource(lines []string) string {
	return "package a\nfunc f() {\n" + strings.Join(lines, "\n") + "\n}\n"
}

// wordsOf returns the comments and literal texts of some Go, as Go itself reads them.
func wordsOf(source string) (words []string) {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, scanner.ScanComments)
	for {
		_, kind, literal := s.Scan()
		if kind == token.EOF {
			return words
		}
		if kind == token.COMMENT || kind == token.STRING || kind == token.CHAR {
			words = append(words, literal)
		}
	}
}

func TestAMutantOfGoParsesAndKeepsItsCommentsAndStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := goSource(goLines.Draw(t, "lines"))
		for _, fault := range faultsOf("a.go", source) {
			mutated, _ := fault.Apply(source)
			if _, err := parser.ParseFile(token.NewFileSet(), "", mutated, 0); err != nil {
				t.Fatalf("%+v: %v", fault, err)
			}
			if !fault.Drops {
				same(t, "comments and strings", wordsOf(mutated), wordsOf(source))
			}
		}
	})
}

func TestTheChoiceKeepsToChangedLinesAndStaysWhenTheyMove(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		changed := strings.Split(strings.Join(goLines.Draw(t, "changed"), "\n"), "\n")
		other := added("b.go", goSource(goLines.Draw(t, "other")))
		below := func(unchanged int) mutate.File {
			source := goSource(slices.Concat(slices.Repeat([]string{"y = y * 2"}, unchanged), changed, []string{"z--"}))
			return mutate.File{
				Path:   "a.go",
				Source: source,
				Hunks:  []changeset.Hunk{{Start: 3 + unchanged, Added: changed}},
			}
		}
		shift := rapid.IntRange(1, 5).Draw(t, "shift")
		want := mutate.Choose([]mutate.File{below(1), other})
		for i, fault := range want {
			if fault.Path == "a.go" {
				same(t, fault.Was+" has changed", fault.Line >= 4 && fault.Line < 4+len(changed), true)
				want[i].Line += shift
			}
		}
		same(t, "faults", mutate.Choose([]mutate.File{other, below(1 + shift)}), want)
	})
}

func TestALargeFileDoesNotCrowdOutASmallOne(t *testing.T) {
	large := added("large.py", strings.Repeat("x = a + b - c\n", 50))
	faults := mutate.Choose([]mutate.File{large, added("small.py", "y = a * b")})
	same(t, "the first two are of one file", faults[0].Path == faults[1].Path, false)
	lines := map[string]bool{}
	for _, fault := range faults[:51] {
		lines[fmt.Sprint(fault.Path, fault.Line)] = true
	}
	same(t, "lines among the first 51 faults", len(lines), 51)
}

func FuzzEachFaultChangesOnlyItsLine(f *testing.F) {
	for path := range samples {
		source, _ := sample(path)
		f.Add(source)
	}
	f.Add("\ufeffx = a + b\r\n'\\")
	f.Add("`${'")
	f.Fuzz(func(t *testing.T, source string) {
		for path := range samples {
			for _, fault := range faultsOf(path, source) {
				checkApplies(t, fault, source)
			}
		}
	})
}
