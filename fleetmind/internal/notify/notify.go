// Package notify empties the outbox: it posts each receipt and notice to the
// conversation that its task came from, at least once, and wakes the PM where that is asked for.
package notify

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

// sweepBatch is how many receipts one sweep takes on.
const sweepBatch = 256

// Service is the PM service. Change its fields before Serve, if at all.
type Service struct {
	SweepEvery time.Duration
	// Lease must be longer than a post takes.
	Lease   time.Duration
	Backoff task.Backoff
	// Remind tells the PM's session, for its next turn, what was posted to its chat.
	Remind func(ctx context.Context, session, key, text string) error
	// PM wakes the PM. Without it, wakes are left to another gateway.
	PM *PM

	inbox.Inbox
	ledger *ledger.Ledger
	chat   *Chat
	outage inbox.Outage

	senders sync.WaitGroup
	queues  queues
	// unanswered are events that the ledger failed to answer. No sweep would find the receipt of one from FleetMind's
	// CLI, so they are tried again. Only the loop uses them.
	unanswered []outbox.BusEvent
}

// New returns the service.
func New(l *ledger.Ledger, chat *Chat) *Service {
	return &Service{
		SweepEvery: 5 * time.Second,
		Lease:      time.Minute,
		Backoff:    task.Backoff{First: 5 * time.Second, Max: 5 * time.Minute},
		Remind:     func(context.Context, string, string, string) error { return nil },
		ledger:     l,
		chat:       chat,
		queues:     queues{waiting: map[queue][]item{}, queued: map[string]bool{}},
	}
}

// Serve serves until ctx ends.
func (s *Service) Serve(ctx context.Context) {
	defer s.senders.Wait()
	inbox.Supervise(ctx, s.ledger.Log, "the outbox", s.loop)
}

// loop finds the receipts that are due, by events and by sweeps, and queues them.
func (s *Service) loop(ctx context.Context) {
	tick := time.NewTicker(s.SweepEvery)
	defer tick.Stop()
	s.Sweep()
	for {
		var mail inbox.Mail
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			mail = inbox.Mail{Events: s.unanswered, Sweep: true}
			s.unanswered = nil
		case <-s.Ready():
			mail = s.Take()
		}
		s.enqueue(ctx, s.itemsFor(ctx, mail.Events))
		if mail.Sweep || slices.ContainsFunc(mail.Tasks, hasNotice) {
			s.sweep(ctx)
		}
	}
}

// hasNotice reports whether a task's latest change has just left a notice, of which no event tells.
func hasNotice(t task.Task) bool {
	if len(t.History) == 0 {
		return false
	}
	last := t.History[len(t.History)-1]
	justNow := time.Since(last.At.Time()) < 2*time.Second
	return justNow && (last.Told || last.WakesPM)
}

// itemsFor returns the receipts that some events lead to. An event that the ledger fails to answer is kept for later.
func (s *Service) itemsFor(ctx context.Context, events []outbox.BusEvent) []item {
	var items []item
	for _, e := range events {
		if e.Kind != task.Ship && e.Kind != task.Block {
			continue
		}
		var found item
		err := s.catch("finding an event's receipt", func() (err error) {
			found, err = s.itemFor(ctx, e)
			return err
		})
		s.outage.Note(ctx, s.ledger.Log, err)
		switch {
		case err == nil:
			items = append(items, found)
		case hopeless(err):
			s.ledger.Log.Warn("dropped an event", "task", e.TaskID, "event", e.Kind, "error", err)
		case len(s.unanswered) < inbox.MaxWaiting:
			s.unanswered = append(s.unanswered, e)
		}
	}
	return items
}

func (s *Service) itemFor(ctx context.Context, e outbox.BusEvent) (item, error) {
	t, err := s.ledger.Get(ctx, e.TaskID)
	if err != nil {
		return item{}, err
	}
	r, err := s.ledger.ReceiptOf(ctx, &t, e)
	return item{Receipt: r, task: &t}, err
}

// sweep queues the receipts that are due: the new ones first, and then the retries.
func (s *Service) sweep(ctx context.Context) {
	due, err := s.ledger.DueReceipts(ctx, sweepBatch)
	s.outage.Note(ctx, s.ledger.Log, err)
	due = s.queues.unqueued(due, len(due) == sweepBatch)
	firstRetry := slices.IndexFunc(due, func(r outbox.Receipt) bool { return !r.Fresh() })
	if firstRetry < 0 {
		firstRetry = len(due)
	}
	tasks := map[string]*task.Task{}
	for _, receipts := range [][]outbox.Receipt{due[:firstRetry], due[firstRetry:]} {
		items, err := s.withTasks(ctx, receipts, tasks)
		s.enqueue(ctx, items)
		if err != nil {
			return
		}
	}
}

// withTasks reads the task of each receipt, unless tasks has it. If the ledger fails, it returns the items so far.
func (s *Service) withTasks(ctx context.Context, due []outbox.Receipt, tasks map[string]*task.Task) ([]item, error) {
	var items []item
	for _, r := range due {
		if tasks[r.TaskID] == nil {
			var t task.Task
			err := s.catch("reading a receipt's task", func() (err error) {
				t, err = s.ledger.Get(ctx, r.TaskID)
				return err
			})
			s.outage.Note(ctx, s.ledger.Log, err)
			if hopeless(err) {
				s.setAside(ctx, r, err.Error())
				continue
			}
			if err != nil {
				return items, err
			}
			tasks[r.TaskID] = &t
		}
		items = append(items, item{Receipt: r, task: tasks[r.TaskID]})
	}
	return items, nil
}

// enqueue hands items to their senders all at once, so that a sender sees how many are due.
func (s *Service) enqueue(ctx context.Context, items []item) {
	var ours []item
	for _, it := range items {
		to, routed := s.ledger.Team.RouteOf(it.task)
		wakesPM := it.Event == outbox.WakePM
		switch {
		case wakesPM && !s.canWake(it.task): // It is for another gateway.
		case !wakesPM && !routed:
			s.setAside(ctx, it.Receipt, "no route: the task has no delivery context and no valid Slack permalink")
		default:
			it.queue = queueFor(it, to)
			ours = append(ours, it)
		}
	}
	slices.SortStableFunc(ours, inOrder)
	for _, q := range s.queues.add(ours) {
		s.senders.Go(func() { s.empty(ctx, q) })
	}
}

func (s *Service) catch(name string, work func() error) error {
	return panics.Catch(s.ledger.Log, name, work)
}

// hopeless reports whether the same read would fail again.
func hopeless(err error) bool { return ledger.Final(err) || errors.Is(err, panics.ErrPanic) }
