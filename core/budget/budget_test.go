package budget_test

import (
	"flag"
	"math"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
)

func TestBudgetsAgreeOnWhatIsSpent(t *testing.T) {
	budgets := rapid.Custom(func(t *rapid.T) budget.Budget {
		return budget.Budget{
			Tokens: rapid.Int64Range(0, 9).Draw(t, "tokens"),
			Cost:   float64(rapid.IntRange(0, 9).Draw(t, "cents")) / 100,
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		a := budgets.Draw(t, "a")
		b := budgets.Draw(t, "b")
		call := budget.Usage{Tokens: 1, Cost: 0.01}
		var used budget.Usage
		for range rapid.IntRange(0, 9).Draw(t, "calls") {
			used = used.Plus(call)
		}
		switch {
		case a.Tighter(b).SpentBy(used) != (a.SpentBy(used) || b.SpentBy(used)):
			t.Error("the tighter of two is not spent when either is")
		case a.Remaining(used).SpentBy(call) != a.SpentBy(used.Plus(call)):
			t.Error("what is left is not spent when the whole is")
		case a.Raised(used).Or(a).SpentBy(used):
			t.Error("the offer is spent already")
		}
	})
}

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

func TestUsageThatIsNotKnownIsNeverZero(t *testing.T) {
	for want, usage := range map[string]budget.Usage{
		"unknown":                {Unreported: 3},
		"at least 1 token":       {Tokens: 1, Unreported: 1},
		"1,200 tokens ($0.25)":   {Tokens: 1200, Cost: 0.25},
		"9 tokens (under $0.01)": {Tokens: 9, Cost: 0.001},
	} {
		same(t, "usage", usage.String(), want)
	}
}

func TestTheDifferenceOfTwoReadingsIsWhatCameBetween(t *testing.T) {
	usages := rapid.Custom(func(t *rapid.T) budget.Usage {
		return budget.Usage{
			Tokens:     rapid.Int64Range(0, 1000).Draw(t, "tokens"),
			Cost:       float64(rapid.IntRange(0, 1000).Draw(t, "quarters")) / 4,
			Unreported: rapid.IntRange(0, 3).Draw(t, "unreported"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		earlier := usages.Draw(t, "earlier")
		between := usages.Draw(t, "between")
		later := earlier.Plus(between)
		same(t, "in order", later.Since(earlier), between)
		same(t, "out of order", earlier.Since(later), budget.Usage{})
	})
}

func TestABudgetReadsAsAPersonWouldTypeIt(t *testing.T) {
	for want, b := range map[[2]string]budget.Budget{
		{"", ""}:                    {},
		{"$3", "maxCost=3"}:         {Cost: 3},
		{"$0.005", "maxCost=0.005"}: {Cost: 0.005},
		{"2,000 tokens or $2.50", "maxTokens=2000 maxCost=2.50"}: {Tokens: 2000, Cost: 2.5},
	} {
		same(t, "words and arguments", [2]string{b.String(), b.Arguments()}, want)
		same(t, "error", b.Check(), nil)
	}
}

func TestABudgetThatMakesNoSenseIsRefused(t *testing.T) {
	for _, b := range []budget.Budget{{Tokens: -1}, {Cost: -1}, {Cost: math.NaN()}, {Cost: math.Inf(1)}} {
		if b.Check() == nil {
			t.Errorf("%#v passes", b)
		}
	}
}
