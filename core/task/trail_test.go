package task_test

import (
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
)

func TestReviewersDeedsCrowdOutNoneOfTheWorkers(t *testing.T) {
	worker, reviewer := task.Run{}, task.Run{Step: task.StepReview}
	var reads []task.Deed
	for at := range int64(40) {
		reads = append(reads, task.Deed{At: 100 + at, What: "read"})
	}
	writes := []task.Deed{{At: 1, What: "write"}, {At: 2, What: "ship"}}
	got := in(t, task.Accepted, task.RequiresSignoff)
	// The worker's last deed is stored late, when the reviewer has begun.
	for _, event := range []task.Event{
		worker.RecordTrail(writes[:1]), reviewer.RecordTrail(reads), worker.RecordTrail(writes), reviewer.RecordTrail(reads),
	} {
		var err error
		if got, err = task.Next(got, event, "op", epoch); err != nil {
			t.Fatal(err)
		}
	}
	same(t, "the worker's", got.Deeds(false), writes)
	same(t, "how many of the reviewer's", len(got.Deeds(true)), 30)
	same(t, "the last of all", got.Trail[len(got.Trail)-1], task.Deed{At: 139, What: "read", Review: true})
}
