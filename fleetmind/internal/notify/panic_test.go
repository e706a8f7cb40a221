package notify_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/notify"
	"github.com/clawcrew/clawcrew/fleetmind/testbed/ledgertest"
)

// poison is the text that makes fragileChat panic.
const poison = "poison"

// fragileChat keeps what is posted, and panics at a message that has the poison.
type fragileChat struct{ posted ledgertest.Log }

func (c *fragileChat) TextLimit(context.Context, string) int { return 0 }

func (c *fragileChat) Send(_ context.Context, _ task.Route, message string, _ []notify.Button) (string, error) {
	if strings.Contains(message, poison) {
		panic("cannot send that")
	}
	_, err := fmt.Fprintln(&c.posted, message)
	return "1", err
}

// blocked adds a task that its worker has blocked, which leaves a receipt.
func blocked(t *testing.T, f *ledgertest.Fixture, reason string) string {
	id := f.Add()
	_, err := f.Move(t.Context(), id, task.Move{Action: task.Block, Worker: "forge", Note: reason})
	ledgertest.Must(t, err)
	return id
}

// serve runs the outbox until the test ends.
func serve(t *testing.T, l *ledger.Ledger) *fragileChat {
	sender := &fragileChat{}
	chat := notify.NewChat(sender)
	chat.Gap = 0
	service := notify.New(l, chat)
	service.SweepEvery = 10 * time.Millisecond
	service.Backoff = task.Backoff{First: time.Millisecond, Max: 10 * time.Millisecond}
	var serving sync.WaitGroup
	serving.Go(func() { service.Serve(t.Context()) })
	t.Cleanup(serving.Wait)
	return sender
}

func delivered(t *testing.T, f *ledgertest.Fixture, n int) {
	t.Helper()
	ledgertest.Until(t, "the receipts to be delivered", func() bool { return len(f.Receipts(outbox.Delivered)) == n })
}

func TestAReceiptThatAlwaysPanicsStarvesNoOther(t *testing.T) {
	for name, others := range map[string]int{"posted one by one": 2, "posted as one message": 9} {
		t.Run(name, func(t *testing.T) {
			f := ledgertest.SQLite(t)
			poisoned := blocked(t, f, poison)
			var ids []string
			for range others {
				ids = append(ids, blocked(t, f, "Which?"))
			}
			chat := serve(t, f.Ledger)
			delivered(t, f, others)
			ledgertest.Until(t, "the poisoned receipt to be tried again", func() bool {
				owed := f.Receipts(outbox.Pending, outbox.Delivering)
				return len(owed) == 1 && owed[0].TaskID == poisoned && owed[0].Attempts > 1 && owed[0].Stuck(f.Now())
			})
			for _, id := range ids {
				if n := chat.posted.Count("blocked on task " + id); n != 1 {
					t.Errorf("task %s was posted %d times", id, n)
				}
			}
			if f.Logged.Count("panic_test.go") == 0 {
				t.Errorf("the log has no stack:\n%s", f.Logged)
			}
		})
	}
}

// fragileStore panics at its first list of receipts, and at every read of one task.
type fragileStore struct {
	ledger.Store
	poisoned string
	listed   sync.Once
}

func (s *fragileStore) Receipts(ctx context.Context, q ledger.ReceiptQuery) iter.Seq2[outbox.Receipt, error] {
	s.listed.Do(func() { panic("cannot list") })
	return s.Store.Receipts(ctx, q)
}

func (s *fragileStore) Task(ctx context.Context, id string) (task.Task, error) {
	if id == s.poisoned {
		panic("cannot read that")
	}
	return s.Store.Task(ctx, id)
}

func TestTheOutboxGoesOnAfterPanicsInTheLedger(t *testing.T) {
	f := ledgertest.SQLite(t)
	blocked(t, f, "Which?")
	poisoned := blocked(t, f, "Which?")
	blocked(t, f, "Which?")
	serve(t, ledger.New(&fragileStore{Store: f.Store, poisoned: poisoned}, f.Log))
	delivered(t, f, 2)
	if aside := f.Receipts(outbox.SetAside); len(aside) != 1 || aside[0].TaskID != poisoned {
		t.Errorf("set aside: %+v", aside)
	}
}
