// Package panics turns a panic into an error, so that a bug in one piece of work does not end the plugin.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrPanic marks the error of work that has panicked.
var ErrPanic = errors.New("a bug in the plugin")

// Catch runs some work, and returns its error. If the work panics, Catch logs the panic with its stack and returns
// an ErrPanic. It does not cover goroutines that the work starts.
func Catch(log *slog.Logger, name string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("recovered from a panic", "in", name, "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%w: %s panicked: %v", ErrPanic, name, cause)
		}
	}()
	return work()
}
