// Package text cuts, counts and quotes words, so that anyone's text can stand safely in a line of ours.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Ellipsis stands where a text has been cut.
const Ellipsis = "…"

// Head returns s, or its first n bytes and an ellipsis, cut between characters.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + Ellipsis
}

// Line returns the first n bytes of s on one line, with nothing that a terminal would obey.
func Line(s string, n int) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(strings.Map(stripBidi, s), separates)
	return Head(strings.Join(words, " "), n)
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

// Tail returns s, or an ellipsis and its last n bytes, cut between characters.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	at := len(s) - n
	for at < len(s) && !utf8.RuneStart(s[at]) {
		at++
	}
	return Ellipsis + s[at:]
}

// Name returns a name or a title as it may stand in a line of ours.
func Name(s string) string { return Line(s, 300) }

// Blank reports whether a text shows nothing.
func Blank(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return !unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point)
	})
}
