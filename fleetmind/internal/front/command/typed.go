package command

import (
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/plan"
)

// Parse finds the command that a person has typed after /fleetmind, and reads its arguments.
// It returns nil for anything else, such as a move on a task.
func Parse(commands []*Command, typed string) (*Command, Request) {
	verb, args := chat.Verb(typed)
	forPlan, other := withVerb(commands, verb)
	c := other
	onlyForPlans := other == nil && chat.CommandFor(verb) == nil
	if forPlan != nil && (onlyForPlans || plan.LooksLikeID(strings.ToLower(args))) {
		c = forPlan
	}
	if c == nil {
		return nil, Request{}
	}
	r, complete := c.readArguments(args)
	if !complete {
		return nil, Request{}
	}
	return c, r
}

// withVerb returns the plan's command that has a verb, and any other command that has it.
func withVerb(commands []*Command, verb string) (forPlan, other *Command) {
	for _, c := range commands {
		switch {
		case c.Chat == nil || c.Chat.Verb != verb:
		case c.Subject == Plan:
			forPlan = c
		default:
			other = c
		}
	}
	return forPlan, other
}

// readArguments reads what follows the verb, and reports whether that is what the command takes.
func (c *Command) readArguments(args string) (r Request, complete bool) {
	takesNote := c.Note.Name != ""
	switch {
	case c.Subject == Gateway:
		r.Note = args
	case c.Subject == Plan:
		var target string
		target, r.Note = chat.Word(args)
		r.ID, r.Seen, _ = strings.Cut(target, "@")
	case takesNote:
		r.ID, r.Note = chat.Word(args)
	default:
		r.ID = args // The ledger says what an id looks like.
	}
	if c.Subject != Project { // Phones capitalise, and ids are in lower case.
		r.ID = strings.ToLower(r.ID)
		r.Seen = strings.ToLower(r.Seen)
	}
	switch {
	case c.Note.Required && r.Note == "":
		return r, false
	case c.Subject == Gateway:
		return r, takesNote || args == ""
	}
	return r, args != ""
}

// IsVerb reports whether a word starts a command, or a move on a task, in the chat.
func IsVerb(verb string) bool {
	forPlan, other := withVerb(All(), verb)
	return forPlan != nil || other != nil || chat.CommandFor(verb) != nil
}

// Usage lists what can be typed in the chat.
func Usage() string {
	var alsoForPlans []string
	for _, c := range All() {
		if c.Subject == Plan && c.Chat != nil && c.Chat.Usage == "" {
			alsoForPlans = append(alsoForPlans, c.Chat.Verb)
		}
	}
	last := len(alsoForPlans) - 1
	verbs := strings.Join(alsoForPlans[:last], ", ") + " and " + alsoForPlans[last]

	lines := []string{"Use: /fleetmind, alone, to see what needs you. Or add:"}
	lines = slices.Concat(lines, usageLines(views), chat.MoveUsage(), usageLines(actions))
	lines = append(lines, "A move takes several ids, with commas between. "+verbs+" also take the id of a plan.")
	return strings.Join(lines, "\n")
}

func usageLines(commands []*Command) (lines []string) {
	for _, c := range commands {
		if c.Chat != nil && c.Chat.Usage != "" {
			lines = append(lines, c.Chat.Usage)
		}
	}
	return lines
}
