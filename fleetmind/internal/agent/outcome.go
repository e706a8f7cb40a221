package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/runtimes"
	"github.com/clawcrew/clawcrew/core/text"
)

// Ending is how a run came to an end.
type Ending int

// The endings.
const (
	Replied     Ending = iota // the agent and its children have nothing more to do
	Failed                    // in a way that may be the task's fault
	Unavailable               // the gateway or the model takes no runs
	Unfit                     // the agent is set up in a way that we cannot work with
	OverBudget                // the budget of the task or of its plan is spent
	OverDay                   // the gateway's budget for the day is spent
	Paused                    // a person has paused the gateway
	Stopped                   // its context ended with a cause
	Detached                  // the service is stopping, and the turn goes on without it
)

// Outcome is the end of a run.
type Outcome struct {
	State
	Ending Ending
	// Problem tells a person why the run failed, or could not start. Nothing is decided by its words.
	Problem string
	// Cause is set when the ending is Unfit.
	Cause runtimes.Cause
	// TooLong says that it has Failed because its session is past the model's limit, and could not be compacted.
	TooLong bool
	// Reset is when a limit ends that has made the model Unavailable, if the provider has said.
	Reset time.Time
}

// UnfitFor returns the outcome for an agent that may not run a turn.
func UnfitFor(cause runtimes.Cause) Outcome {
	return Outcome{Ending: Unfit, Cause: cause, Problem: string(cause)}
}

// outcomeOf returns the outcome of a turn that has ended by itself.
func outcomeOf(s State) Outcome {
	s.Reply = unlessSilent(s.Reply)
	s.LastWords = unlessSilent(s.LastWords)
	if s.Status == StatusOK || s.CutOff {
		return Outcome{State: s, Ending: Replied}
	}
	problem := text.Line(cmp.Or(s.Error, "the host ended the run: "+string(s.Status)), 400)
	if isTooLong(s) {
		return Outcome{State: s, Ending: Failed, Problem: problem, TooLong: true}
	}
	if isOutage(s) {
		reset := resetIn(s.Error+"\n"+s.FailureWords, time.Now())
		return Outcome{State: s, Ending: Unavailable, Problem: problem, Reset: reset}
	}
	return Outcome{State: s, Ending: Failed, Problem: problem}
}

// unlessSilent returns "" for the host's word for silence.
func unlessSilent(reply string) string {
	if strings.TrimSpace(reply) == "NO_REPLY" {
		return ""
	}
	return reply
}

// isOutage reports whether a turn has failed in a way that no other prompt would escape.
func isOutage(s State) bool {
	if s.Status == StatusTimeout {
		return false // The turn ran for too long, which may be the task's fault.
	}
	if s.Failure != "" {
		return slices.Contains(outageClasses, s.Failure)
	}
	return s.Reloaded || outageWords.MatchString(s.Error)
}

// isTooLong reports whether a turn has failed because its session no longer fits the model.
func isTooLong(s State) bool {
	if slices.Contains(outageClasses, s.Failure) {
		return false
	}
	return s.Failure == "context_overflow" || tooLongWords.MatchString(s.Error)
}

// tooLongWords are those of the host and of Claude Code, which give no class when they find this by themselves.
var tooLongWords = regexp.MustCompile(`(?i)context overflow|auto-compaction (failed|timed out)|prompt is too long`)

// outageClasses lists the host's classes of failure that are outages.
var outageClasses = []string{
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

// outageWords finds an outage in an error's text. When the host refuses a run before any model is called,
// it gives no class, so its words are all there is to go by.
var outageWords = regexp.MustCompile(`(?i)drain|gateway (is )?(restart|shut|clos)|for restart|` +
	`billing|quota|rate.?limit|overloaded|cooldown|temporarily|no api key|unknown model|` +
	`connection (error|refused)|network|usage limit|hit your [\w -]*limit|` +
	`was (superseded|reloaded|not published)|has retired|(generation|runtime) retired|before admission|` +
	`ENOSPC|no space left|disk is full`)
