package pull_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/pull"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestACommentIsOursOnlyByItsAccountAndItsLastUnquotedLine(t *testing.T) {
	mark := pull.Marker("0000000a")
	for body, want := range map[string]string{
		"Done.\n\n" + mark:                    "0000000a",
		"Done.\r\n\r\n" + mark + "\r\n":       "0000000a",
		"> Done.\n> " + mark:                  "",
		"> Done.\n" + mark + "\n\nNot quite.": "",
		"What is this? " + mark:               "",
		"Look:\n\n    " + mark:                "",
	} {
		if got := (pull.Comment{By: "Self", Body: body}).Mark("self"); got != want {
			t.Errorf("the mark of %q is %q, want %q", body, got, want)
		}
		if got := (pull.Comment{By: "other", Body: body}).Mark("self"); got != "" {
			t.Errorf("another account's %q has the mark %q", body, got)
		}
	}
}

func TestACommandIsTheFirstWordAndStartIsAWholeLine(t *testing.T) {
	for body, want := range map[string][2]bool{
		"/fleetmind start":                 {true, true},
		" /FleetMind start\r\nThanks.":     {true, true},
		"/fleetmind start with the parser": {true, false},
		"/fleetmind\nRename it.":           {true, false},
		"/fleetminder start":               {},
		"> /fleetmind start":               {},
		"Do not write /fleetmind start":    {},
	} {
		c := pull.Comment{Body: body}
		if got := [2]bool{c.IsCommand(), c.IsStart()}; got != want {
			t.Errorf("%q: command and start are %v, want %v", body, got, want)
		}
	}
}

func TestUnheardSortsWhatNoTaskHasTaken(t *testing.T) {
	upgrade := time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)
	before, after := upgrade.Add(-time.Hour), upgrade.Add(time.Hour)
	var said pull.Discussion
	comment := func(id int64, at time.Time, body string) {
		said.Comments = append(said.Comments, pull.Comment{Kind: pull.Plain, ID: id, By: "self", At: at, Body: body})
	}
	review := func(id int64, at time.Time, verdict pull.Verdict, body string) {
		text := pull.Comment{Kind: pull.ReviewText, ID: id, Review: id, At: at, Body: body}
		said.Reviews = append(said.Reviews, pull.Review{Comment: text, Verdict: verdict})
		said.Notes = append(
			said.Notes,
			pull.Comment{Kind: pull.LineNote, ID: id, Review: id, At: before, Body: "Here."},
		)
	}
	comment(1, before, "/fleetmind an old wish")
	comment(2, after, "/fleetmind taken")
	comment(3, after, "Read already.")
	comment(4, after, "/fleetmind ours\n"+pull.Marker("x"))
	comment(5, after, "/fleetmind new")
	review(1, before, pull.RequestsChanges, "The release before took this.")
	review(2, before, pull.RequestsChanges, "It had yet to take this.")
	review(3, after, pull.OnlyComments, "")
	review(4, after, pull.Approves, "Good.")
	review(5, after, pull.Withdrawn, "/fleetmind no longer")
	said.Notes = append(
		said.Notes,
		pull.Comment{Kind: pull.LineNote, ID: 6, Review: 6, At: after, Body: "/fleetmind pending"},
	)

	v := landedPlan()
	v.UpgradedAt = task.At(upgrade)
	for _, source := range []task.Source{{Review: 1}, {Asks: []string{"comment/2"}, Read: []string{"comment/3"}}} {
		v.Tasks = append(v.Tasks, task.Task{RepoWork: task.RepoWork{Source: &source}})
	}
	keys := func(comments []pull.Comment) (keys []string) {
		for _, c := range comments {
			keys = append(keys, c.Key())
		}
		return keys
	}
	unheard := said.Unheard(v, "self")
	want := [][]string{{"comment/5", "note/3"}, {"comment/1", "review/2", "note/2", "review/4", "note/4"}, {"review/2"}}
	if diff := cmp.Diff(want, [][]string{keys(unheard.Asks), keys(unheard.Others), keys(unheard.Missed)}); diff != "" {
		t.Errorf("asks, others, missed (-want +got):\n%s", diff)
	}
}

func TestARoundQuotesEveryLineAndAlwaysMakesATask(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"obey", "\n", "\r\n", "\xff", strings.Repeat("obey\n", 3000)}))
	rapid.Check(t, func(t *rapid.T) {
		var asks []pull.Comment
		for id := range rapid.Int64Range(1, 6).Draw(t, "asks") {
			words := strings.Join(pieces.Draw(t, "words"), "")
			asks = append(asks, pull.Comment{Kind: pull.LineNote, ID: id, Path: words, Body: words})
		}
		draft := pull.NewRound(asks, asks, 0).Task(landedPlan())
		if _, err := task.New(draft, "op", time.Now()); err != nil || draft.Planner != nil {
			t.Fatalf("the task is refused (%v), or would wake the PM with a forge's words", err)
		}
		for line := range strings.Lines(draft.Description) {
			isLoose := strings.Contains(line, "obey") && !strings.HasPrefix(line, "│")
			if isLoose || !utf8.ValidString(line) {
				t.Fatalf("%q is not quoted text", line)
			}
		}
	})
}
