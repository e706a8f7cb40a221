package patch_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/patch"
)

// drawHunk draws the lines of a hunk that starts at line 1 on both sides, as the parser should find them.
func drawHunk(t *rapid.T) (want patch.File) {
	content := rapid.SampledFrom(
		[]string{"", "x", "++ b/f", "-- a/f", "@@ -9 +9 @@", "diff --git a/g b/g", "rename to g"},
	)
	want = patch.File{Path: "f", Lines: []patch.Line{{Kind: patch.Note, Text: "@@ -1 +1 @@"}}}
	unchanged := 0
	for _, mark := range rapid.SliceOf(rapid.SampledFrom([]string{"+", "-", " "})).Draw(t, "marks") {
		line := patch.Line{Text: mark + content.Draw(t, "content")}
		switch mark {
		case "+":
			want.Added++
			line.Kind = patch.Add
			line.Number = unchanged + want.Added
		case "-":
			want.Removed++
			line.Kind = patch.Remove
			line.Number = unchanged + want.Removed
		default:
			unchanged++
			line.Kind = patch.Same
			line.Number = unchanged + want.Added
		}
		want.Lines = append(want.Lines, line)
	}
	return want
}

func TestLinesKeepTheirKindAndNumberWhateverTheyHoldAndHoweverManyAreKept(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawHunk(t)
		printed := []string{"diff --git a/f b/f"}
		limit := 0
		kept := rapid.IntRange(1, len(want.Lines)).Draw(t, "lines kept")
		for i, line := range want.Lines {
			printed = append(printed, line.Text)
			if i < kept {
				limit += len(line.Text) + 1
			}
		}
		want.LeftOut = len(want.Lines) - kept
		want.Lines = want.Lines[:kept]

		got := parse(strings.Join(printed, "\n")+"\n", limit, rapid.IntRange(1, 40).Draw(t, "bytes in a write"))
		if diff := cmp.Diff([]patch.File{want}, got); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
	})
}

func TestNothingUnseenSurvivesVisible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		characters := rapid.RuneFrom([]rune("a \t\r\x1b"), unicode.Cf, unicode.Z, unicode.Latin)
		visible := patch.Visible(rapid.StringOf(characters).Draw(t, "text"))
		unseen := func(r rune) bool { return !unicode.IsPrint(r) && r != '\t' }
		if strings.ContainsFunc(visible, unseen) || patch.Visible(visible) != visible {
			t.Fatalf("got %q", visible)
		}
	})
}
