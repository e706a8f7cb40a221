package patch_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/patch"
)

const renamed = "diff --git a/old b/new\nrename to new\n--- a/old\n+++ b/new\n@@ -7,2 +9,2 @@\n same\n--- gone\n+++ here\n"

func TestLinesThatLookLikeHeadersAreCountedInsideAHunk(t *testing.T) {
	want := []patch.File{{Path: "new", Added: 1, Removed: 1, Lines: []patch.Line{
		{Kind: "note", Text: "rename to new"}, {Kind: "note", Text: "@@ -7,2 +9,2 @@"},
		{Kind: "same", Text: " same", Number: 9}, {Kind: "remove", Text: "--- gone", Number: 8}, {Kind: "add", Text: "+++ here", Number: 10},
	}}}
	if diff := cmp.Diff(want, patch.Parse(renamed)); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(renamed)
	f.Add("diff --git \"a/\\t\" \"b/\\t\"\n@@ -\n")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := len(patch.Parse(text)), strings.Count("\n"+text, "\ndiff --git "); got != want {
			t.Errorf("%d files of %d", got, want)
		}
	})
}
