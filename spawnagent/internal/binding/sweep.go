package binding

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

// Sessions answers a sweep's questions about the host's sessions.
type Sessions struct {
	Lookup Lookup
	// Children gives the keys of a session's children.
	Children func(ctx context.Context, parent string) ([]string, error)
	// Gone gives those of the keys whose sessions are certain not to exist.
	Gone func(ctx context.Context, keys []string) ([]string, error)
}

// Sweep removes the intents that have expired, and the bindings whose session is
// gone. It leaves what it cannot read or cannot ask about.
func (s *Store) Sweep(ctx context.Context, sessions Sessions) (err error) {
	for path, intent := range s.readable("intents") {
		// No child that is created from now on can take it.
		if info, statErr := os.Stat(
			path,
		); statErr == nil && time.Since(storedAt(intent, info)) > IntentLife &&
			!s.inFlight(path) {
			err = errors.Join(err, s.expire(ctx, path, intent.Parent, sessions))
		}
	}
	var keys []string
	for _, binding := range s.readable("bindings") {
		keys = append(keys, binding.SessionKey)
	}
	if keys == nil {
		return err
	}
	gone, goneErr := sessions.Gone(ctx, keys)
	for _, key := range gone {
		err = errors.Join(err, s.Drop(key))
	}
	return errors.Join(err, goneErr)
}

// storedAt falls back on the file's time for an intent that has none of its own.
func storedAt(intent record, info os.FileInfo) time.Time {
	if intent.At.IsZero() {
		return info.ModTime()
	}
	return intent.At
}

// expire first binds the parent's children, as one may have been created in time and not have run yet.
func (s *Store) expire(ctx context.Context, path, parent string, sessions Sessions) error {
	children, err := sessions.Children(ctx, parent)
	if err != nil {
		return err
	}
	for _, child := range children {
		if _, err := s.Limits(ctx, child, sessions.Lookup); err != nil {
			return err
		}
		if _, known, err := s.stored(child); !known {
			return err // A spawn in flight keeps it undecided, until a later sweep.
		}
	}
	return unlessMissing(os.Remove(path))
}

// readable yields the files of a kind that can be read, by path.
func (s *Store) readable(kind string) func(yield func(string, record) bool) {
	return func(yield func(string, record) bool) {
		entries, _ := os.ReadDir(filepath.Join(s.dir, kind)) // Check reports what is unreadable.
		for _, entry := range entries {
			path := filepath.Join(s.dir, kind, entry.Name())
			if r, err := load(path); err == nil && filepath.Ext(path) == ".json" && !yield(path, r) {
				return
			}
		}
	}
}
