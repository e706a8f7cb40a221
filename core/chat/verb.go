// Package chat reads what a person types after /fleetmind, and words the views that they get.
package chat

import (
	"regexp"
	"strings"
	"unicode"
)

// Word splits off the first word.
func Word(s string) (first, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexFunc(s, unicode.IsSpace); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// Verb splits off the first word in lower case, since phones capitalise it.
func Verb(typed string) (verb, args string) {
	verb, args = Word(typed)
	return strings.ToLower(verb), args
}

var leadingMention = regexp.MustCompile(`^\s*(?:<@[^>]*>|@\S+)(?: \([^)]*\))?[:,]?`)

// Addressed reports whether a message starts with the word fleetmind, after any mention of the bot.
// It returns what follows that word.
func Addressed(message string) (args string, addressed bool) {
	name, args := Word(leadingMention.ReplaceAllString(message, ""))
	return args, strings.EqualFold(name, "fleetmind")
}
