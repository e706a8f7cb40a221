package chat

import (
	"slices"
)

// Unslashed returns the arguments of a message that is the command, typed without its slash.
// Slack has no other way until its app is changed.
func Unslashed(message string) (args string, isCommand bool) {
	args, addressed := Addressed(message)
	verb, _ := Verb(args)
	others := []string{"", "help", "list", "show", "diff", "start", "drop", "undo", "pause", "resume"}
	return args, addressed && (CommandFor(verb) != nil || slices.Contains(others, verb))
}
