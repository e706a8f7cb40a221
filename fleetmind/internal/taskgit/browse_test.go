package taskgit

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/tools/verify/gitstore"
)

func TestPageSaysHowToGetTheRest(t *testing.T) {
	line := strings.Repeat("x", maxLine-1) + "\n"
	for name, c := range map[string]struct {
		found    gitstore.Excerpt
		fromLine int
		want     string
	}{
		"from a line on": {found: gitstore.Excerpt{Text: "a\nb\n"}, fromLine: 2, want: "b\n"},
		"past the end":   {found: gitstore.Excerpt{Text: "a\nb\n"}, fromLine: 3, want: "It has 2 lines."},
		"a long line":    {found: gitstore.Excerpt{Text: "yy" + line}, want: "yy" + line[:maxLine-2] + "…\n"},
		"many lines": {
			found: gitstore.Excerpt{Text: strings.Repeat(line, 50)},
			want:  strings.Repeat(line, 41) + "There is more. To go on, set fromLine to 42.",
		},
		"more than was read": {
			found: gitstore.Excerpt{Text: "a\n", Cut: true},
			want:  "a\n\nThe rest is left out. Search, or give a narrower path.",
		},
	} {
		if diff := cmp.Diff(c.want, page(c.found, c.fromLine)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
