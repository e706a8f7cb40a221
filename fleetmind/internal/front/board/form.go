package board

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/clawcrew/clawcrew/core/budget"
	"github.com/clawcrew/clawcrew/core/chat"
	"github.com/clawcrew/clawcrew/core/task"
)

// maxForm holds a task's longest texts, percent-encoded.
const maxForm = 1 << 20

// form is what the browser sent.
type form url.Values

func (f form) text(name string) string {
	return strings.TrimSpace(strings.ReplaceAll(url.Values(f).Get(name), "\r\n", "\n"))
}

func (f form) names(name string) []string {
	return strings.FieldsFunc(f.text(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func (f form) globs(name string) []string { return chat.Items(f.text(name)) }

// edit has the parts that were sent. The page sends only those that the person has changed.
func (f form) edit() task.Edit {
	return task.Edit{
		Description: ifSent(f, "description", f.text), DefinitionOfDone: ifSent(f, "done", f.text),
		Paths: ifSent(f, "paths", f.globs), After: ifSent(f, "after", f.names),
	}
}

func ifSent[T any](f form, name string, read func(string) T) *T {
	if !url.Values(f).Has(name) {
		return nil
	}
	return new(read(name))
}

func (f form) budget() (b budget.Budget, err error) {
	if b.Tokens, err = strconv.ParseInt(
		cmp.Or(f.text("tokens"), "0"),
		10,
		64,
	); err != nil ||
		f.text("tokens") != "" && b.Tokens <= 0 {
		return b, task.Refuse(task.BadInput, "a budget is a whole number of tokens above 0")
	}
	if b.Cost, err = strconv.ParseFloat(
		cmp.Or(f.text("cost"), "0"),
		64,
	); err != nil || f.text("cost") != "" && b.Cost <= 0 ||
		b.Check() != nil {
		return b, task.Refuse(task.BadInput, "a budget in money is an amount of dollars above 0, such as 2.50")
	}
	return b, nil
}
