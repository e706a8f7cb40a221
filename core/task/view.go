package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/text"
)

// Need is what a task needs of a person.
type Need string

// The needs, most welcome first.
const (
	NeedsStart   Need = "start"
	NeedsSignoff Need = "sign-off"
	NeedsAnswer  Need = "question"
	NeedsHelp    Need = "stalled"
	NeedsBudget  Need = "budget"
)

// Needs returns them all, in that order.
func Needs() []Need { return []Need{NeedsStart, NeedsSignoff, NeedsAnswer, NeedsHelp, NeedsBudget} }

// View is a task in words, for tools, chats, the command line and the board alike.
type View struct {
	Stage Stage
	// Need is "" for a task that needs no person.
	Need Need
	// Reason says why it stands there. It may hold a worker's words.
	Reason string
	// Command is the chat command that meets the need.
	Command string
}

// overdue is how long a step that was begun may lie past its lease before it counts as stalled.
const overdue = 10 * time.Minute

// View says where the task stands, and what it needs of a person.
func (t *Task) View(now time.Time) View {
	switch {
	case t.Stage() == StageNotLanded:
		return t.needs(NeedsHelp, "Another tool marked it merged, and its work did not land.", "show "+t.ID)
	case t.Stage() == StageUndone:
		return t.needsNobody("Its work is gone: " + t.Revert.String() + ".")
	case !t.Open():
		return t.needsNobody("")
	case t.State.Hold != nil:
		return t.viewOfHold(t.State.Hold)
	case t.Stage() == StageBlocked || t.Waiting():
		return t.viewOfBlock()
	case t.Stage() == StageSignoff:
		return t.needs(NeedsSignoff, t.SignoffReasons(proof.MaxListed), "signoff "+t.ID)
	}
	return t.viewOfProgress(now)
}

func (t *Task) needs(need Need, reason, command string) View {
	return View{Stage: t.Stage(), Need: need, Reason: reason, Command: "/fleetmind " + command}
}

func (t *Task) needsAnswer(need Need, reason string) View {
	return t.needs(need, reason, "answer "+t.ID+" …")
}

func (t *Task) needsNobody(reason string) View { return View{Stage: t.Stage(), Reason: reason} }

const stoppedShort = "The worker stopped without shipping."

func (t *Task) viewOfHold(hold *Hold) View {
	if len(hold.Hosts) > 0 {
		return t.needs(NeedsHelp, hold.Reason, "allow "+t.ID+" HOST")
	}
	switch hold.Kind {
	case Quiet:
		return t.needsAnswer(NeedsHelp, strings.TrimSpace(stoppedShort+" "+text.Tail(hold.Words, 300)))
	case AwaitedGone:
		return t.needsAnswer(NeedsHelp, hold.Reason)
	case DayLimit:
		return t.needs(NeedsBudget, hold.Reason, "show "+t.ID)
	default:
		return t.needs(NeedsHelp, hold.Reason, "show "+t.ID)
	}
}

func (t *Task) viewOfBlock() View {
	switch t.BlockCause() {
	case "": // Its worker has blocked it.
		return t.needsAnswer(NeedsAnswer, cmp.Or(t.BlockedReason, "No reason was given."))
	case ByStart:
		if t.State.Paused.Shown != "" { // One task speaks for its plan.
			return t.needs(NeedsStart, "Its plan waits for you: /fleetmind show "+t.Plan, "start "+t.Plan)
		}
		return t.needsNobody("It waits for a person to start " + t.Plan + ".")
	case ByWait:
		return t.needsNobody("It waits for " + strings.Join(t.After, ", ") + ".")
	case ByBudget:
		return t.needs(NeedsBudget, t.BlockedReason, t.raiseCommand())
	default:
		return t.needsAnswer(NeedsHelp, t.BlockedReason)
	}
}

// viewOfProgress is for a task that should go on by itself.
func (t *Task) viewOfProgress(now time.Time) View {
	claim := t.State.Claim
	reassign := "reassign " + t.ID + " " + t.Worker
	conflicts := t.Conflicts()
	switch {
	case t.Stalled():
		return t.needsAnswer(NeedsHelp, stoppedShort)
	case t.Stale(now) && !t.Finished():
		return t.needs(NeedsHelp, "Nobody has touched it for 7 days.", reassign)
	case claim == nil:
		return t.needsNobody("")
	case claim.Running() && now.Sub(t.Due()) > overdue:
		return t.needs(NeedsHelp, "The gateway that has it has gone silent.", reassign)
	case t.Stage() == StageWorking && claim.Runs == 0 && len(conflicts) > 0:
		files := text.Some(conflicts, len(conflicts), 3)
		return t.needsNobody("It waits for its turn to resolve a conflict in " + files + ".")
	case t.Stage() == StageWorking && claim.Cause == Rework:
		return t.needsNobody("Sent back: " + t.ReworkReason)
	}
	return t.needsNobody("")
}

// NeedsPersonFrom returns when the task, left as it is, starts to need a person, or the zero time if it never will.
func (t *Task) NeedsPersonFrom() time.Time {
	// Only at these moments can time alone change the task's View.
	always := time.Unix(0, 0)
	turnsOverdue := t.Due().Add(overdue + time.Millisecond)
	turnsStale := t.lastAlive().Add(StaleAfter + time.Millisecond)
	moments := []time.Time{always, turnsOverdue, turnsStale}
	slices.SortFunc(moments, time.Time.Compare)
	for _, at := range moments {
		if !at.Before(always) && t.View(at).Need != "" {
			return at
		}
	}
	return time.Time{}
}

// WhyPerson lists all that a person should know before signing off.
func (t *Task) WhyPerson() (reasons []string) {
	c := t.Change
	if c == nil || c.Proof == nil {
		return nil
	}
	return append(c.Proof.Reasons(), c.Doubts()...)
}

// Doubts says which gates gave no verdict on the change.
func (c *Change) Doubts() (reasons []string) {
	for _, r := range c.Results {
		if !r.doubts() {
			continue
		}
		who := "The gate " + string(r.Gate)
		if r.Gate == StepReview {
			who = "The reviewer"
		}
		reasons = append(reasons, who+" gave no verdict.")
	}
	return reasons
}

// SignoffReasons returns the first few of WhyPerson on a line each, and says how many more there are.
func (t *Task) SignoffReasons(few int) string {
	reasons := t.WhyPerson()
	if more := len(reasons) - few; more > 0 {
		rest := fmt.Sprintf("And %s more: /fleetmind show %s", text.Count(more, "reason"), t.ID)
		reasons = append(reasons[:few], rest)
	}
	return strings.Join(reasons, "\n")
}
