package task_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

const day = 24 * time.Hour

func TestNoMoveLeavesATaskNearItsExpiry(t *testing.T) {
	start := in(t, task.Delegated, task.RequiresSignoff)
	rapid.Check(t, func(t *rapid.T) {
		now := epoch.Add(time.Duration(rapid.IntRange(0, 1000).Draw(t, "days")) * day)
		action := rapid.SampledFrom([]task.Action{task.Ack, task.Block, task.Reassign, task.Abandon}).Draw(t, "action")
		moved, err := after(start, asks(task.Move{Action: action, Worker: "forge", To: "pixel"}), "late", now)
		kept, _ := after(start, task.Retained(), "keep", now)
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
	moved, err := after(
		in(t, task.Accepted, task.RequiresSignoff),
		asks(task.Move{Action: task.Reassign, To: "pixel"}),
		"late",
		later,
	)
	same(t, "delegated_at", []any{moved.DelegatedAt, err}, []any{task.At(later), nil})
}

func TestEventsHoldWhatFleetMindsPMReads(t *testing.T) {
	for _, c := range []struct {
		from   task.Status
		action task.Action
		want   string
	}{
		{task.Delegated, task.Ack, `ack, reason "", message ""`},
		{task.Accepted, task.Ship, `ship, reason "", message "Some words."`},
		{task.Accepted, task.Block, `block, reason "Some words.", message ""`},
	} {
		moved, err := after(
			in(t, c.from, task.RequiresSignoff),
			asks(task.Move{Action: c.action, Worker: "forge", Note: "Some words."}),
			"last",
			epoch,
		)
		same(t, "error", err, nil)
		entry, _ := moved.Did("last")
		e, _ := outbox.EventFor(&moved, entry)
		same(
			t,
			"event",
			fmt.Sprintf("%s, reason %q, message %q", e.Subject("p"), e.Reason, e.Message),
			"p.task."+moved.ID+"."+c.want,
		)
	}
}
