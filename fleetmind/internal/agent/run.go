package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// Request is a turn, and how it bears on its task.
type Request struct {
	Turn
	Project string
	// Timeout bounds the turn itself. With 0, the host's own limit holds.
	Timeout time.Duration
	// Progress is given each state, and says how the task then stands.
	Progress func(State) Standing
	// Dismissed says whether the agent is off the task for good.
	Dismissed func() bool
}

// Standing is what a run needs to know of its task.
type Standing struct {
	// Left is what the task may still take, unless it is Spent.
	Left  budget.Budget
	Spent bool
	// Unread is what a person has written to the agent.
	Unread string
	// Finished says that the agent has made its move, so nobody waits for its background commands.
	Finished bool
}

// Runner runs every turn that the service starts, within the gateway's limits.
type Runner struct {
	Host   Host
	Dir    local.Dir
	Meter  *local.Meter
	PerDay budget.Budget
	Log    *slog.Logger
}

const (
	// watchFor is the longest that a pause, a limit or an answer goes unnoticed.
	watchFor = 500 * time.Millisecond
	// stopWithin bounds the wait for turns that have been told to stop. Their tools are refused meanwhile.
	stopWithin = time.Minute
)

// Barred returns Paused or OverDay if no run may start now.
func (r *Runner) Barred() (Ending, bool) {
	if r.Dir.Paused() {
		return Paused, true
	}
	return OverDay, r.PerDay.SpentBy(r.Meter.Today(time.Now()))
}

// Run starts or joins a turn, and returns when it and all its descendants have
// ended or have been stopped. Call Release once the outcome is recorded.
func (r *Runner) Run(ctx context.Context, req Request) Outcome {
	leftToday := r.PerDay.Remaining(r.Meter.Today(time.Now()))
	req.Left = req.Progress(State{}).Left.Tighter(leftToday)
	state, err := r.Host.Begin(context.WithoutCancel(ctx), req.Turn)
	if err != nil {
		return hostFailed(ctx, state, err)
	}
	for {
		standing := r.record(req, state)
		if isServiceStopping(ctx) {
			return Outcome{State: state, Ending: Detached}
		}
		if outcome, mustStop := r.reasonToStop(ctx, req, state, standing); mustStop {
			return r.stopWith(ctx, req, outcome)
		}
		if state.Done {
			return outcomeOf(state)
		}
		next, err := r.Host.Watch(ctx, req.Key, state.Version, watchFor, standing.Unread)
		if err == nil {
			state = next
			continue
		}
		// If it was the context that ended the watch, the next round deals with that.
		if ctx.Err() == nil {
			return hostFailed(ctx, state, err)
		}
	}
}

// isServiceStopping tells the end of the service from the end of one run, whose context has a cause of its own.
func isServiceStopping(ctx context.Context) bool {
	return errors.Is(context.Cause(ctx), context.Canceled)
}

// hostFailed returns the outcome of a run for which a call to the host has failed.
func hostFailed(ctx context.Context, last State, err error) Outcome {
	if isServiceStopping(ctx) {
		return Outcome{State: last, Ending: Detached}
	}
	return outcomeOf(State{Status: StatusError, Error: err.Error()})
}

// record counts what a turn has spent, for the day and for its task.
func (r *Runner) record(req Request, state State) Standing {
	r.Meter.Count(req.Project, state.Reading, time.Now())
	return req.Progress(state)
}

// reasonToStop returns the outcome with which a turn must be stopped, if any. The first reason that holds wins.
func (r *Runner) reasonToStop(ctx context.Context, req Request, state State, standing Standing) (Outcome, bool) {
	bar, barred := r.Barred()
	overdue := req.Timeout > 0 && state.RunningMS > req.Timeout.Milliseconds()
	switch {
	case ctx.Err() != nil:
		return Outcome{Ending: Stopped}, true
	case standing.Spent:
		return Outcome{Ending: OverBudget}, true
	case state.Status == StatusUnfit:
		return UnfitFor(runtimes.Cause(state.Error)), true
	case state.Waiting && standing.Finished:
		return Outcome{Ending: Replied}, true
	case state.Done && !state.Stopped: // It has ended by itself, so a pause or a time limit comes too late.
		return Outcome{}, false
	case barred:
		return Outcome{Ending: bar}, true
	case state.Stopped: // The host has stopped it at a limit that has since been raised.
		return Outcome{Ending: Paused}, true
	case overdue:
		return Outcome{Ending: Failed, Problem: fmt.Sprintf("the run passed its limit of %s", req.Timeout)}, true
	}
	return Outcome{}, false
}

// stopWith stops a turn, and returns the outcome with the turn's last state in it.
func (r *Runner) stopWith(ctx context.Context, req Request, outcome Outcome) Outcome {
	closeSession := outcome.Ending == OverBudget || req.isDismissed()
	outcome.State = r.Stop(ctx, req.Key, closeSession)
	r.record(req, outcome.State)
	return outcome
}

func (req Request) isDismissed() bool { return req.Dismissed != nil && req.Dismissed() }

// Stop stops a turn and its descendants, and waits until they have.
func (r *Runner) Stop(ctx context.Context, key string, closeSession bool) State {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	last, err := r.stopUntilDone(ctx, key, closeSession)
	if err != nil {
		r.Log.Warn("could not see a run stop", "run", key, "error", err)
	}
	return last
}

// stopUntilDone returns the last state that it saw, even with an error.
func (r *Runner) stopUntilDone(ctx context.Context, key string, closeSession bool) (last State, _ error) {
	for !last.Done {
		// A turn that is between two models cannot be stopped, so ask each time.
		state, err := r.Host.Stop(ctx, key, closeSession)
		if err != nil {
			return last, err
		}
		if state.Done {
			return state, nil
		}
		last, err = r.Host.Watch(ctx, key, state.Version, watchFor, "")
		if err != nil {
			return state, err
		}
	}
	return last, nil
}

// Release saves the day's count, and lets the host forget a turn.
func (r *Runner) Release(ctx context.Context, key string) {
	// A count that cannot be saved stays in the meter for the next save, so the turn can go all the same.
	saveErr := r.Meter.Save(time.Now())
	releaseErr := r.Host.Release(context.WithoutCancel(ctx), key)
	if err := errors.Join(saveErr, releaseErr); err != nil && ctx.Err() == nil {
		r.Log.Warn("could not close a run's account", "run", key, "error", err)
	}
}
