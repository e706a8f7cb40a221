package results_test

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/results"
)

// checkRun fails unless each test has a known status, and a short name that can be stored as JSON.
func checkRun(t *testing.T, run *results.Run) {
	t.Helper()
	for name, status := range run.Tests {
		known := slices.Contains([]results.Status{passed, failed, skipped}, status)
		if !known || len(name) > 400 || !utf8.ValidString(name) {
			t.Errorf("the test %q is %q", name, status)
		}
	}
}

// The seeds have the output of each runner that is read in this way.
func FuzzOutputDoesNotDependOnItsPieces(f *testing.F) {
	for text := range outputs {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, piece uint8) {
		whole, _ := read(text, len(text))
		pieces, _ := read(text, int(piece)+1)
		if !cmp.Equal(whole.Tests, pieces.Tests) || !cmp.Equal(whole.Packages, pieces.Packages) {
			t.Errorf("whole: %v, in pieces: %v", whole.Run, pieces.Run)
		}
		checkRun(t, &whole.Run)
	})
}

func FuzzJUnitGivesSoundTests(f *testing.F) {
	f.Add(`<testsuite name="s"><testcase name="a"><skipped/></testcase><testcase><error/></testcase></testsuite>`)
	f.Fuzz(func(t *testing.T, text string) {
		var run results.Run
		_ = run.ReadJUnit(xml.NewDecoder(strings.NewReader(text))) // What came before an error counts too.
		checkRun(t, &run)
	})
}

func FuzzJestReportGivesSoundTests(f *testing.F) {
	f.Add(
		`{"testResults":[{"name":"/a/b.js","assertionResults":[{"ancestorTitles":["s"],"title":"t","status":"passed"}]}]}`,
	)
	f.Fuzz(func(t *testing.T, text string) {
		var run results.Run
		_ = run.ReadJest(strings.NewReader(text), "/a")
		checkRun(t, &run)
	})
}

func FuzzJournalGivesSoundTests(f *testing.F) {
	f.Add(`{"runner":"AVA","name":["a.js","b"],"status":"passed"}` + "\n" + `{"name":["c"],"status":"odd"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var run results.Run
		_ = run.ReadJournal(strings.NewReader(text))
		checkRun(t, &run)
	})
}
