package engine_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// FleetMind's own tools know only its statuses and attributes, and take all that is in the OUTBOX partitions for a ship or a block.
func TestFleetMindsOwnToolsFindNothingThatTheyWouldMisread(t *testing.T) {
	w := newWorkshop(t, ledgertest.Dynamo)
	plain := w.Add(func(d *task.Draft) { d.Worker = "nobody" })
	first := w.delegate(nil, "echo red > b.txt", "echo green > b.txt")
	waiting := w.delegate(
		func(d *task.Draft) { d.After, d.MaxTokens, d.Paths = []string{first, plain}, 1000, []string{"*.txt"} },
	)
	w.engine()
	w.reaches(first, task.StageMerged)
	w.as(pmAgent, plain, task.Move{Action: task.Abandon})
	w.until(waiting, "to be held", func(t *task.Task) bool { return t.State.Hold != nil })

	var read, unread []string
	for _, r := range w.Receipts() {
		if strings.HasPrefix(w.Table.Item(r.PK)["GSI2PK"]["S"].(string), "OUTBOX#") {
			read = append(read, r.TaskID+" "+string(r.Event))
		} else {
			unread = append(unread, string(r.Event))
		}
	}
	same(t, "what they announce", read, []string{first + " ship"})
	same(t, "what they do not see", slices.Sorted(slices.Values(unread)), []string{"abandon", "stall"})

	item, known := w.Table.Item(task.Key(waiting)), w.Table.Item(task.Key(plain))
	same(t, "status", item["status"]["S"], "blocked")
	maps.DeleteFunc(item, func(name string, _ map[string]any) bool {
		return known[name] != nil || strings.HasPrefix(name, "clawcrew_")
	})
	same(
		t,
		"other attributes",
		slices.Sorted(maps.Keys(item)),
		[]string{"blocked_at", "blocked_reason", "delivery_context"},
	)
}
