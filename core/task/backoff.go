package task

import "time"

// Backoff is a wait that doubles with each try, from First up to Max.
type Backoff struct{ First, Max time.Duration }

// After returns the wait after the given try, counted from 1.
func (b Backoff) After(try int) time.Duration {
	wait := b.First
	for ; try > 1 && wait < b.Max; try-- {
		wait *= 2
	}
	return min(wait, b.Max)
}
