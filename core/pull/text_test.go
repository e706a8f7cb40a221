package pull

import (
	"flag"
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

var defusedTexts = map[string]string{
	"thanks @maintainer":       "thanks @ maintainer",
	"@org/team, _@a_ and (@b)": "@ org/team, _@ a_ and (@ b)",
	"@_@a":                     "@ _@ a",
	"fixes #12":                "fixes issue #12",
	"FIXED#12":                 "FIXED issue #12",
	"Closes: owner/repo#12":    "Closes: issue owner/repo#12",
	"resolves https://example.com/o/r/issues/12": "resolves issue https://example.com/o/r/issues/12",
	"close GH-12, reopens !3":                    "close issue GH-12, reopens issue !3",
	"**Fixes**\n#1 fixes #2":                     "**Fixes**\nissue #1 fixes issue #2",
	"[skip ci] [CI SKIP] [no ci] [skip actions]": "(skip ci) (CI SKIP) (no ci) (skip actions)",
	"Tidy\n\n\nskip-checks:true":                 "Tidy\n\n\nskip checks:true",
	"***NO_CI***":                                "***NO CI***",
}

func TestDefuseChangesWhatAForgeActsOn(t *testing.T) {
	for text, want := range defusedTexts {
		if got := Defuse(text); got != want {
			t.Errorf("Defuse(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestDefuseLeavesAddressesAndCode(t *testing.T) {
	for _, text := range []string{
		"write to team@example.com", "go get example.com/x@v1.2.0", "a @ b", "see #12", "the prefix #12", "fixture#12",
		"fix the parser, as #12 asks", "items[skip]", "[no changes]", "fixes issue #12",
	} {
		if got := Defuse(text); got != text {
			t.Errorf("Defuse(%q) = %q", text, got)
		}
	}
}

func TestMarkdownEscapesMarkup(t *testing.T) {
	for text, want := range map[string]string{
		"Add sum(a, b), as in 1.2.":    "Add sum(a, b), as in 1.2.",
		"<!-- clawcrew: plan -->":      "&lt;!-- clawcrew: plan --&gt;",
		"![a](https://example.com/a)":  `!\[a\](https\://example.com/a)`,
		"a\r# b\n    c\n1. d\n---":     "a\n\\# b\nc\n1\\. d\n\\---",
		"&#64;maintainer fixes #1 `x`": "&amp;#64;maintainer fixes issue #1 \\`x\\`",
	} {
		if got := Markdown(text); got != want {
			t.Errorf("Markdown(%q) = %q, want %q", text, got, want)
		}
	}
}

var (
	// forgeActs is what the forges' own documents say that they act on.
	forgeActs = regexp.MustCompile(
		`(^|\W)@\w|(?i:\b(close[sd]?|fix(e[sd])?|resolve[sd]?|reopen(s|ed)?)\b:?\s*((\w+/\w+)?[#!]\d|gh-\d)` +
			`|\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|skip-checks: ?true)`,
	)
	escapedMark = regexp.MustCompile(`\\([[:punct:]])`)
	liveMarkup  = regexp.MustCompile("[<>\\[\\]`*_~|\\\\]|://|(?m:^([ \t#+=-]|\\d+[.)]))")

	riskyText = rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
			"@",
			"a",
			"o/r",
			"fixes",
			"Close",
			"reopened",
			":",
			" ",
			"\n",
			"\r",
			"#",
			"!",
			"12",
			"GH-",
			"[",
			"]",
			"skip ci",
			"no ci",
			"_",
			"-",
			"skip-checks:",
			"true",
			"<!--",
			"-->",
			"\\",
			"&",
			"&lt;",
			"`",
			"*",
			"https://",
			"www.",
			".",
			"(",
			")",
			"é",
		}), 0, 16).Draw(t, "parts"), "")
	})
)

func checkText(t interface{ Fatalf(string, ...any) }, text string) {
	defused, escaped := Defuse(text), Markdown(text)
	if found := forgeActs.FindString(defused); found != "" {
		t.Fatalf("Defuse(%q) leaves %q", text, found)
	}
	if again := Defuse(defused); again != defused {
		t.Fatalf("Defuse(%q) is %q, and then %q", text, defused, again)
	}
	if found := liveMarkup.FindString(escapedMark.ReplaceAllString(escaped, "x")); found != "" {
		t.Fatalf("Markdown(%q) is %q, which leaves %q", text, escaped, found)
	}
	shown := html.UnescapeString(escapedMark.ReplaceAllString(escaped, "$1"))
	if strings.Join(strings.Fields(shown), "") != strings.Join(strings.Fields(defused), "") {
		t.Fatalf("Markdown(%q) shows as %q, want %q", text, shown, defused)
	}
}

func TestAnyTextIsMadeHarmlessAndKeepsItsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { checkText(t, riskyText.Draw(t, "text")) })
}

func FuzzText(f *testing.F) {
	for text := range defusedTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkText(t, text) })
}
