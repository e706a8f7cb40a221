package notice

import (
	"cmp"
	"fmt"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
)

// telling is one receipt in words.
type telling struct {
	// headline comes first, and is ours.
	headline string
	// quote is someone else's words, of which maxQuote bytes are shown.
	quote    string
	maxQuote int
	// rest are further lines of ours.
	rest []string
	// signoff says that the task needs a sign-off of the very work that this tells of.
	signoff bool
	// hosts are those that a person may allow, so that the task goes on.
	hosts []string
}

// tell words one receipt. It names the worker who made the move, who may not be the task's worker any more.
func tell(it Item, now time.Time) telling {
	entry, _ := it.Task.Did(it.ID) // The history may have dropped it, or another tool may have made the move.
	switch {
	case it.Event == task.Land || entry.Action == task.Land: // A ship that needed nobody is told when it lands.
		return tellLanding(it.Task, entry)
	case it.Event == task.Ship:
		return tellShip(it, entry)
	case it.Event == task.Block:
		return tellBlock(it, entry, now)
	case it.Event == task.Stall:
		return tellHold(it, entry)
	case it.Event == task.News:
		return telling{headline: cmp.Or(entry.Note, "There is news of "+it.Task.Plan+".")}
	}
	return tellMove(it, entry)
}

// current reports whether no later move has replaced what a receipt tells of.
func (it Item) current() bool {
	last, _ := it.Task.Latest(task.Ship, task.Block, task.Unblock, task.Rework, task.Reassign, task.Prove, task.Review)
	if _, ours := it.Task.Did(it.ID); ours {
		return last.Op == it.ID
	}
	return it.At == it.Task.ShippedAt || it.At == it.Task.BlockedAt
}

func tellShip(it Item, entry task.Entry) telling {
	t := it.Task
	told := telling{
		headline: fmt.Sprintf("%s shipped task %s.", text.Name(it.Worker), t.Titled()),
		maxQuote: maxSummary,
	}
	if it.Unchecked {
		told.headline += " Nothing has checked it: this is only its worker's word."
	}
	if it.current() {
		told.quote = t.Summary
		told.rest = evidence(t)
		told.signoff = t.Stage() == task.StageSignoff
	} else if !entry.Ready { // The note of a Ready entry is a gate's, and not the worker's.
		told.quote = entry.Note
	}
	return told
}

func tellBlock(it Item, entry task.Entry, now time.Time) telling {
	t := it.Task
	headline := fmt.Sprintf("%s is blocked on task %s.", text.Name(it.Worker), t.Titled())
	told := telling{headline: headline, quote: entry.Note, maxQuote: maxSummary}
	if it.current() && t.Status == task.Blocked {
		told.quote = t.BlockedReason
		told.maxQuote = maxQuestion
		told.rest = []string{"To go on: " + t.View(now).Command}
		told.hosts = t.HostsToAllow()
	}
	if told.quote != "" {
		told.headline += " Reason:"
	}
	return told
}

// tellHold has the whole of a hold that still stands. Of any other, the history has kept only the start.
func tellHold(it Item, entry task.Entry) telling {
	t := it.Task
	hold := t.State.Hold
	latest, _ := t.Latest(task.Stall)
	if hold == nil || latest.Op != it.ID {
		return telling{headline: fmt.Sprintf("Task %s is held up. %s", t.Titled(), entry.Note)}
	}
	standing := "is held up"
	if !t.Open() {
		standing = "has ended"
	}
	headline := fmt.Sprintf("Task %s %s. %s", t.Titled(), standing, hold.Reason)
	return telling{headline: headline, quote: hold.Words, maxQuote: maxSummary, hosts: t.HostsToAllow()}
}

// tellMove words a decision that an agent has taken.
func tellMove(it Item, entry task.Entry) telling {
	did := "changed"
	if command := task.CommandFor(it.Event); command != nil && command.Past != "" {
		did = command.Past
	}
	who := text.Name(cmp.Or(entry.By, "An agent"))
	headline := fmt.Sprintf("%s %s task %s", who, did, it.Task.Titled())
	if it.Event == task.Reassign {
		headline += " to " + text.Name(it.Worker)
	}
	return telling{headline: headline + ".", quote: entry.Note, maxQuote: maxSummary}
}

// tellLanding has the summary and the evidence too, if no person has had them to sign the work off.
func tellLanding(t *task.Task, entry task.Entry) telling {
	told := telling{maxQuote: maxSummary, rest: spent(t)}
	landing := t.Landing
	switch {
	case landing == nil:
		told.headline = fmt.Sprintf("Task %s landed as %s.", t.Titled(), entry.Note)
	case landing.ByHand() && t.MayOnlyAnswer():
		told.headline = fmt.Sprintf("Task %s is done, and needed no new commit.", t.Titled())
		told.quote = t.Summary
	case landing.ByHand():
		const format = "Task %s counts as landed, since %s has its change already."
		told.headline = fmt.Sprintf(format, t.Titled(), landing.Branch)
	default:
		told.headline = fmt.Sprintf("Task %s landed on %s as %s.", t.Titled(), landing.Branch, entry.Note)
		if t.Change != nil && t.Change.ApprovedBy == task.AutoMerged {
			told.quote = t.Summary
			told.rest = evidence(t)
		}
	}
	return told
}

// evidence says what we saw of a ship, apart from what its worker says.
func evidence(t *task.Task) []string {
	if t.Change == nil {
		return spent(t)
	}
	lines := []string{"", "What we saw:", t.Change.Account()}
	if len(t.Refused) > 0 {
		lines = append(lines, "Along the way, the network refused it "+network.List(t.Refused)+".")
	}
	if t.Escalated != "" {
		model := text.Name(t.Escalated)
		lines = append(lines, "Its last round ran on "+model+", after the earlier ones were turned down.")
	}
	lines = append(lines, spent(t)...)
	return append(lines, "To read the change: /fleetmind diff "+t.ID)
}

func spent(t *task.Task) []string {
	if t.Tokens() == 0 {
		return nil
	}
	return []string{"Spent so far: " + t.Used().String()}
}
