package board

import (
	"fmt"
	"html/template"
	"strings"
	"time"

	"github.com/clawcrew/clawcrew/core/patch"
	"github.com/clawcrew/clawcrew/core/proof"
	"github.com/clawcrew/clawcrew/core/task"
	"github.com/clawcrew/clawcrew/core/text"
	"github.com/clawcrew/clawcrew/fleetmind/internal/ledger"
)

// actionNames words the actions of a history.
var actionNames = map[task.Action]string{
	task.Create:   "Created",
	task.Release:  "Released",
	task.Ack:      "Accepted",
	task.Block:    "Blocked",
	task.Unblock:  "Unblocked",
	task.Answer:   "Answered",
	task.Stall:    "Marked as stalled",
	task.Ship:     "Shipped",
	task.Prove:    "Checked",
	task.Review:   "Reviewed",
	task.Rework:   "Sent back",
	task.Signoff:  "Signed off",
	task.Land:     "Landed",
	task.Merge:    "Marked as merged",
	task.Reassign: "Reassigned",
	task.Abandon:  "Abandoned",
	task.Propose:  "Proposed",
	task.Start:    "Started",
	task.Discuss:  "Discussed",
	task.Update:   "Edited",
	task.Undo:     "Undo asked for",
	task.Allow:    "Host allowed",
	task.News:     "Noted",
}

// actionName words an action, even one that a later release has written.
func actionName(a task.Action) string {
	if name, known := actionNames[a]; known {
		return name
	}
	return "“" + text.Line(string(a), 40) + "”"
}

// withCode escapes a text, and shows its parts between backticks as code.
func withCode(s string) template.HTML {
	parts := strings.Split(template.HTMLEscapeString(patch.VisibleProse(s)), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return template.HTML(strings.Join(parts, ""))
}

func templateFuncs(now func() time.Time) template.FuncMap {
	return template.FuncMap{
		"markdown":   renderMarkdown,
		"withCode":   withCode,
		"line":       oneLine,
		"exact":      exact,
		"headline":   headline,
		"preview":    preview,
		"whole":      patch.VisibleProse,
		"short":      proof.Short,
		"count":      text.Count[int],
		"needs":      countNeeds,
		"number":     func(n int) string { return strings.Fields(text.Count(n, "task"))[0] },
		"next":       func(n int) int { return n + 1 },
		"slug":       func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), " ", "-") },
		"actionName": actionName,
		"join":       func(items []string) string { return strings.Join(items, ", ") },
		"visible":    patch.Visible,
		"output":     func(s string) string { return patch.Visible(strings.ReplaceAll(s, "\r\n", "\n")) },
		"isWebLink":  isWebLink,
		"isLink":     isLink,
		"stamp":      task.At,
		"minutes":    func(d time.Duration) string { return text.Count(int(d.Minutes()), "minute") },
		"recent":     func() int { return ledger.RecentTasks },
		"ago": func(at time.Time) string {
			if now().Sub(at) < time.Minute {
				return "just now" // Seconds would change the page at every refresh.
			}
			return text.Age(at, now()) + " ago"
		},
	}
}

func countNeeds(c needCount) string {
	switch c.Need {
	case task.NeedsStart:
		return text.Count(c.Count, "plan") + " to start"
	case task.NeedsHelp:
		return text.Count(c.Count, "stalled task")
	}
	return text.Count(c.Count, string(c.Need))
}
