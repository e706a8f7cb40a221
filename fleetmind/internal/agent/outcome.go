package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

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
	if isOutage(s) {
		return Outcome{State: s, Ending: Unavailable, Problem: problem}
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
	return outageWords.MatchString(s.Error)
}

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
	`connection (error|refused)|network`)
