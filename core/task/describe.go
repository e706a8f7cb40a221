package task

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/text"
)

// Describe returns the task and its history for a person to read, with the first n bytes of each text.
func (t *Task) Describe(n int, now time.Time) string { return t.describe(n, t.allowed(), now) }

// DescribeTo is Describe with only the moves that this actor can make.
func (t *Task) DescribeTo(a Actor, n int, now time.Time) string {
	return t.describe(n, t.AllowedTo(a, now), now)
}

func (t *Task) describe(n int, allowed []Action, now time.Time) string {
	var evidence, held, spent, sentBack string
	if s := t.Evidence(); s != nil {
		evidence = s.Account()
	}
	if h := t.State.Hold; h != nil {
		held = strings.TrimSpace(h.Reason + "\n" + h.Words)
	}
	if t.AcceptedAt != "" || t.Spend != nil {
		spent = t.Used().String()
	}
	if t.ShippedAt == "" {
		sentBack = t.ReworkReason
	}
	standing, lifecycle := "is "+string(t.Status), [2]string{"Lifecycle", string(t.Lifecycle)}
	if t.InRepo { // There the project's rules say whether it needs a sign-off, unless the task has asked for one.
		standing, lifecycle = t.Stage().
			Predicate(),
			[2]string{
				"Sign-off",
				map[bool]string{true: "asked for"}[t.asksForSignoff()],
			}
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Task %s %s\n", t.ID, standing)
	for _, f := range [][2]string{
		{"Stage", string(t.Stage())}, {"Held up", held}, {"Last did", t.LastDeed(maxDeed, now)},
		{"Title", t.Title}, {"Project", t.Project}, {"Plan", t.Plan}, {"Worker", t.Worker},
		{"Delegated", fmt.Sprintf("%s by %s", t.DelegatedAt, t.DelegatedBy)},
		lifecycle, {"Tracker", t.TrackerLink()},
		{"After", strings.Join(t.After, ", ")}, {"May change", strings.Join(t.Paths, ", ")},
		{"Done when", t.DefinitionOfDone}, {"Description", t.Description}, {"Summary", t.Summary},
		{"Checked", evidence}, {"Landed as", t.Landed()}, {"Its undo is task", t.UndoneBy},
		{"Blocked because", t.BlockedReason}, {"Unblocked because", t.UnblockedReason}, {"Sent back because", sentBack},
		{"Spent", spent}, {"Budget", t.OwnBudget().String()}, {"Model", cmp.Or(t.Escalated, t.Model)}, {"Allowed now", text.Join(allowed, ", ")},
	} {
		if f[1] != "" {
			fmt.Fprintf(&b, "%s: %s\n", f[0], strings.TrimPrefix(text.Quote(f[1], n), "│ "))
		}
	}
	if len(t.History) > 0 {
		b.WriteString("History:\n")
	}
	for _, e := range t.History {
		what := fmt.Sprintf("%s by %s", e.Action, e.By)
		if e.Action == Create || e.Action == Reassign {
			what += ", for " + e.Worker
		}
		if e.Note != "" {
			what += ": " + e.Note
		}
		fmt.Fprintf(&b, "  %s\n", text.Line(string(e.At)+" "+what, min(n, maxText)))
	}
	return b.String()
}
