package dispatch

import (
	"context"
	"time"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger/inbox"
)

// lease claims the task for the job, and reports whether the job has it.
func (j *Job) lease(ctx context.Context, h Handler) bool {
	seen := j.Latest()
	var lastActive time.Time
	if claim := seen.State.Claim; claim != nil && claim.Settled() && h.LastActive != nil {
		lastActive = h.LastActive(ctx, &seen)
	}
	t, err := j.update(ctx, j.Run.ID, j.Run.Take(lastActive))
	j.Task = t
	if err == nil {
		if t.BlockCause() == task.ByFailure {
			j.log().Warn("blocked a task", "reason", t.BlockedReason)
		}
		return j.Run.Holds(&t)
	}
	if ctx.Err() != nil {
		return false
	}
	j.log().Warn("could not claim a task", "error", err)
	if !ledger.Final(err) {
		inbox.Sleep(ctx, j.Run.Backoff.First) // Keep the slot, so that a failing ledger is not hammered.
	}
	return false
}

// keepLease renews the lease, sooner if the run's trail has grown.
// Between renewals it looks whether another process has moved the task.
func (j *Job) keepLease(ctx context.Context) {
	l := j.dispatcher.ledger
	renewEvery := j.Run.Lease / 3
	renewed := time.Now()
	for inbox.Sleep(ctx, min(j.dispatcher.WatchEvery, renewEvery)) {
		if time.Since(renewed) < renewEvery && !j.trailHasGrown() {
			if t, err := l.Get(ctx, j.slot.taskID); err == nil {
				j.see(t)
			}
			continue
		}
		renewed = time.Now()
		_, err := j.update(ctx, l.NewID(), j.Run.Renew())
		if ledger.Final(err) {
			j.cancel(ErrMoved)
		}
	}
}

func (j *Job) trailHasGrown() bool {
	_, trail := j.noted()
	latest := j.Latest()
	return trail.Changes(&latest, j.dispatcher.ledger.Now())
}
