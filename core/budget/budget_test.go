package budget_test

import (
	"testing"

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
		a, b, calls := budgets.Draw(t, "a"), budgets.Draw(t, "b"), rapid.IntRange(0, 9).Draw(t, "calls")
		call, used := budget.Usage{Tokens: 1, Cost: 0.01}, budget.Usage{}
		for range calls {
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
