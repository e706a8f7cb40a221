package pull_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

func shipped(source task.SourceKind, shipTitle, summary string) *task.Task {
	t := &task.Task{Record: task.Record{ID: "0000000a", Title: "The task", Summary: summary}}
	t.ShipTitle = shipTitle
	t.Change = &task.Change{Proof: &proof.Proof{FileCount: 1, Files: []proof.File{{Path: "a.go"}}}}
	if source != "" {
		t.Source = &task.Source{Kind: source}
	}
	return t
}

func TestASubjectSaysWhatTheCommitDoes(t *testing.T) {
	for want, landing := range map[string]*task.Task{
		"The task":                   shipped(task.FromIssue, "", "Did it."),
		"calc: add range":            shipped("", "calc: add range", "Did it."),
		"fix: guard @ ann (skip ci)": shipped(task.FromCheck, "fix: guard @ann [skip ci]", "Did it."),
		"Made it 0, e.g. for []":     shipped(task.FromReview, "", "## Summary\r\n\r\n- Made it 0, e.g. for []. Tested."),
		"Update a.go":                shipped(task.FromCheck, "", ""),
		`"fixup! The task"`:          shipped("", "fixup! The task", ""),
	} {
		if got, _ := pull.CommitText(landing); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestABodyIsWrappedAndKeepsItsCode(t *testing.T) {
	long := strings.TrimSpace(strings.Repeat("seven77 ", 10))
	nine := strings.TrimSpace(strings.Repeat("seven77 ", 9))
	code := "```yaml\nruns-on: " + long + "\n```"
	_, got := pull.CommitText(shipped("", "", "# Why\n\n"+long+"\n\n- "+long+"\n\n"+code+"\n---\nCo-authored-by: A"))
	want := "Why\n\n" + nine + "\nseven77\n\n- " + nine[8:] + "\n  seven77 seven77\n\n" + code + "\n> ---\n> Co-authored-by: A"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	if _, body := pull.CommitText(shipped(task.FromReview, "", "Made it 0.")); body != "" {
		t.Errorf("the body repeats the subject: %q", body)
	}
}

func TestNoLineOfAWorkersPassesForATrailerOrACut(t *testing.T) {
	obeyed := regexp.MustCompile(
		`(?im)^[ *]*(FleetMind-Task|Signed-off-by|Co-authored-by): |^---|^This reverts commit |^# -+ >8 -+$|\r`,
	)
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{
		"FleetMind-Task: 0000000b",
		"Signed-off-by: A <a@b.c>",
		"co-authored-by: A",
		"---",
		"This reverts commit abc.",
		"# ---- >8 ----",
		"\n",
		"\n",
		"\r",
		"\u2028",
		"\u200b",
		" ",
		"    ",
		"* ",
		"# ",
		"```",
		strings.Repeat("x", 70) + " ",
	}), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			words := strings.Join(pieces.Draw(t, "pieces"), "")
			subject, body := pull.CommitText(shipped(task.FromReview, "", words))
			if subject == "" || strings.Contains(subject, "\n") || obeyed.MatchString(subject+"\n\n"+body) {
				t.Fatalf("%q became %q and %q", words, subject, body)
			}
		}
	})
}
