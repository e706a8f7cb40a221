package notify_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
)

func FuzzSplitLosesNothingAndKeepsQuotesQuoted(f *testing.F) {
	for _, seed := range []string{"short", strings.Repeat("é", 200), strings.Repeat("two words ", 40), strings.Repeat("a line\n", 40), strings.Repeat(" ", 90) + "x"} {
		f.Add(seed, uint8(40))
	}
	bare := strings.NewReplacer("│", "", " ", "", "\n", "").Replace
	f.Fuzz(func(t *testing.T, words string, size uint8) {
		quoted, limit := text.Quote(words, len(words)), max(int(size), 32)
		pieces := notify.Split(quoted, limit)
		for _, piece := range pieces {
			if len(piece) > limit || !utf8.ValidString(piece) || !strings.HasPrefix(piece, "│") {
				t.Errorf("at a limit of %d, a piece is %q", limit, piece)
			}
		}
		if got := strings.Join(pieces, ""); bare(got) != bare(quoted) {
			t.Errorf("%q became %q", quoted, got)
		}
	})
}
