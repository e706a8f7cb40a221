package text

import (
	"regexp"
	"strings"
)

const zeroWidthSpace = "\u200b"

// Entities would not keep text inert: the host reads it as Markdown, decodes
// them, and passes <!channel> on. So angle brackets give way to look-alikes.
var brackets = strings.NewReplacer("<", "‹", ">", "›")

// live finds what a zero-width space must split, after the first group of each.
var live = []*regexp.Regexp{
	regexp.MustCompile(`((?:^|[^\pL\pN/])@+)([\pL\pN_])`), // a mention, unlike the @ of an address
	regexp.MustCompile(`(?i)(@)(everyone|here|channel)`),
	regexp.MustCompile(`(&)(#?\w+;)`),       // an entity
	regexp.MustCompile(`(\]+)([(\[:])`),     // a link behind other words
	regexp.MustCompile(`(\[)(\[+)`),         // a directive to the host
	regexp.MustCompile(`(?i)(\bMEDIA)(:)`),  // a file for the host to attach
	regexp.MustCompile(`(?i)(\btg:)(/|\w)`), // Telegram's link to a person
}

var (
	address = regexp.MustCompile("(?i)(?s:```.*?```)|`[^`\n]*`|https?://\\S+|[\\w./-]*\\b__\\w+__\\b(?:[\\w./-]*\\w)?")
	// A name after a slash is a mention on Telegram, unless it is part of an address.
	slashName = regexp.MustCompile(`(?i)https?://\S+|/@`)
)

// Inert returns the first n bytes of s in a form that reads the same in a chat,
// but can mention nobody and hide no address behind other words. Addresses and
// file names stay as they are.
func Inert(s string, n int) string {
	s = brackets.Replace(Printable(Head(s, n)))
	for _, pattern := range live {
		for pattern.MatchString(s) { // Matches may overlap.
			s = pattern.ReplaceAllString(s, "${1}"+zeroWidthSpace+"${2}")
		}
	}
	s = slashName.ReplaceAllStringFunc(s, func(found string) string {
		if found == "/@" {
			return found + zeroWidthSpace
		}
		return found
	})
	return address.ReplaceAllStringFunc(s, func(found string) string {
		if found[0] == '`' || strings.Contains(found, "://") {
			return found
		}
		return "`" + found + "`" // Markdown would make __init__.py a bold init.py.
	})
}

var lineBreaks = strings.NewReplacer("\n", "\n│ ", "\u2028", "\n│ ", "\u2029", "\n│ ")

// Quote returns the first n bytes of someone's words with a bar before each
// line, so that they cannot pass for the lines around them.
func Quote(s string, n int) string {
	return "│ " + lineBreaks.Replace(Printable(Head(strings.TrimSpace(s), n)))
}
