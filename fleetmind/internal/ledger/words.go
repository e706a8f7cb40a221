package ledger

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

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

// Words splits a text into its distinct runs of letters and digits, in lower case and without accents.
// In a script that is written without spaces, each character is a word.
func Words(text string) []string {
	var spaced strings.Builder
	for _, r := range stripAccents(text) {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			spaced.WriteByte(' ')
		case r > unicode.MaxLatin1 && unicode.In(r, unspacedScripts...):
			spaced.WriteString(" " + string(r) + " ")
		default:
			// Going through upper case unites the letters that have two lower cases, such as σ and ς.
			spaced.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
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

// stripAccents drops the accents of Latin, Greek and Cyrillic letters. In other scripts a mark makes another letter.
func stripAccents(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}
