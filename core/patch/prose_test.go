package patch_test

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/patch"
)

func TestProseKeepsWhatScriptsAndEmojiAreWrittenWith(t *testing.T) {
	for _, s := range []string{
		"לתקן את C++\u200e (דחוף)!\u200f", "مرحبا\u061c 12", "می\u200cخواهم", "क्\u200dष", "ภาษา\u200bไทย", "\u0600١٢",
		"👩🏽\u200d💻", "❤\ufe0f\u200d🔥", "1\ufe0f\u20e3", "⚠\ufe0f ℹ\ufe0f", "Oui\u202f! 10\u00a0kg", "a\n\tb",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	} {
		if got := patch.VisibleProse(s); got != s {
			t.Errorf("%+q is shown as %+q", s, got)
		}
	}
}

func TestProseSpellsOutWhatWouldHideOrReorder(t *testing.T) {
	for s, want := range map[string]string{
		"do \u202eton\u202c":      "do <U+202E>ton<U+202C>",
		"שלום \u202eabc":          "שלום <U+202E>abc",
		"\u2067a\u2069":           "<U+2067>a<U+2069>",
		"1\u200f 2":               "1<U+200F> 2",
		"שלום\u200f\u200e":        "שלום\u200f<U+200E>",
		"ad\u200bm\u200di\u00adn": "ad<U+200B>m<U+200D>i<U+00AD>n",
		"🙂\ufe0f\ufe0f\ufe01":     "🙂\ufe0f<U+FE0F><U+FE01>",
		"🏴\U000e0068\U000e007f":   "🏴<U+E0068><U+E007F>",
		"a\rb\r\n\x00\u3164":      "a<CR>b\n<U+0000><U+3164>",
	} {
		if got := patch.VisibleProse(s); got != want {
			t.Errorf("%+q is shown as %+q, want %+q", s, got, want)
		}
	}
}

func TestProseLosesNoCharacterAndKeepsNoOverride(t *testing.T) {
	letters := rapid.RuneFrom(
		[]rune("a1 \nשبकก🙂🏴\u200b\u200c\u200d\u200e\u200f\u202a\u202e\u2066\ufe0f\u20e3\U000e0067"),
	)
	spelt := regexp.MustCompile(`<U\+\w+>`)
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(letters).Draw(t, "text")
		shown := patch.VisibleProse(s)
		read := spelt.ReplaceAllStringFunc(shown, func(name string) string {
			code, _ := strconv.ParseInt(strings.Trim(name, "<U+>"), 16, 32)
			return string(rune(code))
		})
		if read != s || strings.ContainsAny(shown, "\u202a\u202e\u2066") {
			t.Fatalf("%+q is shown as %+q", s, shown)
		}
	})
}
