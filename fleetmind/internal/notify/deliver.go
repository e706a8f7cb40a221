package notify

import (
	"context"
	"errors"
	"log/slog"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

// empty is a queue's sender. It sends what is in the queue, until there is no more.
func (s *Service) empty(ctx context.Context, q queue) {
	for {
		if q.kind == wakes {
			// After a panic, which is logged, the wake goes ahead with what it has.
			_ = inbox.Guard(s.ledger.Log, "gathering news for the PM", func() {
				s.PM.gather(ctx)
				s.sweep(ctx) // for what another process has written meanwhile
			})
		}
		batch := s.queues.take(q)
		err := s.deliver(ctx, q, batch)
		s.outage.Note(ctx, s.ledger.Log, err)
		closed := s.queues.finish(q, batch, ctx.Err() != nil)
		if !closed {
			continue
		}
		if err == nil && s.queues.hasBacklog() {
			s.Sweep()
		}
		return
	}
}

// deliver leases some receipts, sends them as one, and records how that went. A failure to send is recorded in the
// receipts, and is no error here.
func (s *Service) deliver(ctx context.Context, q queue, batch []item) error {
	lease := s.ledger.NewID()
	// Those that are leased go even if the ledger then failed, or a long batch might never. A sweep finds the rest.
	held, leaseErr := s.lease(ctx, lease, batch)
	if len(held) == 0 {
		return leaseErr
	}
	sendErr := s.send(ctx, q, lease, held)
	return errors.Join(leaseErr, sendErr)
}

// lease returns the receipts that it could lease, up to any failure of the ledger.
func (s *Service) lease(ctx context.Context, lease string, batch []item) ([]item, error) {
	var held []item
	for _, it := range batch {
		leased, err := s.update(ctx, it.Receipt, func(r outbox.Receipt) outbox.Receipt {
			return r.Leased(lease, s.Lease, s.ledger.Now())
		})
		if err != nil && !hopeless(err) {
			return held, err
		}
		if err == nil && leased.LeaseID == lease {
			it.Receipt = leased
			held = append(held, it)
		}
	}
	return held, nil
}

// send sends leased receipts as one, and records how that went. If sending panics, it tries each half by itself, so
// that a receipt which always panics takes no other with it. key is unique to this try.
func (s *Service) send(ctx context.Context, q queue, key string, held []item) error {
	failure := s.catch("sending a receipt", func() error {
		if q.kind == wakes {
			return s.wake(ctx, q, key, held)
		}
		return s.post(ctx, q, held)
	})
	if errors.Is(failure, context.Canceled) {
		return failure // The host may yet send it; the lease gives it time.
	}
	if errors.Is(failure, panics.ErrPanic) && len(held) > 1 {
		half := len(held) / 2
		firstErr := s.send(ctx, q, s.ledger.NewID(), held[:half])
		secondErr := s.send(ctx, q, s.ledger.NewID(), held[half:])
		return errors.Join(firstErr, secondErr)
	}
	var errs []error
	for _, it := range held {
		errs = append(errs, s.record(ctx, it.Receipt, failure))
	}
	return errors.Join(errs...)
}

// record stores the outcome of sending a leased receipt, however long the ledger takes to answer.
func (s *Service) record(ctx context.Context, leased outbox.Receipt, failure error) error {
	outcome := func(r outbox.Receipt) outbox.Receipt { return r.Sent(s.ledger.Now()) }
	if failure != nil {
		log := s.logFor(leased)
		log.Warn("a receipt could not be sent, and stays pending", "attempt", leased.Attempts, "error", failure)
		outcome = func(r outbox.Receipt) outbox.Receipt {
			return r.Failed(leased.LeaseID, failure.Error(), s.Backoff, s.ledger.Now())
		}
	}
	return s.catch("recording a receipt's outcome", func() error {
		return inbox.Retry(ctx, s.SweepEvery/5, func(ctx context.Context) error {
			_, err := s.ledger.UpdateReceipt(ctx, leased, outcome)
			return err
		})
	})
}

// setAside stops the tries of a receipt that cannot be sent, until a person revives it.
func (s *Service) setAside(ctx context.Context, r outbox.Receipt, why string) {
	deadLetter := func(r outbox.Receipt) outbox.Receipt { return r.DeadLettered(why, s.ledger.Now()) }
	stored, err := s.update(ctx, r, deadLetter)
	s.outage.Note(ctx, s.ledger.Log, err)
	if err == nil && stored.State() == outbox.SetAside {
		s.logFor(r).Warn("set a receipt aside; see `openclaw fleetmind outbox list`", "reason", why)
	}
}

// update changes a receipt in the ledger. A panic over that receipt becomes an error.
func (s *Service) update(ctx context.Context, r outbox.Receipt, step ledger.ReceiptStep) (outbox.Receipt, error) {
	var stored outbox.Receipt
	err := s.catch("updating a receipt", func() (err error) {
		stored, err = s.ledger.UpdateReceipt(ctx, r, step)
		return err
	})
	return stored, err
}

func (s *Service) logFor(r outbox.Receipt) *slog.Logger {
	return s.ledger.Log.With("task", r.TaskID, "event", r.Event)
}
