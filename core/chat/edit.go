package chat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// A value may be in quotes, also those that a phone puts in.
const quoted = `"[^"]*"|[“„][^”“]*[”“]`

var (
	// The groups of fieldStart are the name, and the value if it is in quotes.
	fieldStart = regexp.MustCompile(
		`(?i)(?:^|[\s\pZ])(?:--?|—)?(description|definitionOfDone|dod|done|paths|after|message) ?=(?: ?(` + quoted + `))?`,
	)
	// A list ends at the first space that no comma goes with. A glob may have commas in braces.
	leadingList = regexp.MustCompile(`^ ?(?:[^\s\pZ,]|[\s\pZ]*,[\s\pZ]*)*`)
	listItem    = regexp.MustCompile(`(?:\{[^}]*\}|[^,])+`)
)

// ParseEdit reads fields such as paths=a,b out of what follows a task's id.
// A text runs up to the next field. All else is a message for the worker.
func ParseEdit(args string) (e task.Edit, message string) {
	message, fields := splitFields(args)
	for _, f := range fields {
		value, rest := f.value()
		switch f.name {
		case "description":
			e.Description = &value
		case "paths":
			e.Paths = new(Items(value))
		case "after":
			e.After = new(Items(value))
		case "message":
			message += " " + value
		default: // The other names all mean the definition of done.
			e.DefinitionOfDone = &value
		}
		message += rest
	}
	return e, strings.TrimSpace(message)
}

// field is a name and an equals sign, with all that follows up to the next field.
type field struct {
	name string
	// quoted is the value with its quotes, if it has any. tail is the rest.
	quoted, tail string
}

// splitFields returns the text before the first field, and the fields.
func splitFields(args string) (before string, fields []field) {
	matches := fieldStart.FindAllStringSubmatchIndex(args, -1)
	end := len(args)
	for _, at := range slices.Backward(matches) {
		f := field{name: strings.ToLower(args[at[2]:at[3]]), tail: args[at[1]:end]}
		if at[4] >= 0 {
			f.quoted = args[at[4]:at[5]]
		}
		fields = append(fields, f)
		end = at[0]
	}
	slices.Reverse(fields)
	return args[:end], fields
}

// value separates a field's value from any words that follow it.
func (f field) value() (value, rest string) {
	switch {
	case f.quoted != "":
		value = strings.Trim(f.quoted, `"“”„`)
		rest = f.tail
	case f.name == "paths" || f.name == "after":
		value = leadingList.FindString(f.tail)
		rest = f.tail[len(value):]
	default:
		value = f.tail
	}
	return strings.TrimSpace(value), rest
}

// Items splits a list at its commas, except those in braces, as in *.{js,ts}.
func Items(list string) (items []string) {
	for _, item := range listItem.FindAllString(list, -1) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
