package plan_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/plan"
	"github.com/clawcrew/clawcrew/core/task"
)

func TestTurnNeverCreatesMoreThanItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		turn := plan.Turn{ID: "run"}
		created := 0
		for _, n := range rapid.SliceOf(rapid.IntRange(1, 60)).Draw(t, "calls") {
			fits := created+n <= plan.MaxPerTurn
			same(t, "admitted", turn.Count(n) == nil, fits)
			if fits {
				created += n
			}
		}
	})
}

func TestTaskIsNotMadeToWaitForAKeyThatThisTurnFailedToCreate(t *testing.T) {
	turn := plan.Turn{ID: "run"}
	must(t, turn.Begin("base"))
	turn.End("base", "")
	_, err := turn.Await([]string{"base"})
	refused(t, err, task.NoSuchTask)

	must(t, turn.Begin("base"))
	turn.End("base", "0000000a")
	wait, err := turn.Await([]string{"base", "0000000a"})
	must(t, err)
	same(t, "wait", wait, 0)
}
