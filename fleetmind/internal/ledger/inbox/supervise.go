package inbox

import (
	"context"
	"log/slog"
	"time"

	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/panics"
)

// The pause after a panic doubles from firstPause to longestPause, so that a loop which always panics does not
// flood the log.
const (
	firstPause   = time.Second
	longestPause = time.Minute
)

// Supervise runs a service's loop until it returns. If the loop panics, Supervise logs the panic with its stack
// and, unless ctx has ended, starts the loop again after a pause. It does not cover goroutines that the loop starts.
func Supervise(ctx context.Context, log *slog.Logger, name string, serve func(context.Context)) {
	pause := firstPause
	for {
		started := time.Now()
		err := Guard(log, name, func() { serve(ctx) })
		if err == nil {
			return
		}
		if time.Since(started) > longestPause {
			pause = firstPause
		}
		if !Sleep(ctx, pause) {
			return
		}
		pause = min(2*pause, longestPause)
	}
}

// Guard is panics.Catch for work that returns no error.
func Guard(log *slog.Logger, name string, work func()) error {
	return panics.Catch(log, name, func() error {
		work()
		return nil
	})
}
