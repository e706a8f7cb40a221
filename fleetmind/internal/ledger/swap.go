package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// swap changes one record by compare-and-swap. decide returns the next record and the write that stores it, or no
// write if there is nothing to do. It starts from current, and reads the record afresh after each failed write, so
// decide must find nothing to do in a record that has its change already.
func swap[T any](
	ctx context.Context,
	l *Ledger,
	key string,
	current T,
	read func(context.Context) (T, error),
	decide func(T) (T, *Write, error),
) (T, error) {
	var none T
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for try := 1; ; try++ {
		next, w, err := decide(current)
		if w == nil {
			return next, err
		}
		failure := l.write(ctx, *w)
		if failure == nil {
			return next, nil
		}

		// The caller may have given up, but the write may still have gone through.
		lookCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookBack)
		current, err = read(lookCtx)
		cancel()
		if Final(err) {
			return none, err
		}
		if err != nil {
			return none, unconfirmed(key, failure)
		}
		mayRetry := errors.Is(failure, ErrConflict) && ctx.Err() == nil
		if !mayRetry {
			next, w, err := decide(current)
			if w != nil {
				return none, unconfirmed(key, failure)
			}
			return next, err
		}
		time.Sleep(jitter(try))
	}
}

// jitter returns a pause that keeps writers who conflict again and again from staying in step.
func jitter(try int) time.Duration {
	if try == 1 {
		return 0
	}
	longest := min(time.Duration(try)*time.Millisecond, 50*time.Millisecond)
	return rand.N(longest) //nolint:gosec // Jitter is no secret.
}

func (l *Ledger) write(ctx context.Context, w Write) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return l.Store.Write(ctx, w)
}

func unconfirmed(key string, cause error) error {
	return fmt.Errorf("the ledger did not confirm the write to %s; read it before trying again: %w", key, cause)
}
