package relay

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

const (
	// sweepBatch is how many receipts one sweep takes on.
	sweepBatch = 64
	// Fresh receipts and retries have senders of their own, so that retries that
	// hang cannot hold up what is new.
	freshSenders = 16
	retrySenders = 4
)

// PM posts a receipt for each ship and block, at least once. It never invokes
// an agent. Change its fields before Run, if at all.
type PM struct {
	SweepEvery time.Duration
	// Lease must be longer than SendTimeout.
	Lease       time.Duration
	SendTimeout time.Duration
	Backoff     task.Backoff

	doorbell
	ledger *ledger.Ledger
	host   Sender
	log    *slog.Logger
	outage outage
}

// NewPM returns the PM's service.
func NewPM(l *ledger.Ledger, host Sender) *PM {
	return &PM{
		SweepEvery: 5 * time.Second, Lease: time.Minute, SendTimeout: 45 * time.Second,
		Backoff: task.Backoff{First: 5 * time.Second, Max: 5 * time.Minute},
		ledger:  l, host: host, log: l.Log, outage: outage{log: l.Log},
	}
}

// errand is a receipt that a sweep found, or else an event that should lead to one.
type errand struct {
	event   task.Event
	receipt *task.Receipt
}

func (e errand) retry() bool { return e.receipt != nil && !e.receipt.Fresh() }

// lane keeps one task's errands in order, and lets none wait behind a retry.
type lane struct {
	taskID string
	retry  bool
}

// Run serves until ctx ends.
func (p *PM) Run(ctx context.Context) {
	var all sync.WaitGroup
	defer all.Wait()
	tick := time.NewTicker(p.SweepEvery)
	defer tick.Stop()

	var rung, swept []errand
	var later []task.Event // events that the ledger could not answer for
	type outcome struct {
		errand
		err error
	}
	busy, done := map[lane]bool{}, make(chan outcome, freshSenders+retrySenders)
	room := map[bool]int{false: freshSenders, true: retrySenders}
	start := func(e errand) bool {
		in := lane{e.event.TaskID, e.retry()}
		if busy[in] || room[in.retry] == 0 {
			return false
		}
		busy[in] = true
		room[in.retry]--
		all.Go(func() { done <- outcome{e, p.deliver(ctx, e)} })
		return true
	}
	backlog := false // the last sweep left some behind
	for p.Sweep(); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			for _, e := range later {
				p.keep(e)
			}
			later = nil
			p.Sweep()
			continue
		case o := <-done:
			delete(busy, lane{o.event.TaskID, o.retry()})
			room[o.retry()]++
			// No sweep would find an event from FleetMind's CLI, so it must not be dropped.
			if o.err != nil && o.receipt == nil {
				later = append(later, o.event)
			}
			backlog = backlog && o.err == nil
		case <-p.stirred():
		}
		events, sweep := p.answer()
		for _, e := range events {
			if (e.Kind == task.Ship || e.Kind == task.Block) && len(rung)+len(later) < maxRung {
				rung = append(rung, errand{event: e})
			}
		}
		rung = slices.DeleteFunc(rung, start)
		if sweep || backlog && len(swept) == 0 {
			swept, backlog = p.sweep(ctx)
		}
		swept = slices.DeleteFunc(swept, start)
	}
}

// sweep returns the receipts that are due, and whether there may be more. The
// newest go first, but each task's own keep the order in which they happened.
func (p *PM) sweep(ctx context.Context) (errands []errand, more bool) {
	due, err := p.ledger.DueReceipts(ctx, sweepBatch)
	p.outage.note(ctx, err)
	for i := range due {
		r := &due[i]
		at := slices.IndexFunc(errands, func(e errand) bool { return e.receipt.TaskID == r.TaskID && e.receipt.At > r.At })
		if at < 0 {
			at = len(errands)
		}
		errands = slices.Insert(errands, at, errand{task.Event{TaskID: r.TaskID}, r})
	}
	return errands, len(due) == sweepBatch
}

// deliver sees one errand through. It returns an error only if the ledger failed.
func (p *PM) deliver(ctx context.Context, e errand) error {
	t, err := p.ledger.Get(ctx, e.event.TaskID)
	switch {
	case ledger.Final(err) && e.receipt != nil:
		err = p.setAside(ctx, *e.receipt, err.Error())
	case err == nil && e.receipt != nil:
		err = p.post(ctx, *e.receipt, &t)
	case err == nil:
		var r task.Receipt
		if r, err = p.ledger.ReceiptOf(ctx, &t, e.event); err == nil {
			err = p.post(ctx, r, &t)
		}
	}
	if ledger.Final(err) {
		p.log.Warn("dropped an event", "task", e.event.TaskID, "event", e.event.Kind, "error", err)
		return nil
	}
	p.outage.note(ctx, err)
	return err
}

func (p *PM) post(ctx context.Context, r task.Receipt, t *task.Task) error {
	to, ok := t.Route()
	if !ok {
		return p.setAside(ctx, r, "no route: the task has no delivery context and no valid Slack permalink")
	}
	lease := p.ledger.NewID()
	r, err := p.ledger.UpdateReceipt(ctx, r, func(r task.Receipt) task.Receipt { return r.Leased(lease, p.Lease, p.ledger.Now()) })
	if err != nil || r.LeaseID != lease {
		return err
	}
	_, failure := send(ctx, p.host, p.SendTimeout, to, receiptText(&r, t))
	if errors.Is(failure, context.Canceled) {
		return failure // The host may yet send it; the lease gives it time.
	}
	if failure != nil {
		p.log.Warn("a receipt could not be sent, and stays pending", "task", r.TaskID, "event", r.Event, "attempt", r.Attempts, "error", failure)
	}
	return insist(ctx, p.SweepEvery/5, func(ctx context.Context) error {
		_, err := p.ledger.UpdateReceipt(ctx, r, func(r task.Receipt) task.Receipt {
			if failure != nil {
				return r.Failed(lease, failure.Error(), p.Backoff, p.ledger.Now())
			}
			return r.Sent(p.ledger.Now())
		})
		return err
	})
}

func (p *PM) setAside(ctx context.Context, r task.Receipt, why string) error {
	r, err := p.ledger.UpdateReceipt(ctx, r, func(r task.Receipt) task.Receipt { return r.Shelved(why, p.ledger.Now()) })
	if err == nil && r.Tray == task.SetAside {
		p.log.Warn("set a receipt aside; see `openclaw fleetmind outbox list`", "task", r.TaskID, "event", r.Event, "reason", why)
	}
	return err
}
