package task

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/network"
	"github.com/clawcrew/clawcrew/core/text"
)

// Describe returns the task and its history for a person to read, with the first n bytes of each text.
func (t *Task) Describe(n int, now time.Time) string { return t.describe(n, t.allowed(), now) }

// DescribeTo is Describe with only the moves that this actor can make.
func (t *Task) DescribeTo(a Actor, n int, now time.Time) string {
	return t.describe(n, t.AllowedTo(a, now), now)
}

func (t *Task) describe(n int, allowed []Action, now time.Time) string {
	standing := "is " + string(t.Status)
	if t.InRepo {
		standing = t.Stage().Predicate()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "Task %s %s\n", t.ID, standing)
	for _, fact := range t.facts(allowed, now) {
		if fact.value != "" {
			quoted := text.Quote(fact.value, n)
			fmt.Fprintf(&b, "%s: %s\n", fact.label, strings.TrimPrefix(quoted, text.QuoteBar))
		}
	}
	if len(t.History) > 0 {
		b.WriteString("History:\n")
	}
	for _, e := range t.History {
		fmt.Fprintf(&b, "  %s\n", text.Line(e.describe(), min(n, maxText)))
	}
	return t.HostsAsCode(b.String())
}

func (e Entry) describe() string {
	line := fmt.Sprintf("%s %s by %s", e.At, e.Named(), e.By)
	if e.Action == Create || e.Action == Reassign {
		line += ", for " + e.Worker
	}
	if e.Note != "" {
		line += ": " + e.Note
	}
	return line
}

// labelled is a text with its name.
type labelled struct{ label, value string }

// facts returns the lines of a description. Those with no value are not shown.
func (t *Task) facts(allowed []Action, now time.Time) []labelled {
	var evidence, held, spent, sentBack, lifecycle, signoff, refused string
	if hosts := withHosts(t.HostsToAllow(), t.Refused, maxRefused); len(hosts) > 0 {
		refused = network.List(hosts)
	}
	if change := t.Evidence(); change != nil {
		evidence = change.Account()
	}
	if hold := t.State.Hold; hold != nil {
		held = strings.TrimSpace(hold.Reason + "\n" + hold.Words)
	}
	if t.AcceptedAt != "" || t.Spend != nil {
		spent = t.Used().String()
	}
	if t.ShippedAt == "" {
		sentBack = t.ReworkReason
	}
	// In a repository the project's rules say whether the task needs a sign-off, unless it has asked for one.
	if !t.InRepo {
		lifecycle = string(t.Lifecycle)
	} else if t.AsksForSignoff() {
		signoff = "asked for"
	}
	return []labelled{
		{label: "Stage", value: string(t.Stage())},
		{label: "Held up", value: held},
		{label: "Last did", value: t.LastDeed(maxDeed, now)},
		{label: "Title", value: t.Title},
		{label: "Project", value: t.Project},
		{label: "Plan", value: t.Plan},
		{label: "Worker", value: t.Worker},
		{label: "Delegated", value: fmt.Sprintf("%s by %s", t.DelegatedAt, t.DelegatedBy)},
		{label: "Lifecycle", value: lifecycle},
		{label: "Sign-off", value: signoff},
		{label: "Tracker", value: t.TrackerLink()},
		{label: "After", value: strings.Join(t.After, ", ")},
		{label: "May change", value: strings.Join(t.Paths, ", ")},
		{label: "May also reach", value: strings.Join(t.Lent, ", ")},
		{label: "Was refused", value: refused},
		{label: "Done when", value: t.DefinitionOfDone},
		{label: "Description", value: t.Description},
		{label: "Summary", value: t.Summary},
		{label: "Checked", value: evidence},
		{label: "Landed as", value: t.Landed()},
		{label: "Its undo is task", value: t.UndoneBy},
		{label: "Undone", value: t.Revert.String()},
		{label: "Blocked because", value: t.BlockedReason},
		{label: "Unblocked because", value: t.UnblockedReason},
		{label: "Sent back because", value: sentBack},
		{label: "Spent", value: spent},
		{label: "Budget", value: t.OwnBudget().String()},
		{label: "Model", value: cmp.Or(t.Escalated, t.Model)},
		{label: "Allowed now", value: text.Join(allowed, ", ")},
	}
}
