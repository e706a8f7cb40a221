package ledger

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/google/uuid"

	"github.com/clawcrew/clawcrew/core/outbox"
	"github.com/clawcrew/clawcrew/core/task"
)

// ErrUnwitnessed means that the ledger does not show what an event claims.
var ErrUnwitnessed = errors.New("the ledger does not show that it happened")

// Receipt reads a receipt as it is now.
func (l *Ledger) Receipt(ctx context.Context, key string) (outbox.Receipt, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return l.Store.Receipt(ctx, key)
}

// ReceiptStep returns what a receipt becomes. It must change nothing if its work is done.
type ReceiptStep = func(outbox.Receipt) outbox.Receipt

// UpdateReceipt stores what step makes of a receipt. seen is how the caller last saw it, which spares a read if it is
// right.
func (l *Ledger) UpdateReceipt(ctx context.Context, seen outbox.Receipt, step ReceiptStep) (outbox.Receipt, error) {
	read := func(ctx context.Context) (outbox.Receipt, error) { return l.Receipt(ctx, seen.PK) }
	decide := func(old outbox.Receipt) (outbox.Receipt, *Write, error) {
		next := step(old)
		if reflect.DeepEqual(old, next) {
			return old, nil, nil
		}
		return next, &Write{Receipts: []Change[outbox.Receipt]{{Old: &old, New: &next}}}, nil
	}
	return swap(ctx, l, seen.PK, seen, read, decide)
}

// ReceiptOf returns the receipt for a ship or block event about t, as it most likely stands.
func (l *Ledger) ReceiptOf(ctx context.Context, t *task.Task, e outbox.BusEvent) (outbox.Receipt, error) {
	if e.ReceiptID != "" {
		return l.namedReceipt(ctx, t, e)
	}
	entry, witnessed := t.Witness(e.Kind)
	awaitsProof := t.InRepo && e.Kind == task.Ship // Such a ship is told when its proof is in.
	if !witnessed || awaitsProof {
		return outbox.Receipt{}, ErrUnwitnessed
	}
	if entry.Op == "" {
		return l.addReceipt(ctx, t, entry)
	}
	r, _ := outbox.ReceiptFor(t, entry)
	return r, nil
}

// namedReceipt returns the receipt that an event names. The task's history spares a read, if it still has the move.
func (l *Ledger) namedReceipt(ctx context.Context, t *task.Task, e outbox.BusEvent) (outbox.Receipt, error) {
	if entry, ok := t.Did(e.ReceiptID); ok {
		if r, ok := outbox.ReceiptFor(t, entry); ok && r.Event == e.Kind {
			return r, nil
		}
	}
	r, err := l.Receipt(ctx, outbox.ReceiptKey(t.ID, e.Kind, e.ReceiptID))
	if errors.Is(err, ErrMissing) {
		return r, ErrUnwitnessed
	}
	return r, err
}

// addReceipt makes the receipt for a move by FleetMind's CLI, which leaves none. Every copy of the move's event leads
// to the same id.
func (l *Ledger) addReceipt(ctx context.Context, t *task.Task, entry task.Entry) (outbox.Receipt, error) {
	move := fmt.Append(nil, t.ID, " ", entry.Action, " ", entry.At)
	entry.Op = uuid.NewSHA1(uuid.Nil, move).String()
	r, _ := outbox.ReceiptFor(t, entry)
	err := l.write(ctx, Write{Receipts: []Change[outbox.Receipt]{{New: &r}}})
	if errors.Is(err, ErrConflict) {
		return l.Receipt(ctx, r.PK)
	}
	return r, err
}
