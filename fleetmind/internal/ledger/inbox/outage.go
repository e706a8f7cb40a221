package inbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

// Outage logs when the ledger fails and when it is back, and not each time between.
type Outage struct {
	mu   sync.Mutex
	told time.Time
}

// Note records how a use of the ledger went.
func (o *Outage) Note(ctx context.Context, log *slog.Logger, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case ctx.Err() != nil, ledger.Final(err), errors.Is(err, panics.ErrPanic): // None says whether the ledger answers.
	case err == nil && !o.told.IsZero():
		o.told = time.Time{}
		log.Info("the ledger answers again")
	case err != nil && time.Since(o.told) > 5*time.Minute:
		o.told = time.Now()
		log.Warn("the ledger is out of reach; trying again", "error", err)
	}
}

// Retry repeats a write that records something done in the world, until it
// holds. It gets one try even if ctx has ended, so a shutdown causes no repeat.
func Retry(ctx context.Context, wait time.Duration, write func(context.Context) error) error {
	for {
		err := write(context.WithoutCancel(ctx))
		if err == nil || ledger.Final(err) {
			return err
		}
		if !Sleep(ctx, wait) {
			return err
		}
	}
}

// Sleep waits, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
