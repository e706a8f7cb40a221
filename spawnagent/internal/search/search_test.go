package search

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

type failer interface{ Fatal(...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func put(t failer, dir string, files map[string]string) string {
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	return dir
}

func run(ctx context.Context, dir string, query Query) string {
	query.Limit = cmp.Or(query.Limit, 100)
	text, err := Run(ctx, dir, query)
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func TestAnswers(t *testing.T) {
	outside := put(t, t.TempDir(), map[string]string{"secret.txt": "needle"})
	dir := put(t, t.TempDir(), map[string]string{
		".gitignore":    "build/\n",
		".git/config":   "needle",
		"build/out.go":  "built needle",
		"logo.png":      "\x89PNG\x00 pixel needle",
		"a.go":          "package a\n\nfunc Needle() {}\n",
		"src/b.go":      "// needle\n",
		"src/é d/c.txt": "\ufeffneedle\r\nlast needle",
		"min.js":        strings.Repeat("é", 500) + "far" + strings.Repeat("y", 500),
	})
	for link, target := range map[string]string{"out": outside, "out.txt": filepath.Join(outside, "secret.txt"), "src/up": "../..", "in": "src"} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for _, c := range []struct {
		query Query
		want  string
	}{
		{Query{Pattern: "needle"}, "src/b.go:1: // needle\nsrc/é d/c.txt:1: needle\nsrc/é d/c.txt:2: last needle"},
		{Query{Pattern: "^needle$"}, "src/é d/c.txt:1: needle"},
		{Query{Pattern: "needle", IgnoreCase: true, Glob: "*.go"}, "a.go:3: func Needle() {}\nsrc/b.go:1: // needle"},
		{Query{Glob: "**/*.{go,png}"}, "a.go\nlogo.png\nsrc/b.go"},
		{Query{Glob: "*/*.txt", Path: "src"}, "src/é d/c.txt"},
		{Query{Pattern: "needle", Path: "build"}, "build/out.go:1: built needle"},
		{Query{Pattern: "needle", Path: "in/b.go"}, "in/b.go:1: // needle"},
		{Query{Pattern: "far"}, "min.js:1: …" + strings.Repeat("é", 30) + "far" + strings.Repeat("y", 177) + "…"},
		{Query{Pattern: "needle", Limit: 1, Offset: 1}, "src/é d/c.txt:1: needle\n[Results 2 to 2 of 3. Narrow the search with path, glob or a closer pattern, or go on with offset 2.]"},
		{Query{Pattern: "needle", Offset: 3}, "[Nothing is left after offset 3. Results in all: 3.]"},
		{Query{Pattern: "pixel|built"}, "[No line matches. Files searched: 5.]\n[Files and folders left out by .gitignore: 1. Pass one as path to search it.]\n[Binary files left out: 1.]"},
	} {
		if got := run(t.Context(), dir, c.query); got != c.want {
			t.Errorf("%+v gives\n%s\nwant\n%s", c.query, got, c.want)
		}
	}
	for query, want := range map[Query]string{
		{Pattern: "*.go"}: "pass glob instead", {Pattern: "f("}: "missing closing )", {Glob: "[a"}: "not a file pattern", {Path: "*.go"}: "pass it as glob",
		{Path: "out"}: "escapes", {Path: "out.txt", Pattern: "needle"}: "escapes", {Path: "src/up"}: "escapes",
	} {
		if got := run(t.Context(), dir, query); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%+v gives %s, want an error with %q", query, got, want)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := run(ended, dir, Query{Pattern: "needle"}); !strings.Contains(got, "ran out of time") {
		t.Errorf("out of time, got %s", got)
	}
}

func TestALargeFileKeepsItsLineNumbersAndTheAnswerItsBound(t *testing.T) {
	const lines = 20_000
	dir := put(
		t,
		t.TempDir(),
		map[string]string{
			"big": strings.Repeat(
				"x",
				3*chunk,
			) + "\n" + strings.Repeat(
				strings.Repeat("word ", 19)+"\n",
				lines,
			) + "end",
		},
	)
	if got, want := run(t.Context(), dir, Query{Pattern: "end"}), fmt.Sprintf("big:%d: end", lines+2); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := run(
		t.Context(),
		dir,
		Query{Pattern: "word", Limit: 500},
	); len(got) > maxBytes+1000 ||
		!strings.Contains(got, fmt.Sprint(" of ", lines, ". Narrow")) {
		t.Errorf("got %d bytes, which end in %s", len(got), got[len(got)-200:])
	}
}

func checkAgainstRegexp(t failer, pattern, text string) {
	plain, err := regexp.Compile(pattern)
	m, ourErr := newMatcher(pattern, false)
	if (err == nil) != (ourErr == nil) {
		t.Fatal(err, ourErr)
	}
	if err != nil || strings.ContainsAny(text, "\x00\ufeff") || len(text) >= chunk {
		return
	}
	var got, want []int
	must(
		t,
		m.scan(
			context.Background(),
			strings.NewReader(text),
			func(number int, _ []byte, _ int) { got = append(got, number) },
		),
	)
	for i, line := range slices.Collect(strings.Lines(text)) {
		if plain.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, i+1)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatal(fmt.Sprintf("%q in %q matches the lines %v, want %v", pattern, text, got, want))
	}
}

func TestTheShortCutFindsWhatTheRegularExpressionDoes(t *testing.T) {
	part := rapid.SampledFrom(
		[]string{
			"a",
			"B",
			"ab",
			"é",
			"(?i)",
			"|",
			"(a|bb)",
			"(ab)?",
			"b*",
			"a{0,2}",
			"(ab){2}",
			"^",
			"$",
			".",
			`\n`,
			"[aA]",
			`\b`,
			`\W`,
			"(?s).",
			"[^a]",
		},
	)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			checkAgainstRegexp(
				t,
				strings.Join(rapid.SliceOfN(part, 1, 4).Draw(t, "pattern"), ""),
				rapid.StringMatching(`[abABéÉ\r\n]{0,30}`).Draw(t, "text"),
			)
		}
	})
}

func TestAPatternWithTooManyStatesStillMatches(t *testing.T) {
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "%b%c\n", i, 'x'+i%3)
	}
	checkAgainstRegexp(t, `1[01]{11}[xy]`, text.String()[:chunk-1])
}

func FuzzMatch(f *testing.F) {
	f.Add("(?i)ask|b+", "x\r\nA\u017f\u212a\n\xff")
	f.Fuzz(func(t *testing.T, pattern, text string) { checkAgainstRegexp(t, pattern, text) })
}

func TestIgnoreFilesMeanWhatTheyDoToGit(t *testing.T) {
	dir, files := t.TempDir(), map[string]string{}
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b/"} {
		for _, name := range []string{"x", "y.log", "{z}", "#x"} {
			files[folder+name] = ""
		}
	}
	git := func(t failer, folder string, args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = folder, []string{"GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	git(t, put(t, dir, files), "init", "--quiet")
	line := rapid.SampledFrom([]string{
		"x",
		"!x",
		"/x",
		"x/",
		"x  ",
		"*.log",
		"!*.log",
		"b",
		"b/",
		"!b/",
		"/b",
		"a/b",
		"b/*",
		"b/**",
		"!b/x",
		"**/a/x",
		"a/**/x",
		"*",
		"!*/",
		"{z}",
		"#x",
		`\#x`,
		"[x-y]*",
		"[",
		"",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			put(t, dir, map[string]string{name: strings.Join(rapid.SliceOfN(line, 0, 3).Draw(t, name), "\r\n")})
		}
		// Where git ignores the folder itself, a search that starts there still looks into it.
		for _, folder := range []string{".", "a"} {
			want := strings.Fields(git(t, filepath.Join(dir, folder), "ls-files", "--others", "--exclude-standard"))
			got := strings.Split(run(t.Context(), filepath.Join(dir, folder), Query{}), "\n")
			if slices.Sort(got); len(want) > 0 && !slices.Equal(got, want) {
				t.Fatalf("in %s got %q, want %q", folder, got, want)
			}
		}
	})
}

func FuzzIgnoreFile(f *testing.F) {
	f.Add("a/**\n!b\\ \n[", "a/b")
	f.Fuzz(func(t *testing.T, text, path string) {
		if len(text) < 100 && !strings.Contains(path, "\n") && parseRules(text+"\n!*").match(path, false) &&
			path != "" &&
			!strings.HasSuffix(path, "/") {
			t.Errorf("the last rule did not win for %q", path)
		}
	})
}
