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

// UpdateReceipt stores what step makes of a receipt. seen is how the caller last
// saw it, which spares a read if it is right. step must change nothing if its
// work is done.
func (l *Ledger) UpdateReceipt(
	ctx context.Context,
	seen outbox.Receipt,
	step func(outbox.Receipt) outbox.Receipt,
) (outbox.Receipt, error) {
	return swap(ctx, l, seen.PK, seen,
		func(ctx context.Context) (outbox.Receipt, error) { return l.Receipt(ctx, seen.PK) },
		func(old outbox.Receipt) (outbox.Receipt, *Write, error) {
			next := step(old)
			if reflect.DeepEqual(old, next) {
				return old, nil, nil
			}
			return next, &Write{Receipts: []Change[outbox.Receipt]{{&old, &next}}}, nil
		})
}

// ReceiptOf returns the receipt for a ship or block event about t, as it most
// likely stands. FleetMind's CLI leaves none, so for its events one is made,
// under an id that every copy of the event leads to.
func (l *Ledger) ReceiptOf(ctx context.Context, t *task.Task, e outbox.BusEvent) (outbox.Receipt, error) {
	if e.ReceiptID != "" {
		if entry, ok := t.Did(e.ReceiptID); ok {
			if r, ok := outbox.ReceiptFor(t, entry); ok && r.Event == e.Kind {
				return r, nil
			}
		}
		r, err := l.Receipt(ctx, outbox.ReceiptKey(t.ID, e.Kind, e.ReceiptID))
		if errors.Is(err, ErrMissing) {
			err = ErrUnwitnessed
		}
		return r, err
	}
	entry, ok := t.Witness(e.Kind)
	if !ok || t.InRepo && e.Kind == task.Ship { // Such a ship is told when its proof is in.
		return outbox.Receipt{}, ErrUnwitnessed
	}
	if entry.Op != "" {
		r, _ := outbox.ReceiptFor(t, entry)
		return r, nil
	}
	entry.Op = uuid.NewSHA1(uuid.Nil, fmt.Append(nil, t.ID, " ", e.Kind, " ", entry.At)).String()
	r, _ := outbox.ReceiptFor(t, entry)
	err := l.write(ctx, Write{Receipts: []Change[outbox.Receipt]{{New: &r}}})
	if errors.Is(err, ErrConflict) {
		return l.Receipt(ctx, r.PK)
	}
	return r, err
}
