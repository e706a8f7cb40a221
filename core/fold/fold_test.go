package fold_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/runenames"

	"github.com/clawcrew/clawcrew/core/fold"
)

func TestWordIsFoldedToWhatAnyKeyboardTypes(t *testing.T) {
	for word, want := range map[string]string{
		"Łódź": "lodz", "Øresund": "oresund", "Straße": "strasse", "STRAẞE": "strasse", "Ærø": "aero",
		"Œuvre": "oeuvre", "Þórður": "thordur", "Đà Nẵng": "da nang", "Diyarbakır": "diyarbakir", "İzmir": "izmir",
		"Gəncə": "gence", "ﬁle": "file", "Ĳssel": "ijssel", "ＡＰＩ２": "api2", "co\u00adoperate": "cooperate",
		"ΟΔΌΣ": "οδοσ", "שָׁלוֹם": "שלום", "كَتَبَ": "كتب", "ｶﾞ": "ガ",
		"Acme™": "acme™", "किताब": "किताब", "한글": "한글", "が": "が",
	} {
		if got := fold.Text(word); got != want {
			t.Errorf("%s is folded to %q, want %q", word, got, want)
		}
	}
}

func TestEveryLatinLetterWithAMarkIsFoldedToThatLetter(t *testing.T) {
	marked := regexp.MustCompile(`^LATIN (?:SMALL|CAPITAL) LETTER ([A-Z]) WITH `)
	seen := 0
	for r := range rune(0x10000) {
		name := marked.FindStringSubmatch(runenames.Name(r))
		if name == nil {
			continue
		}
		seen++
		if got := fold.Text(string(r)); !strings.HasPrefix(got, strings.ToLower(name[1])) {
			t.Errorf("%c (%s) is folded to %q", r, runenames.Name(r), got)
		}
	}
	if seen < 700 {
		t.Errorf("only %d letters were tried", seen)
	}
}

func TestFoldingIgnoresCaseAndHowALetterIsComposed(t *testing.T) {
	for r := range rune(0x3000) {
		want := fold.Text(string(r))
		for _, form := range []string{want, string(unicode.ToLower(r)), norm.NFD.String(string(r))} {
			if got := fold.Text(form); got != want {
				t.Errorf("%U is folded to %+q, and its form %+q to %+q", r, want, form, got)
			}
		}
	}
}
