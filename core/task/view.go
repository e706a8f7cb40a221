package task

import (
	"cmp"
	"fmt"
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

// View words the task.
func (t *Task) View(now time.Time) View {
	v := View{Stage: t.Stage()}
	needs := func(need Need, reason, command string) View {
		return View{v.Stage, need, reason, "/fleetmind " + strings.ReplaceAll(command, "ID", t.ID)}
	}
	switch h, c, cause := t.State.Hold, t.State.Claim, t.BlockCause(); {
	case v.Stage == StageNotLanded:
		return needs(NeedsHelp, "Another tool marked it merged, and its work did not land.", "show ID")
	case !t.Open():
	case h != nil && h.Kind == Quiet:
		return needs(
			NeedsHelp,
			strings.TrimSpace("The worker stopped without shipping. "+text.Tail(h.Words, 300)),
			"answer ID …",
		)
	case h != nil && h.Kind == DayLimit:
		return needs(NeedsBudget, h.Reason, "show ID")
	case h != nil && h.Kind == AwaitedGone:
		return needs(NeedsHelp, h.Reason, "answer ID …")
	case h != nil:
		return needs(NeedsHelp, h.Reason, "show ID")
	case cause == ByStart && t.State.Paused.Shown != "": // One task speaks for its plan.
		return needs(NeedsStart, "Its plan waits for you: /fleetmind show "+t.Plan, "start "+t.Plan)
	case cause == ByStart:
		v.Reason = "It waits for a person to start " + t.Plan + "."
	case cause == ByWait:
		v.Reason = "It waits for " + strings.Join(t.After, ", ") + "."
	case cause == ByBudget:
		return needs(NeedsBudget, t.BlockedReason, t.raiseCommand())
	case cause != "":
		return needs(NeedsHelp, t.BlockedReason, "answer ID …")
	case v.Stage == StageBlocked:
		return needs(NeedsAnswer, cmp.Or(t.BlockedReason, "No reason was given."), "answer ID …")
	case v.Stage == StageSignoff:
		return needs(NeedsSignoff, t.SignoffReasons(proof.MaxListed), "signoff ID")
	case t.Stalled():
		return needs(NeedsHelp, "The worker stopped without shipping.", "answer ID …")
	case t.Stale(now) && !t.Finished():
		return needs(NeedsHelp, "Nobody has touched it for 7 days.", "reassign ID "+t.Worker)
	case c != nil && c.Running() && now.Sub(t.Due()) > overdue:
		return needs(NeedsHelp, "The gateway that has it has gone silent.", "reassign ID "+t.Worker)
	case v.Stage == StageWorking && c != nil && c.Runs == 0 && len(t.Conflicts()) > 0:
		v.Reason = "It waits for its turn to resolve a conflict in " + text.Some(
			t.Conflicts(),
			len(t.Conflicts()),
			3,
		) + "."
	case v.Stage == StageWorking && c != nil && c.Cause == Rework:
		v.Reason = "Sent back: " + t.ReworkReason
	}
	return v
}

// NeedsPersonFrom returns when the task, left as it is, starts to need a person, or the zero time if it never will.
func (t *Task) NeedsPersonFrom() (from time.Time) {
	for _, at := range []time.Time{time.Unix(0, 0), t.Due().Add(overdue + time.Millisecond), t.lastAlive().Add(StaleAfter + time.Millisecond)} {
		if at.Unix() >= 0 && (from.IsZero() || at.Before(from)) && t.View(at).Need != "" {
			from = at
		}
	}
	return from
}

// WhyPerson lists all that a person should know before signing off.
func (t *Task) WhyPerson() (reasons []string) {
	c := t.Change
	if c == nil || c.Proof == nil {
		return nil
	}
	for _, f := range c.Proof.Flags {
		reasons = append(reasons, f.Path+" "+f.Reason+".")
	}
	for _, r := range c.Results {
		if r.doubts() && r.Gate == StepReview {
			reasons = append(reasons, "The reviewer gave no verdict.")
		} else if r.doubts() {
			reasons = append(reasons, r.judge()+" gave no verdict.")
		}
	}
	return reasons
}

// SignoffReasons has the first few of those on a line each, and says how many more there are.
func (t *Task) SignoffReasons(few int) string {
	reasons := t.WhyPerson()
	if more := len(reasons) - few; more > 0 {
		reasons = append(
			reasons[:few],
			fmt.Sprintf("And %s more: /fleetmind show %s", text.Count(more, "reason"), t.ID),
		)
	}
	return strings.Join(reasons, "\n")
}

// Standing says in a sentence how the task stands.
func (r *Record) Standing() string {
	if r.Status == Delegated {
		return fmt.Sprintf("Task %s is delegated to %s.", r.ID, r.Worker)
	}
	return fmt.Sprintf("Task %s is %s.", r.ID, strings.ReplaceAll(string(r.Status), "_", " "))
}

// Standing says how the task stands, and what happens to it next without being asked for.
// Outside a repository it keeps to FleetMind's words, which programs read.
func (t *Task) Standing() string {
	switch stage := t.Stage(); {
	case t.Unstarted():
		return fmt.Sprintf("Task %s is waiting for a person to start its plan.", t.ID)
	case t.Waiting():
		return fmt.Sprintf(
			"Task %s is waiting for %s, and then goes to %s.",
			t.ID,
			cmp.Or(strings.Join(t.After, ", "), "its turn"),
			t.Worker,
		)
	case !t.InRepo:
		return t.Record.Standing()
	case stage == StageQueued:
		return fmt.Sprintf("Task %s is queued for %s.", t.ID, t.Worker)
	case stage == StageWorking && t.State.Claim != nil && t.State.Claim.Cause == Rework:
		return fmt.Sprintf("Task %s is back with %s.", t.ID, t.Worker)
	case stage == StageWorking:
		return fmt.Sprintf("Task %s is with %s.", t.ID, t.Worker)
	case stage == StageChecking:
		return fmt.Sprintf("Task %s is shipped. The checks run next.", t.ID)
	case stage == StageNotLanded:
		return fmt.Sprintf("Task %s is marked merged. Its work did not land.", t.ID)
	}
	return fmt.Sprintf("Task %s %s.", t.ID, t.Stage().Predicate())
}

// Reply says what came of a person's move.
func (t *Task) Reply(m Move) string {
	reply := t.Standing()
	if m.Action == Answer && t.ShipID() == "" {
		reply += " Its worker gets your answer."
	} else if m.Action == Update && t.BlockCause().needsPerson() {
		reply += " Its worker gets the change when the task goes on."
	} else if m.Action == Update {
		reply += " Its worker gets the change."
	}
	if m.Budget.IsSet() {
		reply += fmt.Sprintf(" Its budget is now %s.", m.Budget)
	}
	return reply
}

// Made says in a sentence what came of creating the task.
func (r *Record) Made(created bool) string {
	if created {
		return r.Standing()
	}
	return fmt.Sprintf("Task %s already exists with this content, and is %s.", r.ID, r.Status)
}

// Made is Record.Made for a task that may be waiting.
func (t *Task) Made(created bool) string {
	switch {
	case created:
		return t.Standing()
	case t.Waiting() || t.InRepo:
		return fmt.Sprintf("Task %s already exists with this content, and %s.", t.ID, t.Stage().Predicate())
	}
	return t.Record.Made(false)
}

// Headline returns the task's title on one line, or failing that its definition of done.
func (r *Record) Headline(n int) string { return text.Line(cmp.Or(r.Title, r.DefinitionOfDone), n) }

// Titled names a task in a line of ours.
func (r *Record) Titled() string {
	if r.Title == "" {
		return r.ID
	}
	return fmt.Sprintf("%s (%s)", r.ID, text.Name(r.Title))
}
