package text_test

import (
	"flag"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/text"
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

// madeOf generates text out of the given parts.
func madeOf(parts ...string) *rapid.Generator[string] {
	join := func(s []string) string { return strings.Join(s, "") }
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 12), join)
}

func TestACutKeepsAsManyWholeCharactersAsFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := madeOf("a", "é", "語", "🦀").Draw(t, "text")
		n := rapid.IntRange(0, 30).Draw(t, "limit")
		head, headCut := strings.CutSuffix(text.Head(s, n), text.Ellipsis)
		tail, tailCut := strings.CutPrefix(text.Tail(s, n), text.Ellipsis)
		same(t, "marked as cut", []bool{headCut, tailCut}, []bool{len(s) > n, len(s) > n})
		same(t, "from its ends", []bool{strings.HasPrefix(s, head), strings.HasSuffix(s, tail)}, []bool{true, true})
		for _, kept := range []string{head, tail} {
			unused := min(n, len(s)) - len(kept)
			if !utf8.ValidString(kept) || unused < 0 || unused >= utf8.UTFMax {
				t.Errorf("%d bytes of %q are %q", n, s, kept)
			}
		}
	})
}

func TestALineHoldsNothingThatATerminalObeys(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := madeOf("a", " ", "\n", "\r", "\t", "\x1b", "\u202e", "\u2028").Draw(t, "text")
		line := text.Line(s, 100)
		same(t, "letters", strings.ReplaceAll(line, " ", ""), strings.Repeat("a", strings.Count(s, "a")))
		same(t, "made a line again", text.Line(line, 100), line)
	})
}

func TestACountHasItsDigitsInThrees(t *testing.T) {
	grouped := regexp.MustCompile(`^\d{1,3}(,\d{3})* tokens$`)
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Min(2).Draw(t, "n")
		count := text.Count(n, "token")
		same(t, count, grouped.MatchString(count), true)
		same(t, "digits", strings.ReplaceAll(count, ",", ""), fmt.Sprint(n, " tokens"))
	})
	same(t, "one", text.Count(1, "token"), "1 token")
}

func TestAListCountsWhatItLeavesOut(t *testing.T) {
	names := []string{"a", "b", "c"}
	same(t, "all", text.Some(names, 3, 3), "a, b, c")
	same(t, "a few", text.Some(names, 3, 2), "a, b and 1 more")
	same(t, "of more than were kept", text.Some(names, 10, 5), "a, b, c and 7 more")
}

func TestAnAgeIsInItsLargestUsefulUnit(t *testing.T) {
	now := time.Unix(1e9, 0)
	for want, age := range map[string]time.Duration{
		"0s":  -time.Hour,
		"59s": 59 * time.Second,
		"1m":  time.Minute,
		"47h": 47 * time.Hour,
		"2d":  48 * time.Hour,
	} {
		same(t, age.String(), text.Age(now.Add(-age), now), want)
	}
}

func TestOnlyTextThatShowsNothingIsBlank(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := madeOf(" ", "\t", "\u00a0", "\u200b", "\u3164", "x").Draw(t, "text")
		same(t, "blank", text.Blank(s), !strings.Contains(s, "x"))
	})
}

func TestScrubLeavesNoFormOfASecret(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := "s" + madeOf("7", "/", " ", "+", "é").Draw(t, "secret")
		longer := secret + "-rest"
		forms := []string{secret, url.QueryEscape(secret), url.PathEscape(secret), longer}
		same(t, "scrubbed", text.Scrub(strings.Join(forms, "|"), secret, "", longer), "***|***|***|***")
	})
	same(t, "a URL", text.Scrub("at nats://ann:pw@host:4222"), "at nats://host:4222")
}

func TestJSONLeavesMarkupAsItIs(t *testing.T) {
	same(t, "JSON", string(text.JSON([]string{"<a>&"}, "")), `["<a>&"]`)
}
