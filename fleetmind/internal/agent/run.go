package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/config/local"
)

// Ending is how a run came to an end.
type Ending int

// The endings.
const (
	Replied     Ending = iota // the agent and its children have nothing more to do
	Failed                    // in a way that may be the task's fault
	Unavailable               // the gateway or the model takes no runs
	Unfit                     // the agent is set up in a way that we cannot work with, which Problem names
	OverBudget                // the task's budget is spent, or its plan's
	OverDay                   // the gateway's is
	Paused
	Stopped // its context ended with a cause
	Left    // the service is stopping, and the turn goes on without it
)

// Outcome is the end of a run.
type Outcome struct {
	State
	Ending Ending
	// Problem says why it failed, or could not be had.
	Problem string
}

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
	// Finished says that the agent has made its move, so that no command of its is waited for.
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
	req.Left = req.Progress(State{}).Left.Tighter(r.PerDay.Remaining(r.Meter.Today(time.Now())))
	s, err := r.Host.Begin(context.WithoutCancel(ctx), req.Turn)
	for err == nil {
		r.Meter.Count(req.Project, s.Reading, time.Now())
		now := req.Progress(s)
		ending, barred := r.Barred()
		switch {
		case errors.Is(context.Cause(ctx), context.Canceled):
			return Outcome{State: s, Ending: Left}
		case ctx.Err() != nil:
			return r.stop(ctx, req, Stopped, "")
		case now.Spent:
			return r.stop(ctx, req, OverBudget, "")
		case s.Status == "unfit":
			return r.stop(ctx, req, Unfit, s.Error)
		case s.Waiting && now.Finished:
			return r.stop(ctx, req, Replied, "")
		case s.Done && !s.Stopped:
			return outcomeOf(s)
		case barred:
			return r.stop(ctx, req, ending, "")
		case s.Stopped: // at a limit that has since been raised
			return r.stop(ctx, req, Paused, "")
		case req.Timeout > 0 && s.RunningMS > req.Timeout.Milliseconds():
			return r.stop(ctx, req, Failed, fmt.Sprintf("the run passed its limit of %s", req.Timeout))
		}
		var next State
		if next, err = r.Host.Watch(ctx, req.Key, s.Version, watchFor, now.Unread); err == nil {
			s = next
		} else if ctx.Err() != nil {
			err = nil
		}
	}
	if errors.Is(context.Cause(ctx), context.Canceled) {
		return Outcome{State: s, Ending: Left}
	}
	return outcomeOf(State{Status: "error", Error: err.Error()})
}

func (r *Runner) stop(ctx context.Context, req Request, ending Ending, problem string) Outcome {
	s := r.Stop(ctx, req.Key, ending == OverBudget || req.Dismissed != nil && req.Dismissed())
	r.Meter.Count(req.Project, s.Reading, time.Now())
	req.Progress(s)
	return Outcome{s, ending, problem}
}

// Stop stops a turn and its descendants, and waits until they have.
func (r *Runner) Stop(ctx context.Context, key string, closeSession bool) State {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	defer cancel()
	var last State
	for {
		// A turn that is between two models cannot be stopped, so ask each time.
		s, err := r.Host.Stop(ctx, key, closeSession)
		if err == nil && !s.Done {
			last = s
			s, err = r.Host.Watch(ctx, key, s.Version, watchFor, "")
		}
		if err != nil {
			r.Log.Warn("could not see a run stop", "run", key, "error", err)
			return last
		}
		if last = s; s.Done {
			return s
		}
	}
}

// Release lets the host forget a turn, and saves the day's count.
func (r *Runner) Release(ctx context.Context, key string) {
	if err := cmp.Or(
		r.Meter.Save(time.Now()),
		r.Host.Release(context.WithoutCancel(ctx), key),
	); err != nil &&
		ctx.Err() == nil {
		r.Log.Warn("could not close a run's account", "run", key, "error", err)
	}
}

// outages are the host's classes of failure that no other prompt would escape.
var outages = []string{
	"auth",
	"auth_permanent",
	"billing",
	"rate_limit",
	"overloaded",
	"server_error",
	"timeout",
	"tls_certificate",
	"model_not_found",
}

// outageWords finds the same where the host gives no class: it refuses a run before any model is called.
var outageWords = regexp.MustCompile(
	`(?i)drain|gateway (is )?(restart|shut|clos)|for restart|billing|quota|rate.?limit|overloaded|cooldown|temporarily|no api key|unknown model|connection (error|refused)|network`,
)

func outcomeOf(s State) Outcome {
	for _, words := range []*string{&s.Reply, &s.LastWords} {
		if strings.TrimSpace(*words) == "NO_REPLY" { // The host's word for silence.
			*words = ""
		}
	}
	problem := text.Line(cmp.Or(s.Error, "the host ended the run: "+s.Status), 400)
	switch {
	case s.Status == "ok", s.CutOff:
		return Outcome{State: s, Ending: Replied}
	case s.Status == "timeout": // The host's own time limit.
	case slices.Contains(outages, s.Failure), s.Failure == "" && outageWords.MatchString(s.Error):
		return Outcome{s, Unavailable, problem}
	}
	return Outcome{s, Failed, problem}
}
