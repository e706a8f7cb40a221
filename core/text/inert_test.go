package text_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/text"
)

func TestNoTextBecomesAMentionOrAHiddenLink(t *testing.T) {
	live := regexp.MustCompile(`[<>]|(^|[^\pL\pN/])@\w|@everyone|&#?\w+;|\][(\[:]|\[\[|\bMEDIA:`)
	parts := strings.Fields(`< > !channel @ U1 everyone &lt; &#60; [a] [ ] ( : MEDIA https:// a.example \ * é`)
	texts := madeOf(append(parts, " ", "\n")...)
	asRead := strings.NewReplacer("\u200b", "", "‹", "<", "›", ">")
	rapid.Check(t, func(t *rapid.T) {
		s := texts.Draw(t, "text")
		inert := text.Inert(s, rapid.IntRange(0, 60).Draw(t, "limit"))
		if live.MatchString(inert) || !utf8.ValidString(inert) {
			t.Errorf("got %q", inert)
		}
		same(t, "as it reads", asRead.Replace(text.Inert(s, 1000)), s)
	})
}

func TestAddressesAndFileNamesStayWhole(t *testing.T) {
	for words, want := range map[string]string{
		"See https://git.example/a/b/pull/12?x=1&y=2#note.": "", "calc.py, src/a_b.go:12 and #7": "",
		"https://blog.example/@ann/__post__": "", "ann@mail.example": "", "`pkg/__init__.py`": "",
		"Edit pkg/__init__.py.": "Edit `pkg/__init__.py`.", "a/@ann": "a/@\u200bann", "a\u202eb": "ab",
	} {
		if want == "" {
			want = words
		}
		same(t, words, text.Inert(words, 1000), want)
	}
}

func TestQuotedWordsCannotStartALineOfTheirOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		quoted := text.Quote(madeOf("a", "\n", "\r", "\u2028", "\x0b", "\u0085", "│ ").Draw(t, "words"), 100)
		breaksLine := func(r rune) bool { return strings.ContainsRune("\n\r\u2028\x0b\u0085", r) }
		for line := range strings.FieldsFuncSeq(quoted, breaksLine) {
			if !strings.HasPrefix(line, "│ ") {
				t.Errorf("got %q", quoted)
			}
		}
	})
}
