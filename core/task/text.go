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
	words := strings.FieldsFunc(
		strings.Map(stripBidi, s),
		func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) },
	)
	return clip(strings.Join(words, " "), n)
}

// stripBidi drops the marks that override the direction of text, and so can reorder what follows it.
func stripBidi(r rune) rune {
	if unicode.Is(unicode.Bidi_Control, r) {
		return -1
	}
	return r
}

// Printable returns s, on as many lines as it has, with nothing that a terminal would obey.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return stripBidi(r)
	}, s)
}

// Head returns s, or its first n bytes and an ellipsis.
func Head(s string, n int) string { return clip(s, n) }

// Tail returns s, or an ellipsis and its last n bytes, cut between characters.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	at := len(s) - n
	for at < len(s) && !utf8.RuneStart(s[at]) {
		at++
	}
	return ellipsis + s[at:]
}

// Count returns a number with its noun, as in "1 task" and "1,200 tokens".
func Count[N int | int64](n N, noun string) string {
	digits := fmt.Sprint(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	if n == 1 {
		return digits + " " + noun
	}
	return digits + " " + noun + "s"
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

// Name is a name or a title as it may stand in a line of ours.
func Name(s string) string { return Line(s, 300) }

// Titled names a task in a line of ours.
func (r *Record) Titled() string {
	if r.Title == "" {
		return r.ID
	}
	return fmt.Sprintf("%s (%s)", r.ID, Name(r.Title))
}
