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
)

const (
	// sweepBatch is how many receipts one sweep takes on.
	sweepBatch = 256
	// maxSingly is how many receipts for one chat are posted one by one. More become one message.
	maxSingly = 5
)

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
	mu      sync.Mutex
	queues  map[queue][]item // each of which has a sender
	queued  map[string]bool  // by key, until its outcome is recorded
	backlog bool             // the last sweep left some behind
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
		queues:     map[queue][]item{},
		queued:     map[string]bool{},
	}
}

// item is a receipt, with its task as it stood when the receipt was found due.
type item struct {
	outbox.Receipt
	task *task.Task
}

// queue is what is sent in order. A chat that hangs holds up only its own, and no retry holds up what is new.
type queue struct {
	to    task.Route
	retry bool
	// session is set for wakes of the PM, each of which is for one plan. With only a plan, it has that plan's proposals.
	session, plan string
}

// Serve serves until ctx ends.
func (s *Service) Serve(ctx context.Context) {
	defer s.senders.Wait()
	tick := time.NewTicker(s.SweepEvery)
	defer tick.Stop()
	var unanswered []outbox.BusEvent // No sweep would find one from FleetMind's CLI, so none may be dropped.
	for s.Sweep(); ; {
		var mail inbox.Mail
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			mail.Events, mail.Sweep, unanswered = unanswered, true, nil
		case <-s.Ready():
			mail = s.Take()
		}
		var items []item
		for _, e := range mail.Events {
			if it, err := s.itemFor(ctx, e); err == nil {
				items = append(items, it...)
			} else if len(unanswered) < inbox.MaxWaiting {
				unanswered = append(unanswered, e)
			}
		}
		s.enqueue(ctx, items)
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
	return (last.Told || last.WakesPM) && time.Since(last.At.Time()) < 2*time.Second
}

// itemFor returns the receipt that an event leads to, if any. It returns an error only if the ledger failed.
func (s *Service) itemFor(ctx context.Context, e outbox.BusEvent) ([]item, error) {
	if e.Kind != task.Ship && e.Kind != task.Block {
		return nil, nil
	}
	t, err := s.ledger.Get(ctx, e.TaskID)
	var r outbox.Receipt
	if err == nil {
		r, err = s.ledger.ReceiptOf(ctx, &t, e)
	}
	switch s.outage.Note(ctx, s.ledger.Log, err); {
	case ledger.Final(err):
		s.ledger.Log.Warn("dropped an event", "task", e.TaskID, "event", e.Kind, "error", err)
		return nil, nil
	case err != nil:
		return nil, err
	}
	return []item{{r, &t}}, nil
}

// sweep queues the receipts that are due: the new ones first, and then the retries.
func (s *Service) sweep(ctx context.Context) {
	due, err := s.ledger.DueReceipts(ctx, sweepBatch)
	s.outage.Note(ctx, s.ledger.Log, err)
	s.mu.Lock()
	full := len(due) == sweepBatch
	due = slices.DeleteFunc(due, func(r outbox.Receipt) bool { return s.queued[r.PK] })
	s.backlog = full && len(due) > 0
	s.mu.Unlock()
	tasks := map[string]*task.Task{}
	var items []item
	for i, r := range due {
		if i > 0 && due[i-1].Fresh() && !r.Fresh() {
			s.enqueue(ctx, items)
			items = nil
		}
		if tasks[r.TaskID] == nil {
			t, err := s.ledger.Get(ctx, r.TaskID)
			if s.outage.Note(ctx, s.ledger.Log, err); ledger.Final(err) {
				s.setAside(ctx, r, err.Error())
				continue
			} else if err != nil {
				break
			}
			tasks[r.TaskID] = &t
		}
		items = append(items, item{r, tasks[r.TaskID]})
	}
	s.enqueue(ctx, items)
}

// enqueue hands items to their senders all at once, so that a sender sees how many are due.
func (s *Service) enqueue(ctx context.Context, items []item) {
	items = slices.DeleteFunc(items, func(it item) bool {
		_, routed := s.ledger.Team.RouteOf(it.task)
		if it.Event == outbox.WakePM {
			return s.PM == nil || it.task.Planner == nil || !slices.Contains(s.PM.Agents, it.task.DelegatedBy)
		} else if !routed {
			s.setAside(ctx, it.Receipt, "no route: the task has no delivery context and no valid Slack permalink")
		}
		return !routed
	})
	slices.SortStableFunc(items, inOrder)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, it := range items {
		if s.queued[it.PK] {
			continue
		}
		q := queue{retry: !it.Fresh()}
		if q.to, _ = s.ledger.Team.RouteOf(it.task); it.Event == outbox.WakePM {
			q.retry, q.session, q.plan = false, it.task.Planner.Session, it.task.Plan
		} else if it.Event == task.Propose {
			q.plan = it.task.Plan
		}
		waiting, served := s.queues[q]
		s.queues[q], s.queued[it.PK] = append(waiting, it), true
		if !served {
			s.senders.Go(func() { s.empty(ctx, q) })
		}
	}
}

// inOrder sorts by when things happened, and within a second by a task's history.
func inOrder(a, b item) int {
	if a.At != b.At || a.TaskID != b.TaskID {
		return a.At.Time().Compare(b.At.Time())
	}
	place := func(it item) int {
		return slices.IndexFunc(it.task.History, func(e task.Entry) bool { return e.Op == it.ID })
	}
	return place(a) - place(b)
}

// empty sends what is in a queue, until there is no more.
func (s *Service) empty(ctx context.Context, q queue) {
	for {
		if q.session != "" {
			s.PM.gather(ctx)
			s.sweep(ctx) // for what another process has written meanwhile
		}
		s.mu.Lock()
		batch := s.queues[q]
		if len(batch) <= maxSingly && q.session == "" && q.plan == "" {
			batch = batch[:min(len(batch), 1)]
		}
		s.queues[q] = s.queues[q][len(batch):]
		s.mu.Unlock()

		err := s.deliver(ctx, q, batch)
		s.outage.Note(ctx, s.ledger.Log, err)

		s.mu.Lock()
		for _, it := range batch {
			delete(s.queued, it.PK)
		}
		last, again := len(s.queues[q]) == 0 || ctx.Err() != nil, s.backlog && err == nil
		if last {
			delete(s.queues, q)
		}
		s.mu.Unlock()
		if last {
			if again {
				s.Sweep()
			}
			return
		}
	}
}

// deliver leases some receipts, sends them as one, and records how that went. It returns an error only if the ledger failed.
func (s *Service) deliver(ctx context.Context, q queue, batch []item) error {
	lease := s.ledger.NewID()
	var held []item
	var errs []error
	for _, it := range batch {
		r, err := s.ledger.UpdateReceipt(
			ctx,
			it.Receipt,
			func(r outbox.Receipt) outbox.Receipt { return r.Leased(lease, s.Lease, s.ledger.Now()) },
		)
		if err != nil && !ledger.Final(err) {
			errs = append(errs, err)
			break // Those that are leased still go, or a long batch might never. The next sweep finds the rest.
		} else if r.LeaseID == lease {
			held = append(held, item{r, it.task})
		}
	}
	if len(held) == 0 {
		return errors.Join(errs...)
	}
	var failure error
	if q.session != "" {
		failure = s.wake(ctx, q, lease, held)
	} else {
		failure = s.post(ctx, q, held)
	}
	if errors.Is(failure, context.Canceled) {
		return failure // The host may yet send it; the lease gives it time.
	}
	for _, it := range held {
		if failure != nil {
			s.ledger.Log.Warn(
				"a receipt could not be sent, and stays pending",
				"task",
				it.TaskID,
				"event",
				it.Event,
				"attempt",
				it.Attempts,
				"error",
				failure,
			)
		}
		errs = append(errs, inbox.Retry(ctx, s.SweepEvery/5, func(ctx context.Context) error {
			_, err := s.ledger.UpdateReceipt(ctx, it.Receipt, func(r outbox.Receipt) outbox.Receipt {
				if failure != nil {
					return r.Failed(lease, failure.Error(), s.Backoff, s.ledger.Now())
				}
				return r.Sent(s.ledger.Now())
			})
			return err
		}))
	}
	return errors.Join(errs...)
}

func (s *Service) setAside(ctx context.Context, r outbox.Receipt, why string) {
	r, err := s.ledger.UpdateReceipt(
		ctx,
		r,
		func(r outbox.Receipt) outbox.Receipt { return r.DeadLettered(why, s.ledger.Now()) },
	)
	if s.outage.Note(ctx, s.ledger.Log, err); err == nil && r.State() == outbox.SetAside {
		s.ledger.Log.Warn(
			"set a receipt aside; see `openclaw fleetmind outbox list`",
			"task",
			r.TaskID,
			"event",
			r.Event,
			"reason",
			why,
		)
	}
}
