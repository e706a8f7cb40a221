// Package standin plays, on loopback, the three things around a gateway that
// would need an account: the model, Telegram's API and Slack's.
package standin

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// waitTimeout bounds a wait for something that should happen. It is generous
// because a gateway on a busy machine is slow, and a passing test never uses it up.
const waitTimeout = 2 * time.Minute

// Until waits for a condition, and otherwise names what did not happen.
func Until(ctx context.Context, what string, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for !holds() {
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w", what, ctx.Err())
		case <-time.After(25 * time.Millisecond):
		}
	}
	return nil
}

// Journal is what a stand-in has received, in order.
type Journal[T any] struct {
	mu      sync.Mutex
	entries []T
}

func (j *Journal[T]) add(entry T) (count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, entry)
	return len(j.entries)
}

// All returns the entries that match.
func (j *Journal[T]) All(match func(T) bool) []T {
	j.mu.Lock()
	entries := slices.Clone(j.entries)
	j.mu.Unlock()
	return slices.DeleteFunc(entries, func(entry T) bool { return !match(entry) })
}

// Wait returns the first entry that matches, past or to come.
func (j *Journal[T]) Wait(ctx context.Context, what string, match func(T) bool) (first T, err error) {
	err = Until(ctx, what, func() bool {
		found := j.All(match)
		if len(found) == 0 {
			return false
		}
		first = found[0]
		return true
	})
	return first, err
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // The gateway hung up; nobody is left to tell.
}
