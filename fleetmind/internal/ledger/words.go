package ledger

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/fold"
	"github.com/clawcrew/clawcrew/core/task"
)

// SearchText returns all that a search looks at in a task.
func SearchText(t *task.Task) string {
	return strings.Join(append([]string{
		t.ID, t.Project, t.Worker, t.DelegatedBy, t.Title, t.Description, t.DefinitionOfDone, t.TrackerLink(),
		t.Summary, t.BlockedReason, t.UnblockedReason, t.ReworkReason,
	}, t.After...), " ")
}

// IsPrefix reports whether a word of a search also finds the longer words that start with it. A letter or two would
// find too many.
func IsPrefix(word string) bool { return utf8.RuneCountInString(word) > 2 }

// Words splits a text into its distinct runs of letters and digits, folded to their plain spelling.
// In a script that is written without spaces, each character is a word.
func Words(text string) []string {
	var spaced strings.Builder
	for _, r := range fold.Text(text) {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			spaced.WriteByte(' ')
		case r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteRune(r)
		}
	}
	var words []string
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(spaced.String()) {
		if !seen[word] {
			seen[word] = true
			words = append(words, word)
		}
	}
	return words
}

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}
