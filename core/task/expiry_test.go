package task_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/task"
)

const day = 24 * time.Hour

func TestNoMoveLeavesATaskNearItsExpiry(t *testing.T) {
	start := in(t, task.Delegated, task.RequiresSignoff)
	rapid.Check(t, func(t *rapid.T) {
		now := epoch.Add(time.Duration(rapid.IntRange(0, 1000).Draw(t, "days")) * day)
		action := rapid.SampledFrom([]task.Action{task.Ack, task.Block, task.Reassign, task.Abandon}).Draw(t, "action")
		moved, err := task.Next(start, asks(task.Move{Action: action, Worker: "forge", To: "pixel"}), "late", now)
		kept, _ := task.Next(start, task.Retained(), "keep", now)
		if floor := now.Add(180 * day).Unix(); err != nil || moved.ExpiresAt < floor || kept.ExpiresAt < floor {
			t.Errorf("they expire at %d and %d: %v", moved.ExpiresAt, kept.ExpiresAt, err)
		}
		same(t, "touched", kept.Touched(), start.Touched())
	})
	merged := in(t, task.Merged, task.RequiresSignoff)
	same(t, "a finished task", task.Retained().Changes(&merged, epoch.Add(300*day)), false)
	same(t, "no expiry", task.Expiry(0, epoch), 0)
}

func TestReassignedTaskIsNotStaleToFleetMind(t *testing.T) {
	later := epoch.Add(30 * day)
	moved, err := task.Next(
		in(t, task.Accepted, task.RequiresSignoff),
		asks(task.Move{Action: task.Reassign, To: "pixel"}),
		"late",
		later,
	)
	same(t, "delegated_at", []any{moved.DelegatedAt, err}, []any{task.At(later), nil})
}
