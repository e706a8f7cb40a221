package chat

import (
	"regexp"
	"strings"

	"github.com/clawcrew/clawcrew/core/task"
)

// A value may be in quotes, also those that a phone puts in.
const quoted = `"[^"]*"|[“„][^”“]*[”“]`

var (
	field = regexp.MustCompile(
		`(?i)(?:^|[\s\pZ])(?:--?|—)?(description|definitionOfDone|dod|done|paths|after|message) ?=(?: ?(` + quoted + `))?`,
	)
	// A list ends at the first space that no comma goes with. A glob may have commas in braces.
	leadingList = regexp.MustCompile(`^ ?(?:[^\s\pZ,]|[\s\pZ]*,[\s\pZ]*)*`)
	listItem    = regexp.MustCompile(`(?:\{[^}]*\}|[^,])+`)
)

// ParseEdit reads fields such as paths=a,b out of what follows a task's id. A text runs up to the next field. All else is for the worker.
func ParseEdit(args string) (e task.Edit, message string) {
	fields := append(field.FindAllStringSubmatchIndex(args, -1), []int{len(args)})
	message = args[:fields[0][0]]
	for i, at := range fields[:len(fields)-1] {
		name, value, rest := strings.ToLower(args[at[2]:at[3]]), args[at[1]:fields[i+1][0]], ""
		if at[4] >= 0 {
			value, rest = strings.Trim(args[at[4]:at[5]], `"“”„`), value
		} else if name == "paths" || name == "after" {
			list := leadingList.FindString(value)
			value, rest = list, value[len(list):]
		}
		switch value = strings.TrimSpace(value); name {
		case "description":
			e.Description = &value
		case "paths":
			e.Paths = new(Items(value))
		case "after":
			e.After = new(Items(value))
		case "message":
			rest = " " + value + rest
		default:
			e.DefinitionOfDone = &value
		}
		message += rest
	}
	return e, strings.TrimSpace(message)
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
