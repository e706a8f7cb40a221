package engine_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/engine"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify/natsbus"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/moto"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/natsd"
)

// These run in real time, over a real NATS server and moto.

func (r *rig) startNATS() (*natsd.Server, *natsbus.Bus) {
	server, err := natsd.Start()
	must(r.t, err)
	r.t.Cleanup(server.Stop)
	bus := &natsbus.Bus{Servers: []string{server.URL}, Prefix: "fleetmind", Redial: 10 * time.Millisecond}
	r.Announce = bus.Publish
	return server, bus
}

// listen connects a service to the bus, and waits until it hears.
func (r *rig) listen(bus *natsbus.Bus, subjects []string, to natsbus.Listener) {
	before := r.Logged.Count("listening")
	r.run(func(ctx context.Context) { bus.Listen(ctx, subjects, to, r.Log) })
	ledgertest.Until(r.t, "the subscription", func() bool { return r.Logged.Count("listening") > before })
}

func TestWorkerLooksAtTheLedgerOnReconnect(t *testing.T) {
	r := newRig(t, ledgertest.Dynamo(t))
	server, bus := r.startNATS()
	r.listen(
		bus,
		outbox.WorkerSubjects(bus.Prefix, "forge"),
		r.worker(func(w *engine.Engine) { w.SweepEvery = time.Hour }),
	)
	woken := func(n int) { ledgertest.Until(t, fmt.Sprint("wake ", n), func() bool { return len(r.Turns()) == n }) }

	// The claim's reply is lost too, and the claim is still known to be ours.
	r.Table.FailWrites(moto.None, moto.LoseReply)
	id := r.Add()
	woken(1)
	r.Do(id, task.Block, task.Unblock)
	woken(2)
	server.Stop()
	r.Add()
	must(t, server.Resume())
	woken(3)
}

// sweepless is a PM that only events can move.
type sweepless struct{ *notify.Service }

func (sweepless) Sweep() {}

// shipByEvent returns a function that ships a task, waits for its receipt to be recorded, and counts the requests.
func shipByEvent(t testing.TB, r *rig) func() int {
	_, bus := r.startNATS()
	var recorded atomic.Int64
	p := notify.New(ledger.New(watched{r.Store, &recorded}, r.Log), notify.NewChat(r.Host))
	p.SweepEvery = time.Hour
	r.Table.Count()
	r.run(p.Serve)
	queries := 0
	ledgertest.Until(t, "the first sweep", func() bool { queries += r.Table.Count()["Query"]; return queries == 3 })
	r.listen(bus, outbox.PMSubjects(bus.Prefix), sweepless{p})
	return func() (requests int) {
		id, before := r.Do(r.Add(), task.Ack), recorded.Load()
		r.Table.Count()
		r.Do(id, task.Ship)
		ledgertest.Until(t, "the receipt", func() bool { return recorded.Load() > before })
		for _, n := range r.Table.Count() {
			requests += n
		}
		return requests
	}
}

// watched counts the receipts that are recorded as delivered.
type watched struct {
	ledger.Store
	delivered *atomic.Int64
}

func (s watched) Write(ctx context.Context, w ledger.Write) error {
	err := s.Store.Write(ctx, w)
	if err == nil && len(w.Receipts) == 1 && w.Receipts[0].New.OutboxState == outbox.Delivered {
		s.delivered.Add(1)
	}
	return err
}

func TestShipToRecordedReceiptTakesFiveRequests(t *testing.T) {
	same(t, "requests", shipByEvent(t, newRig(t, ledgertest.Dynamo(t)))(), 5)
}

// BenchmarkShipToReceipt counts requests, with so many other tasks in the table. The target is 5.
func BenchmarkShipToReceipt(b *testing.B) {
	for _, size := range []int{20, 200} {
		b.Run(fmt.Sprint("tasks=", size), func(b *testing.B) {
			r := newRig(b, ledgertest.Dynamo(b))
			for range size {
				r.Add()
			}
			ship, requests := shipByEvent(b, r), 0
			for b.Loop() {
				requests += ship()
			}
			b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
		})
	}
}

// stick fills the outbox with receipts that have failed before, and will fail again after a wait.
func (r *rig) stick(n int, wait time.Duration) {
	var owner *task.Task
	r.OnSend = func(_ context.Context, p post) error {
		if p.To != planned {
			return errors.New("channel_not_found")
		}
		return nil
	}
	for i := range n {
		if i%10 == 0 {
			owner = r.Task(r.Add(inContext(task.Route{Provider: "slack", Conversation: "C0GONE"})))
		}
		receipt, _ := outbox.ReceiptFor(owner,
			task.Entry{Op: fmt.Sprint("stuck-", i), Action: task.Block, Worker: "forge", At: owner.DelegatedAt},
		)
		receipt.Attempts, receipt.Problem, receipt.RetryAt = 8, "channel_not_found", time.Now().Add(wait).UnixMilli()
		must(
			r.t,
			r.Store.Write(r.t.Context(), ledger.Write{Receipts: []ledger.Change[outbox.Receipt]{{New: &receipt}}}),
		)
	}
}

// BenchmarkReceiptWithEventLost blocks a task just after a sweep, which is the
// worst moment, behind so many stuck receipts that are backing off or all due.
// It reports the longest wait for the receipt. The target is 6 s.
func BenchmarkReceiptWithEventLost(b *testing.B) {
	stores := map[string]func(testing.TB) *ledgertest.Fixture{"dynamo": ledgertest.Dynamo, "sqlite": ledgertest.SQLite}
	for _, c := range []struct {
		store   string
		stuck   int
		retryIn time.Duration
	}{
		{"dynamo", 0, time.Hour}, {"dynamo", 100, time.Hour}, {"dynamo", 1000, time.Hour}, {"dynamo", 100, 0}, {"dynamo", 1000, 0},
		{"sqlite", 1000, time.Hour}, {"sqlite", 10_000, time.Hour},
	} {
		b.Run(fmt.Sprintf("%s/stuck=%d/due=%t", c.store, c.stuck, c.retryIn == 0), func(b *testing.B) {
			r := newRig(b, stores[c.store](b))
			r.stick(c.stuck, c.retryIn)
			ready := r.Add()
			r.Do(r.Add(), task.Block)
			r.pm()
			ledgertest.Until(b, "the first sweep", func() bool { return len(r.Posts()) == 1 })
			var longest time.Duration
			for n := 2; b.Loop(); n++ {
				r.Do(ready, task.Block)
				start := time.Now()
				ledgertest.Until(b, "the receipt", func() bool { return len(r.Posts()) == n })
				longest = max(longest, time.Since(start))
				r.Do(ready, task.Unblock)
			}
			b.ReportMetric(longest.Seconds(), "s/receipt")
		})
	}
}

// BenchmarkWakeBehindSlowRuns times a create's event to its wake, while so many
// runs of 10 s are in flight. The target is 0.2 s.
func BenchmarkWakeBehindSlowRuns(b *testing.B) {
	for _, slow := range []int{1, 10} {
		b.Run(fmt.Sprint("slow=", slow), func(b *testing.B) {
			r := newRig(b, ledgertest.Dynamo(b))
			woke := make(chan struct{})
			r.OnTurn = func(ctx context.Context, w *turn) (string, error) {
				if w.Thread != nil {
					return runsFor(10*time.Second)(ctx, w)
				}
				woke <- struct{}{}
				return "", nil
			}
			_, bus := r.startNATS()
			r.listen(
				bus,
				outbox.WorkerSubjects(bus.Prefix, "forge"),
				r.worker(func(w *engine.Engine) { w.Concurrency = slow + 3 }),
			)
			for range slow {
				r.Add()
			}
			ledgertest.Until(b, "the slow runs", func() bool { return len(r.Turns()) == slow })
			for b.Loop() {
				r.Add(unrouted)
				<-woke
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/wake")
		})
	}
}
