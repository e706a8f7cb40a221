package chat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
)

func TestCostIsGivenByDayAndProject(t *testing.T) {
	spent := map[string]map[string]budget.Usage{
		"2026-03-01": {"calc": {Tokens: 100, Cost: 1.5}, "blog": {Tokens: 20, Cost: 0.25}},
		"2026-02-27": {"calc": {Tokens: 300, Cost: 2}},
		"2026-02-26": {"calc": {Tokens: 900, Cost: 9}},
	}
	today := time.Date(2026, 3, 1, 0, 5, 0, 0, time.UTC)
	want := `This gateway has spent in the last 3 days: 420 tokens ($3.75)
  blog: 20 tokens ($0.25)
  calc: 400 tokens ($3.50)
This counts workers, reviewers, and the PM when FleetMind wakes it. Your own conversations with the PM are not in it.

2026-03-01: 120 tokens ($1.75)
  blog: 20 tokens ($0.25)
  calc: 100 tokens ($1.50)

2026-02-27: 300 tokens ($2.00)
  calc: 300 tokens ($2.00)`
	if diff := cmp.Diff(want, chat.SumCosts(spent, 3, today).String()); diff != "" {
		t.Error(diff)
	}
	if got := chat.SumCosts(spent, 1, today.AddDate(0, 0, 1)).String(); !strings.Contains(got, "nothing today") {
		t.Error(got)
	}
}

func TestCostRefusesDaysThatAreNotKept(t *testing.T) {
	for typed, want := range map[string]int{"": 7, "1": 1, "31": 31, "32": 0, "0": 0, "-1": 0, "week": 0} {
		got, err := chat.CostDays(typed, 31)
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q is %d, %v", typed, got, err)
		}
	}
}
