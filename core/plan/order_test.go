package plan_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
)

// canAllStart plays the tasks out, which is slow and plainly right.
func canAllStart(after [][]int) bool {
	done := make([]bool, len(after))
	for range after {
		for i := range after {
			done[i] = done[i] || !slices.ContainsFunc(after[i], func(awaited int) bool { return !done[awaited] })
		}
	}
	return !slices.Contains(done, false)
}

func TestOrderIsFoundJustWhenThereIsNoCircle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 12).Draw(t, "tasks")
		// Links that follow a hidden ranking make no circle, and a few others may.
		rank := rapid.Permutation(count(n)).Draw(t, "rank")
		after := make([][]int, n)
		for range rapid.IntRange(0, 3*n).Draw(t, "links") {
			a, b := rapid.IntRange(0, n-1).Draw(t, "waiter"), rapid.IntRange(0, n-1).Draw(t, "awaited")
			if rank[a] > rank[b] || rapid.IntRange(0, 9).Draw(t, "stray") == 9 {
				after[a] = append(after[a], b)
			}
		}
		order, circle := plan.Order(after)
		if !slices.Equal(slices.Sorted(slices.Values(order)), count(n)) || (circle == nil) != canAllStart(after) {
			t.Fatalf("%v gave the order %v and the circle %v", after, order, circle)
		}
		for at, i := range circle {
			if !slices.Contains(after[i], circle[(at+1)%len(circle)]) || slices.Index(circle, i) != at {
				t.Fatalf("%v is no circle of %v", circle, after)
			}
		}
		for at, i := range order {
			comesLater := func(awaited int) bool { return !slices.Contains(order[:at], awaited) }
			if circle == nil && slices.ContainsFunc(after[i], comesLater) {
				t.Fatalf("in %v, task %d comes before one of %v", order, i, after[i])
			}
		}
	})
}

func count(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}
