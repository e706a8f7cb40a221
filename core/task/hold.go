package task

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// Hold is something that keeps a task from going on, without blocking it.
type Hold struct {
	// Kind and Cause tell one hold from another, so that each is told once. Most kinds have only one cause.
	Kind  HoldKind `json:"kind"`
	Cause string   `json:"cause,omitempty"`
	// Reason says what is wrong and what to do, in our words.
	Reason string `json:"reason"`
	// Words are someone else's that go with it: the end of a reply, or of a command's output.
	Words string `json:"words,omitempty"`
	// Hosts are those that the network has refused, if that may be the cause.
	Hosts []string `json:"hosts,omitempty"`
}

// HoldKind is the kind of a hold. Trouble with a repository has kinds of its own.
type HoldKind string

// The kinds of hold.
const (
	Quiet       HoldKind = "quiet"        // the worker stopped without shipping or blocking
	Unclaimed   HoldKind = "unclaimed"    // no worker service has taken the task
	Unavailable HoldKind = "unavailable"  // the gateway or the model takes no runs
	RateLimit   HoldKind = "rate limit"   // its run is waiting for the model's limit to end
	Silent      HoldKind = "silent"       // its run gives no sign of life
	DayLimit    HoldKind = "day limit"    // the gateway's budget for the day is spent
	DeadEnd     HoldKind = "dead end"     // a task that it waits for will never finish
	AwaitedGone HoldKind = "awaited gone" // work that it came after has left the branch
	FolderKept  HoldKind = "folder kept"  // it has ended, and its folder has files that no branch does
	NotLanded   HoldKind = "not landed"   // something else has marked it merged
	Overtaken   HoldKind = "overtaken"    // its branch moves faster than the checks run
	Unfit       HoldKind = "unfit"        // its agent is set up so that it cannot do the job
	NoProject   HoldKind = "no project"   // the gateway knows no repository for its project
	GitFails    HoldKind = "git fails"    // its repository could not be used, for no known cause
	Bug         HoldKind = "bug"          // a step has panicked
)

// incidental matches what differs between two tellings of one failure: ids, numbers, and the names of temporary files.
var incidental = regexp.MustCompile(`\b[0-9a-f]{7,}\b|\d+|\btmp_\w+`)

// CauseOf returns the Cause of a hold that some words describe.
func CauseOf(words string) string { return text.Line(incidental.ReplaceAllString(words, "#"), 300) }

// Same reports whether another hold, if there is one, has the same kind and cause.
func (h Hold) Same(other *Hold) bool {
	return other != nil && other.Kind == h.Kind && other.Cause == h.Cause
}

// heldBy reports whether the task is under a hold of some kind.
func (t *Task) heldBy(kind HoldKind) bool { return t.State.Hold != nil && t.State.Hold.Kind == kind }

// Held puts the task under a hold, unless it is under the same already. With tell, its conversation gets a notice.
func Held(h Hold, tell bool) Event {
	const maxWords = 3000
	h.Reason = text.Head(h.Reason, maxWords)
	h.Words = text.Tail(h.Words, maxWords)
	return event(func(t Task, op string, now time.Time) (Task, error) {
		if h.Same(t.State.Hold) {
			return t, nil
		}
		t.State.Hold = &h
		t.remember(h.Hosts)
		return t.log(Entry{Op: op, Action: Stall, By: ServiceName, Note: fitNote(h.Reason), Told: tell}, now)
	})
}

// LiftHold removes the task's hold, if it has one.
func LiftHold() Event {
	return edit(func(t *Task, _ time.Time) bool {
		was := t.State.Hold
		t.State.Hold = nil
		return was != nil
	})
}

// LiftHoldOf removes the task's hold, if it is of some kind.
func LiftHoldOf(kind HoldKind) Event {
	return LiftHold().If(func(t *Task) bool { return t.heldBy(kind) })
}

// WentQuiet returns the hold on a task whose worker has nothing more to do, and has neither shipped nor blocked.
// known says whether the end of its run was seen.
func WentQuiet(t *Task, lastWords string, cutOff, known bool) Hold {
	ending := "It said nothing."
	switch {
	case cutOff:
		ending = "Its reply was cut off at the model's output limit, and ended:"
	case lastWords != "":
		ending = "Its reply ended:"
	case !known:
		ending = ""
	}
	const format = "%s stopped without shipping or blocking. To wake it: /fleetmind answer %s and your words. %s"
	reason := fmt.Sprintf(format, text.Name(t.Worker), t.ID, ending)
	return Hold{Kind: Quiet, Reason: strings.TrimSpace(reason), Words: text.Tail(lastWords, MaxLastWords)}
}

// MaxLastWords is how much of a quiet agent's reply the conversation is shown, from its end.
const MaxLastWords = 1500

// unclaimedAfter is how long a task may go unclaimed before its conversation is told.
const unclaimedAfter = 10 * time.Minute

// NobodyClaims holds a task that no worker service has taken for a while. nearest is the worker that was most likely
// meant.
func NobodyClaims(nearest string) Event {
	return event(func(t Task, op string, now time.Time) (Task, error) {
		overlooked := t.Stage() == StageQueued && now.Sub(t.Touched()) >= unclaimedAfter
		if !overlooked || t.State.Hold != nil || t.Stale(now) {
			return t, nil
		}
		const format = "Nobody has claimed it in 10 minutes. " +
			"Check that a gateway serves the worker %q, or use /fleetmind reassign %s %s"
		hold := Hold{Kind: Unclaimed, Reason: fmt.Sprintf(format, t.Worker, t.ID, nearest)}
		return Held(hold, true).apply(t, op, now)
	})
}
