package relay

import (
	"fmt"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// maxReply keeps a posted reply to a few messages: Slack asks for at most 4,000
// characters in one, and about one a second.
const maxReply = 12_000

// inert is a name or title as it may stand in a chat message.
func inert(s string) string { return task.Inert(task.Line(s, 300), 400) }

func titled(t *task.Task) string {
	if t.Title == "" {
		return t.ID
	}
	return fmt.Sprintf("%s (%s)", t.ID, inert(t.Title))
}

// receiptText names the worker who made the move, who may no longer have the task.
func receiptText(r *task.Receipt, t *task.Task) string {
	if r.Event == task.Ship {
		return fmt.Sprintf("%s shipped task %s.", inert(r.Worker), titled(t))
	}
	text := fmt.Sprintf("%s is blocked on task %s.", inert(r.Worker), titled(t))
	if entry, _ := t.Did(r.ID); entry.Note != "" {
		text += " Reason: " + inert(entry.Note)
	}
	return text
}

func startedText(t *task.Task) string {
	return fmt.Sprintf("%s accepted task %s from %s.", inert(t.Worker), titled(t), inert(t.DelegatedBy))
}

// prompt is what the woken worker reads.
func prompt(t *task.Task) string {
	var b strings.Builder
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", label, value)
		}
	}
	switch t.Claim.Cause {
	case task.Unblock:
		fmt.Fprintf(&b, "FleetMind task %s has been unblocked. Carry on with it.\n", t.ID)
		field("Reason", t.UnblockedReason)
	case task.Rework:
		fmt.Fprintf(&b, "FleetMind task %s has been sent back to you for rework.\n", t.ID)
		field("Reason", t.ReworkReason)
	case task.Nudge:
		fmt.Fprintf(&b, "FleetMind task %s is still open, and you have gone quiet. Carry on with it, or say why you cannot.\n", t.ID)
	default:
		fmt.Fprintf(&b, "FleetMind task %s has been delegated to you, and is accepted in your name.\n", t.ID)
	}
	if t.Claim.Tries > 1 {
		b.WriteString("An earlier run on this task was cut short. See what is already done before you do it again.\n")
	}
	b.WriteString("\n")
	field("Project", t.Project)
	field("Delegated by", t.DelegatedBy)
	field("Title", t.Title)
	field("Tracker", t.TrackerLink())
	field("Description", t.Description)
	field("Definition of done", t.DefinitionOfDone)
	fmt.Fprintf(&b, "\nWhen it is done, call fleetmind_task_ship with taskId %q, worker %q and a summary. "+
		"If you cannot go on, call fleetmind_task_block with the same and a reason.", t.ID, t.Worker)
	return b.String()
}

// session returns the session that a worker works on a task in. It follows
// FleetMind for a Slack thread, and for a task that came from no conversation.
// Any other task gets a session of its own, because the host runs one turn at a
// time in each.
func session(agent string, t *task.Task) string {
	if thread, ok := t.WorkerThread(); ok {
		return fmt.Sprintf("agent:%s:slack:channel:%s:thread:%s", agent, strings.ToLower(thread.Conversation), thread.Thread)
	}
	if _, ok := t.Route(); ok {
		return fmt.Sprintf("agent:%s:fleetmind:%s", agent, t.ID)
	}
	return fmt.Sprintf("agent:%s:main", agent)
}
