package text

import (
	"regexp"
	"strings"
)

const zeroWidthSpace = "\u200b"

// Entities would not keep text inert: the host reads it as Markdown, decodes
// them, and passes <!channel> on. So angle brackets give way to look-alikes.
var brackets = strings.NewReplacer("<", "‹", ">", "›")

// live matches what a chat would act on. A zero-width space between the two groups of a match disarms it.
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
	// address matches code and links, which stay as they are, and file names that Markdown would take for bold text.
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
