package task_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestReadingsCountOnceInAnyOrderAndHoweverOftenTheyCome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current, highest := in(t, task.Accepted, task.RequiresSignoff), map[string]int64{}
		for range 30 {
			meter, tokens := rapid.SampledFrom([]string{"a", "b", "c"}).
				Draw(t, "meter"),
				rapid.Int64Range(0, 1000).
					Draw(t, "tokens")
			current, highest[meter] = current.WithReading(
				budget.Reading{Meter: meter, Usage: budget.Usage{Tokens: tokens}},
			), max(
				highest[meter],
				tokens,
			)
			same(t, "tokens", current.Tokens(), highest["a"]+highest["b"]+highest["c"])
		}
	})
}

func TestUsageThatIsNotKnownIsNeverZero(t *testing.T) {
	for want, usage := range map[string]budget.Usage{
		"unknown": {Unreported: 3}, "at least 1 token": {Tokens: 1, Unreported: 1},
		"1,200 tokens ($0.25)": {Tokens: 1200, Cost: 0.25}, "9 tokens (under $0.01)": {Tokens: 9, Cost: 0.001},
	} {
		same(t, "usage", usage.String(), want)
	}
}
