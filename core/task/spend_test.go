package task_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestReadingsCountOnceInAnyOrderAndHoweverOftenTheyCome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current := in(t, task.Accepted, task.RequiresSignoff)
		highest := map[string]int64{}
		for range 30 {
			meter := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "meter")
			tokens := rapid.Int64Range(0, 1000).Draw(t, "tokens")
			current = current.WithReading(budget.Reading{Meter: meter, Usage: budget.Usage{Tokens: tokens}})
			highest[meter] = max(highest[meter], tokens)
			same(t, "tokens", current.Tokens(), highest["a"]+highest["b"]+highest["c"])
		}
	})
}
