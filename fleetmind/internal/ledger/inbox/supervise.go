package inbox

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"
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

// Guard runs one piece of work. If the work panics, Guard logs the panic with its stack and returns it as an
// error, so that the caller can go on to the next piece.
func Guard(log *slog.Logger, name string, work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("recovered from a panic", "in", name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s panicked: %v", name, cause)
		}
	}()
	work()
	return nil
}
