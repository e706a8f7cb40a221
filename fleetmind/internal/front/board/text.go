package board

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"strings"
	"time"
	"unicode"

	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// deeds words the actions of a history.
var deeds = map[task.Action]string{
	task.Create: "Created", task.Release: "Released", task.Ack: "Accepted", task.Block: "Blocked", task.Unblock: "Unblocked",
	task.Answer: "Answered", task.Stall: "Marked as stalled", task.Ship: "Shipped", task.Prove: "Checked", task.Review: "Reviewed",
	task.Rework: "Sent back", task.Signoff: "Signed off", task.Land: "Landed", task.Merge: "Marked as merged",
	task.Reassign: "Reassigned", task.Abandon: "Abandoned",
}

func templateFuncs(now func() time.Time) template.FuncMap {
	return template.FuncMap{
		"markdown": renderMarkdown,
		"preview":  preview,
		"line":     task.Line,
		"whole":    func(s string) string { return task.Line(s, math.MaxInt) },
		"short":    task.Short,
		"count":    task.Count[int],
		"tokens":   func(n int64) string { return task.Count(n, "token") },
		"number":   func(n int) string { return strings.Fields(task.Count(n, "task"))[0] },
		"next":     func(n int) int { return n + 1 },
		"slug":     func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), " ", "-") },
		"deed":     func(a task.Action) string { return cmp.Or(deeds[a], string(a)) },
		"visible":  visible,
		"isLink":   isLink,
		"stamp":    task.At,
		"minutes":  func(d time.Duration) string { return task.Count(int(d.Minutes()), "minute") },
		"recent":   func() int { return ledger.RecentTasks },
		"ago": func(at time.Time) string {
			if now().Sub(at) < time.Minute {
				return "just now" // Seconds would change the page at every refresh.
			}
			return task.Age(at, now()) + " ago"
		},
	}
}

// visible spells out the characters by which code could read as other than it is.
func visible(s string) string {
	var b strings.Builder
	for _, r := range strings.TrimSuffix(strings.ReplaceAll(s, "\r\n", "\n"), "\r") {
		if unicode.Is(unicode.Bidi_Control, r) || unicode.IsControl(r) && r != '\t' && r != '\n' {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
