package task

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const ellipsis = "…"

// clip returns s, or its first n bytes and an ellipsis, cut between characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + ellipsis
}

// Line returns the first n bytes of s on one line, with nothing that a terminal would obey.
func Line(s string, n int) string {
	words := strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return clip(strings.Join(words, " "), n)
}

// Inert returns the first n bytes of s in a form that reads the same in a chat,
// but cannot become a mention or a link.
//
// Entities would not do: the host reads the text as Markdown, decodes them, and
// passes <!channel> on. Slack and Telegram then link bare names and addresses by
// themselves. So angle brackets give way to look-alikes, and a zero-width space
// follows each mark that could join what comes after it into something live.
func Inert(s string, n int) string {
	var b strings.Builder
	var last rune
	for _, r := range clip(s, n) {
		if strings.ContainsRune("@#&]:.", last) && !unicode.IsSpace(r) {
			b.WriteRune('\u200b')
		}
		switch r {
		case '<':
			r = '‹'
		case '>':
			r = '›'
		}
		b.WriteRune(r)
		last = r
	}
	return b.String()
}

// JSON returns one of this package's values as JavaScript would write it, with
// markup left unescaped.
func JSON(v any, indent string) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		panic(err) // every value here is plain data
	}
	return bytes.TrimSuffix(b.Bytes(), []byte("\n"))
}

// Age says in a few characters how long ago something was.
func Age(since, now time.Time) string {
	switch d := max(now.Sub(since), 0); {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	default:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	}
}

// Headline returns the task's title on one line, or failing that its definition of done.
func (r *Record) Headline(n int) string { return Line(cmp.Or(r.Title, r.DefinitionOfDone), n) }

// Describe returns the task and its history for a person to read, with the first n bytes of each text.
func (t *Task) Describe(n int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Task %s is %s\n", t.ID, t.Status)
	for _, f := range [][2]string{
		{"Title", t.Title}, {"Project", t.Project}, {"Worker", t.Worker},
		{"Delegated", fmt.Sprintf("%s by %s", t.DelegatedAt, t.DelegatedBy)},
		{"Lifecycle", string(t.Lifecycle)}, {"Tracker", t.TrackerLink()},
		{"Done when", t.DefinitionOfDone}, {"Description", t.Description}, {"Summary", t.Summary},
		{"Blocked because", t.BlockedReason}, {"Unblocked because", t.UnblockedReason},
		{"Sent back because", t.ReworkReason}, {"Allowed now", join(t.Allowed(), ", ")},
	} {
		if f[1] != "" {
			fmt.Fprintf(&b, "%s: %s\n", f[0], strings.ReplaceAll(printable(clip(f[1], n)), "\n", "\n  "))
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
		fmt.Fprintf(&b, "  %s\n", Line(string(e.At)+" "+what, maxText))
	}
	return b.String()
}

func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, s)
}

// Standing says in a sentence how the task stands.
func (r *Record) Standing() string {
	if r.Status == Delegated {
		return fmt.Sprintf("Task %s is delegated to %s.", r.ID, r.Worker)
	}
	return fmt.Sprintf("Task %s is %s.", r.ID, strings.ReplaceAll(string(r.Status), "_", " "))
}

// Made says in a sentence what came of creating the task.
func (r *Record) Made(created bool) string {
	if created {
		return r.Standing()
	}
	return fmt.Sprintf("Task %s already exists with this content, and is %s.", r.ID, r.Status)
}
