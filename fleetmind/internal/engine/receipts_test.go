package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

func TestEachShipAndBlockGetsOneReceiptFromTwoGateways(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		a, b := r.pm(), r.pm()
		pass(second)
		chat := task.Route{Provider: "telegram", Account: "work", Conversation: "7"}
		id := r.Do(r.Add(inContext(chat), func(d *task.Draft) { d.Title = "<!channel>\nLogin" }), task.Ack, task.Ship)
		ship := r.Announced()[2]
		for range 3 {
			a.Notify(ship)
			b.Notify(ship)
			pass(0)
			same(
				t,
				"posts",
				r.Posts(),
				[]post{
					{
						To:   chat,
						Text: "forge shipped task " + id + " (‹!channel› Login).\n│ note on ship",
						Buttons: []notify.Button{
							{
								Label:   "Sign off",
								Command: "signoff " + id + "@" + r.Task(id).ShipID(),
							},
							{Label: "Send back", Command: "rework " + id + "@" + r.Task(id).ShipID()},
						},
					},
				},
			)
		}
		// This event is lost, and the task has gone to another worker by the next sweep.
		id = r.Do(r.Add(), task.Block, task.Reassign)
		pass(5 * second)
		same(
			t,
			"the second post",
			r.Posts()[1],
			post{To: planned, Text: "forge is blocked on task " + id + ". Reason:\n│ note on block"},
		)
		pass(time.Hour)
		same(
			t,
			"posts, delivered, wakes",
			[]int{len(r.Posts()), len(r.Receipts(outbox.Delivered)), len(r.Turns())},
			[]int{2, 2, 0},
		)
	})
}

func TestReceiptsOfOneTaskKeepTheirOrder(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		id := r.Do(r.Add(), task.Block)
		pass(time.Minute)
		r.Do(id, task.Unblock, task.Ship)
		r.pm()
		pass(second)
		if posts := r.Posts(); len(posts) != 2 || !strings.Contains(posts[0].Text, "blocked") {
			t.Errorf("posted %v", posts)
		}
	})
}

func TestEventFromFleetMindsCLIGivesOneReceiptOnlyIfTrue(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		p := r.pm()
		id := r.Do(r.Add(), task.Ack)
		ship := outbox.BusEvent{Kind: task.Ship, TaskID: id}
		for _, e := range []outbox.BusEvent{ship, {Kind: task.Ship, TaskID: id, ReceiptID: "made-up"}, {Kind: task.Block, TaskID: "0000dead"}} {
			p.Notify(e)
		}
		pass(time.Minute)
		same(t, "posts, dropped", []int{len(r.Posts()), r.Logged.Count("dropped an event")}, []int{0, 3})

		// No sweep can find this ship, so its event must outlast the outage.
		r.Tamper(id, func(t *task.Record) { t.Status, t.ShippedAt = task.Shipped, task.At(time.Now()) })
		r.store.down.Store(true)
		p.Notify(ship)
		pass(time.Minute)
		r.store.down.Store(false)
		pass(5 * second)
		same(t, "posts after the outage", len(r.Posts()), 1)
		p.Notify(ship)
		r.pm().Notify(ship)
		pass(time.Minute)
		same(t, "posts after more copies", len(r.Posts()), 1)
	})
}

func TestFailedSendIsRetriedWithCappedBackOffForAsLongAsItTakes(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var tries []time.Time
		r.OnSend = func(context.Context, post) error {
			if tries = append(tries, time.Now()); len(tries) < 20 {
				return errors.New("channel_not_found")
			}
			return nil
		}
		r.Do(r.Add(), task.Block)
		r.pm()
		pass(time.Minute)
		same(t, "the pending receipt's problem", r.Receipts(outbox.Pending)[0].Problem, "channel_not_found")
		pass(80 * time.Minute)
		same(t, "tries, posts", []int{len(tries), len(r.Posts())}, []int{20, 1})
		for i := 1; i < len(tries); i++ {
			if gap, want := tries[i].Sub(
				tries[i-1],
			), min(
				5*second<<(i-1),
				5*time.Minute,
			); gap < want ||
				gap > want+5*second {
				t.Errorf("try %d came after %s, and not %s", i+1, gap, want)
			}
		}
	})
}

func TestReceiptRepeatsOnlyWhenItsOutcomeIsUnknown(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var tries atomic.Int64
		r.OnSend = func(ctx context.Context, _ post) error {
			if tries.Add(1) <= 2 { // The first is cut off by a crash, and the second by its timeout.
				<-ctx.Done()
				return ctx.Err()
			}
			r.store.down.Store(true) // The third is sent, and for a long while cannot be recorded.
			return nil
		}
		r.Do(r.Add(), task.Block)
		crash := r.run(r.newPM().Serve)
		pass(second)
		crash()
		r.pm()
		pass(55 * second)
		same(t, "tries under the first lease", tries.Load(), 1)
		pass(10 * time.Minute)
		r.store.down.Store(false)
		pass(10 * time.Minute)
		same(t, "tries, delivered", []int{int(tries.Load()), len(r.Receipts(outbox.Delivered))}, []int{3, 1})
	})
}

func TestReceiptWithNoRouteIsSetAsideUntilRetried(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		id := r.Do(r.Add(unrouted), task.Block)
		r.pm()
		pass(time.Minute)
		aside := r.Receipts(outbox.SetAside)
		same(t, "posts, delivery_status", []any{len(r.Posts()), aside[0].DeliveryStatus}, []any{0, "pending"})

		r.Tamper(id, func(t *task.Record) { t.Permalink = ledgertest.Permalink })
		_, err := r.UpdateReceipt(t.Context(), aside[0], outbox.Receipt.Revived)
		must(t, err)
		pass(5 * second)
		same(t, "posts after the retry", len(r.Posts()), 1)
	})
}

func TestStuckReceiptsNeverStarveAGoodOne(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var hang atomic.Bool
		r.OnSend = func(ctx context.Context, p post) error {
			if p.To == planned {
				return nil
			}
			if hang.Load() {
				<-ctx.Done()
			}
			return errors.New("channel_not_found")
		}
		for range 100 {
			r.Do(r.Add(inContext(task.Route{Provider: "slack", Conversation: "C0GONE"})), task.Block)
		}
		r.pm()
		pass(0)
		hang.Store(true) // From now on each retry holds its sender for as long as it may.
		pass(time.Minute)
		r.Do(r.Add(), task.Block)
		pass(5 * second)
		same(t, "posts", len(r.Posts()), 1)
	})
}

// throttled is a store that refuses every fifth write.
type throttled struct {
	ledger.Store
	writes atomic.Int64
}

func (s *throttled) Write(ctx context.Context, w ledger.Write) error {
	if s.writes.Add(1)%5 == 0 {
		return errDown
	}
	return s.Store.Write(ctx, w)
}

func TestBacklogGetsOutThroughAThrottledLedger(t *testing.T) {
	simulated(t, func(t *testing.T, r *rig) {
		var ids []string
		for range 20 {
			ids = append(ids, r.Do(r.Add(), task.Ack, task.Ship))
		}
		r.store.Store = &throttled{Store: r.Store}
		p := r.pm()
		pass(p.Lease - second)
		for _, id := range ids {
			same(t, "posts of "+id, len(r.saying(id)), 1)
		}
	})
}
