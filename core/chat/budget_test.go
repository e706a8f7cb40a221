package chat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestNamedBudgetIsTakenOutOfAnAnswerWhereverItStands(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		thousands := rapid.Int64Range(1, 999).Draw(t, "thousands of tokens")
		cents := rapid.IntRange(1, 99_999).Draw(t, "cents")
		tokenForm := rapid.SampledFrom([]string{"maxTokens=%dk", "--max-tokens %d,000", "MaxTokens: %d000"})
		costForm := rapid.SampledFrom([]string{"maxCost=%d.%02d", "—max-cost $%d.%02d", "MAXCOST=%d,%02d"})
		parts := []string{
			fmt.Sprintf(tokenForm.Draw(t, "tokens"), thousands),
			fmt.Sprintf(costForm.Draw(t, "cost"), cents/100, cents%100),
			"go on",
		}
		typed := strings.Join(rapid.Permutation(parts).Draw(t, "order"), " ")

		got, rest := chat.Budget(typed)
		want := budget.Budget{Tokens: thousands * 1000, Cost: float64(cents) / 100}
		if diff := cmp.Diff(want, got); diff != "" || rest != "go on" {
			t.Fatalf("%q leaves %q (-want +got):\n%s", typed, rest, diff)
		}
	})
}

func TestAmountThatCouldBeReadInTwoWaysIsRefused(t *testing.T) {
	for _, typed := range []string{"maxCost=1,000", "maxCost=1.000,50", "maxCost=0", "maxCost=5x"} {
		if b, _ := chat.Budget(typed); task.CheckBudget(b) == nil {
			t.Errorf("%q is taken for %+v", typed, b)
		}
	}
}

func FuzzRequests(f *testing.F) {
	f.Add("0000000a@0000000b, 0000000C pixel maxTokens=9999999999999999999999m paths=a")
	f.Add("0000000a\u00a00000000a maxCost=1e999")
	f.Add("\xff İ 3k")
	stopped := newTask(f, 1, task.OverPlanBudget(budget.Usage{Tokens: 2}, budget.Budget{Tokens: 1}))
	f.Fuzz(func(t *testing.T, args string) {
		for _, c := range task.Commands(task.AsApprover) {
			requests, err := chat.Requests(&c, args, func(string) *task.Task { return &stopped })
			if (err == nil) != (len(requests) > 0) || len(requests) > 50 {
				t.Fatalf("%s %q gives %d requests and %v", c.Action, args, len(requests), err)
			}
			for _, r := range requests {
				if r.Action != c.Action || r.Budget.Tokens < 0 || r.Budget.IsSet() && !c.Budget {
					t.Errorf("%s %q gives %+v", c.Action, args, r)
				}
			}
		}
	})
}
