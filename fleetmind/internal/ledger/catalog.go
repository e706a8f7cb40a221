package ledger

import (
	"context"
	"iter"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/clawcrew/clawcrew/core/task"
)

// Catalog finds tasks as a person looks for them: by stage, by need and by their
// words. Its lists have the task that changed last first, and treat errors as
// Store.Tasks does. An empty project stands for all of them.
type Catalog interface {
	// Task returns one task, or ErrMissing.
	Task(ctx context.Context, id string) (task.Task, error)
	// Projects returns the names of the projects that have tasks, in order.
	Projects(ctx context.Context) ([]string, error)
	// Count counts the tasks of each stage that has any.
	Count(ctx context.Context, project string, now time.Time) (map[task.Stage]StageCount, error)
	Select(ctx context.Context, s Selection, page Page) iter.Seq2[task.Task, error]
	// Search finds the tasks that have each of the given Words, and counts them. See IsPrefix.
	Search(ctx context.Context, project string, words []string, page Page) (iter.Seq2[task.Task, error], int, error)
	// Malformed returns the first few of the tasks that it knows to be unreadable.
	Malformed(ctx context.Context, few int) ([]*Malformed, error)
	// Stuck returns a few of the receipts that are stuck, oldest first, and counts them all.
	Stuck(ctx context.Context, project string, now time.Time, few int) ([]task.Receipt, int, error)
}

// StageCount is how many tasks a stage has, and how many of them need a person.
type StageCount struct{ All, NeedPerson int }

// Selection is the tasks of some stages.
type Selection struct {
	Project string
	Stages  []task.Stage
	// NeedPersonAt, if set, keeps those that need a person at that time.
	NeedPersonAt time.Time
}

// Page is a part of a list.
type Page struct{ Offset, Limit int }

// Catalog returns the store's own catalog, or else a new Cache.
func (l *Ledger) Catalog() Catalog {
	if own, ok := l.Store.(Catalog); ok {
		return own
	}
	return &Cache{ledger: l}
}

// Undelivered returns the states of the receipts that are still owed.
func Undelivered() []task.OutboxState { return undelivered }

// SearchText returns all that a search looks at in a task.
func SearchText(t *task.Task) string {
	return strings.Join(append([]string{
		t.ID, t.Project, t.Worker, t.DelegatedBy, t.Title, t.Description, t.DefinitionOfDone, t.TrackerLink(),
		t.Summary, t.BlockedReason, t.UnblockedReason, t.ReworkReason,
	}, t.After...), " ")
}

// IsPrefix reports whether a word of a search also finds the longer words that start with it. A letter or two would find too many.
func IsPrefix(word string) bool { return utf8.RuneCountInString(word) > 2 }

// Words splits a text into its distinct runs of letters and digits, in lower case.
// In a script that is written without spaces, each character is a word.
func Words(text string) (words []string) {
	var spaced strings.Builder
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r):
			spaced.WriteByte(' ')
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			spaced.WriteString(" " + string(r) + " ")
		default:
			spaced.WriteRune(unicode.ToLower(unicode.ToUpper(r))) // Both, for letters with two lower cases, such as σ and ς.
		}
	}
	seen := map[string]bool{}
	for word := range strings.FieldsSeq(spaced.String()) {
		if !seen[word] {
			seen[word], words = true, append(words, word)
		}
	}
	return words
}
