package task

import (
	"cmp"
	"fmt"
	"time"
)

// BlockCause is why a task is blocked, when it was not its worker that blocked it.
type BlockCause string

// The causes of a block.
const (
	ByWait    BlockCause = "wait"    // other tasks have yet to finish
	ByBudget  BlockCause = "budget"  // its tokens are spent
	ByRounds  BlockCause = "rounds"  // its work was turned down too often
	ByFailure BlockCause = "failure" // its worker cannot be run, or will not go on
)

func (c BlockCause) needsPerson() bool { return c == ByWait || c == ByBudget || c == ByRounds }

// Blocker is the cause of the block that was made at a time.
type Blocker struct {
	Cause BlockCause `json:"cause"`
	At    Stamp      `json:"at"`
}

// BlockCause returns why the service has blocked the task, or "" if it has not.
func (t *Task) BlockCause() BlockCause {
	if t.Status != Blocked || t.Blocker == nil || t.Blocker.At != t.BlockedAt {
		return ""
	}
	return t.Blocker.Cause
}

func (t *Task) block(cause BlockCause, reason string, now time.Time) {
	t.enter(Blocked)
	t.BlockedAt, t.BlockedReason, t.Blocker = At(now), reason, &Blocker{cause, At(now)}
	t.ShippedAt, t.SignedOffAt = "", ""
}

// BlockedBy returns the task blocked by the service, from whatever open status.
func (t Task) BlockedBy(cause BlockCause, reason, op string, now time.Time) (Task, error) {
	if _, done := t.Did(op); done || !t.Open() {
		return t, nil
	}
	t.block(cause, reason, now)
	entry := Entry{Op: op, Action: Block, By: ServiceName, Note: reason}
	t.wakePM(&entry)
	return t.log(entry, now)
}

// checkOverride refuses to undo a block that is not the mover's to undo.
func (t *Task) checkOverride(m *Move) error {
	switch cause := t.BlockCause(); {
	case m.Action != Unblock:
	case cause.needsPerson() && !m.byPerson:
		return refuse(NotAllowed, "task %s is held by its %s (%s), which only a person can override; ask them to use /fleetmind answer",
			t.ID, cause, Line(t.BlockedReason, 200))
	case cause == ByBudget && cmp.Or(m.MaxTokens, t.MaxTokens) <= t.Tokens():
		return refuse(BadInput, "task %s has spent %s, so it needs a higher budget to go on: `/fleetmind answer %[1]s maxTokens=%[3]d`, or --max-tokens on the command line",
			t.ID, Count(t.Tokens(), "token"), 2*t.Tokens())
	}
	return nil
}

// Hold is something that keeps a task from going on, without blocking it.
type Hold struct {
	// Kind tells one hold from another, so that each is told once.
	Kind HoldKind `json:"kind"`
	// Reason says what is wrong and what to do, in our words.
	Reason string `json:"reason"`
	// Words are someone else's that go with it: the end of a reply, or of a command's output.
	Words string `json:"words,omitempty"`
	// Basis is how the task stood. Any move voids the hold, by changing that.
	Basis string `json:"basis"`
}

// HoldKind is the kind of a hold. Trouble with a repository has kinds of its own.
type HoldKind string

// The kinds of hold.
const (
	Quiet       HoldKind = "quiet"        // the worker stopped without shipping or blocking
	Unclaimed   HoldKind = "unclaimed"    // no worker service has taken the task
	Unavailable HoldKind = "unavailable"  // the gateway or the model takes no runs
	DayLimit    HoldKind = "day limit"    // the gateway's tokens for the day are spent
	DeadEnd     HoldKind = "dead end"     // a task that it waits for will never finish
	AwaitedGone HoldKind = "awaited gone" // work that it came after has left the branch
	FolderKept  HoldKind = "folder kept"  // it has ended, and its folder has files that no branch does
	NotLanded   HoldKind = "not landed"   // something else has marked it merged
)

// LiveHold returns what holds the task up, if anything does.
func (t *Task) LiveHold() *Hold {
	if t.Hold == nil || t.Hold.Basis != t.holdBasis() {
		return nil
	}
	return t.Hold
}

func (t *Task) holdBasis() string { return fmt.Sprint(t.Status, "|", t.basis()) }

// Held returns the task under a hold, unless it is under one of that kind. With
// tell, its conversation gets a notice.
func (t Task) Held(h Hold, tell bool, op string, now time.Time) (Task, error) {
	const maxWords = 3000
	if held := t.LiveHold(); held != nil && held.Kind == h.Kind {
		return t, nil
	}
	h.Reason, h.Words, h.Basis = clip(h.Reason, maxWords), Tail(h.Words, maxWords), t.holdBasis()
	t.Hold = &h
	return t.log(Entry{Op: op, Action: Stall, By: ServiceName, Note: clip(h.Reason, maxNote-len(ellipsis)), Told: tell}, now)
}

// Unheld returns the task with nothing holding it up.
func (t Task) Unheld() Task {
	if t.Hold != nil {
		t.Hold = nil
		t.revise()
	}
	return t
}
